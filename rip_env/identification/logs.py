"""From a table to a log: times in seconds, with angles and commands as they were written."""

import re
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.support.files import PathLike
from neuro.support.tables.numbers import parse_numbers, read_numbers
from neuro.support.tables.read import read_table
from neuro.support.tables.table import Table
from rip_env.identification.clock import in_order, time_unit
from rip_env.identification.options import SECONDS, LogOptions

Floats = NDArray[np.float64]
LogLike: TypeAlias = PathLike | pd.DataFrame

MAX_LOGS, MAX_ROWS = 20, 1_000_000  # rows in all logs together
MIN_SECONDS, MIN_SAMPLES = 3.0, 100
ROLES = ("time", "volts", "arm", "pendulum")
_UNIT = re.compile(r"\s*[(\[].*[)\]]$|[_ ](?:[mun]?s|v|rad|deg|counts)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Log:
    """Each command holds until the next. Times start at 0."""

    source: str
    time: Floats
    angles: Floats  # (2, samples): arm, pendulum
    command_time: Floats
    volts: Floats
    time_unit: str = "s"

    @property
    def period(self) -> float:
        return float(np.median(np.diff(self.time)))

    def stretches(self, strict: bool = False) -> list[slice]:
        """The runs of samples between gaps. If `strict`, one row lost from an even log is a gap."""
        steps, period = np.diff(self.time), self.period
        even = strict and np.mean(np.abs(steps / period - 1) < 0.2) > 0.8
        gaps = np.flatnonzero(steps > (1.7 * period if even else max(3.5 * period, 0.02))) + 1
        return [slice(a, b) for a, b in zip([0, *gaps], [*gaps, len(self.time)], strict=True)]

    def mean_volts(self, edges: Floats) -> Floats:
        """Between each time and the next, along the last axis."""
        times = np.r_[self.command_time[0] - 1, self.command_time, max(self.command_time[-1], self.time[-1]) + 1]
        integral = np.r_[0, np.cumsum(np.r_[self.volts[0], self.volts] * np.diff(times))]
        return np.diff(np.interp(edges, times, integral)) / np.diff(edges)


def read_logs(sources: list[LogLike], options: LogOptions, notes: list[str]) -> list[Log]:
    if not 0 < len(sources) <= MAX_LOGS:
        raise InputError(f"there are {len(sources)} logs; give 1 to {MAX_LOGS}")
    logs, rows = [], 0
    for number, source in enumerate(sources, start=1):
        if isinstance(source, pd.DataFrame):
            table = Table.from_frame(source.iloc[: MAX_ROWS + 1], f"DataFrame {number}")
        else:
            table = read_table(
                source, encoding=options.encoding, sheet=options.sheet, header_row=options.header_row, max_rows=MAX_ROWS
            )
        if (rows := rows + len(table.cells)) > MAX_ROWS:
            raise InputError(f"{table.source}: the logs pass the limit of {MAX_ROWS:,} rows in all; use a part of them")
        notes += [f"{table.source}: {note}" for note in table.notes]
        logs.append(_read_log(table, options, notes))
    return logs


def _read_log(table: Table, options: LogOptions, notes: list[str]) -> Log:
    names = [_column(table, role, getattr(options, role)) for role in ROLES]
    if len(set(names)) < len(names):
        twice = " and ".join(f"--{role}" for role, name in zip(ROLES, names, strict=True) if names.count(name) > 1)
        raise InputError(f"{table.source}: {twice} name the same column; give each its own")
    if len(table.cells) > 1 and (top := table.cells[names].iloc[0]).str.fullmatch(r"\D+").all():
        notes.append(f"{table.source}: skipped row {top.name}, which holds words, as a row of units does.")
        table = replace(table, cells=table.cells.iloc[1:])
    stamps, streams = _stamps(table, names[0], options.decimal), []
    for name in names[1:]:
        values = read_numbers(table, name, options.decimal)
        given = ~np.isnan(values)
        if not given.any():
            raise InputError(f"{table.source}: column {name!r:.60} is empty; log it, or name another")
        if (untimed := given & np.isnan(stamps)).any():
            raise InputError(f"{table.describe(names[0], untimed)}; give the row its time or delete it")
        rows = in_order(table, names[0], stamps, np.flatnonzero(given), last=name == names[1])
        streams.append((stamps[rows], values[rows]))
    (command_time, volts), (time, arm), pendulum = streams
    if (count := min(len(time), len(pendulum[0]))) < MIN_SAMPLES:
        raise InputError(
            f"{table.source}: only {count} samples of the angles have times of their own, and it takes {MIN_SAMPLES}; "
            "log for longer, or with a finer clock"
        )
    unit = time_unit(table.source, names[0], time, options.time_unit)
    # The latest reading, not an interpolated one, since the angle may wrap.
    partner = np.searchsorted(pendulum[0], time + np.median(np.diff(time)) / 2, "right") - 1
    angles = np.array([arm, pendulum[1][partner]])
    paired = np.abs(pendulum[0][partner] - time) <= np.median(np.diff(time)) / 2
    known = paired & (time >= command_time[0])
    time, command_time = ((times - time[0]) * SECONDS[unit] for times in (time, command_time))
    known &= time >= options.skip
    seconds = np.ptp(time[known]) if known.any() else 0
    if known.sum() < MIN_SAMPLES or seconds < MIN_SECONDS:
        raise InputError(
            f"{table.source}: with {names[0]!r:.60} in {unit}, there are {seconds:.3g} s with both angles and a "
            f"voltage, and it takes {MIN_SECONDS:g} s and {MIN_SAMPLES} samples; "
            "log for longer, or check --time-unit and --skip"
        )
    if (lost := np.count_nonzero(~paired)) > 0:
        notes.append(f"{table.source}: left out {lost:,} readings of the arm that have none of the pendulum.")
    return Log(table.source, time[known], angles[:, known], command_time, volts, unit)


def _column(table: Table, role: str, name: str) -> str:
    with_unit = [column for column in table.names if _UNIT.sub("", column).casefold() == name.casefold()]
    if not table.has(name) and len(with_unit) == 1:
        return with_unit[0]
    try:
        return table.find(name)
    except InputError as error:
        raise InputError(f"{error}. Name the column with --{role}") from None


def _stamps(table: Table, column: str, decimal: str | None) -> Floats:
    """Numbers, or ISO 8601 dates as seconds."""
    values, words = parse_numbers(table, column, decimal)
    if words.any() and np.isnan(values).all():
        dates = pd.to_datetime(table.cells[column], format="ISO8601", errors="coerce", utc=True)
        if dates.notna().any():
            values = (dates - dates.min()).dt.total_seconds().to_numpy(float)
            words = words & np.isnan(values)
    if words.any():
        raise InputError(
            f"{table.describe(column, words)}, which is neither a number nor a date like 2024-05-01 12:00:00.250; "
            "correct it or delete the row"
        )
    return values
