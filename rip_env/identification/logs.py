"""From a table to a log: times in seconds, with angles and commands as they were written."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.tables.dates import is_time, parse_dates, parse_times
from neuro.tables.numbers import parse_numbers, read_numbers
from neuro.tables.read import read_table
from neuro.tables.table import Table
from rip_env.identification.capture import tidied
from rip_env.identification.clock import in_order, runs, time_unit, unwrapped
from rip_env.identification.columns import (
    angle_units_of,
    command_scale,
    find_columns,
    stated_unit,
    time_unit_of,
    without_words,
)
from rip_env.identification.options import SECONDS, LogOptions
from rip_env.physics.rig import Rig

Floats = NDArray[np.float64]
LogLike: TypeAlias = PathLike | pd.DataFrame

MAX_LOGS, MAX_ROWS = 20, 1_000_000  # rows in all logs together
MIN_SECONDS, MIN_SAMPLES = 3.0, 100
AMONG_SEVERAL = 0.4  # the share of both that will do for one of several logs
_DAY = 86_400  # s
FEWEST_READINGS = 6  # different ones, of a joint that moves


class TooLittleError(InputError):
    """A log with nothing wrong but that it shows too little. Others can be fitted without it."""


@dataclass(frozen=True, eq=False)
class Log:
    """Each command holds until the next. Times start at 0."""

    source: str
    time: Floats
    angles: Floats  # (2, samples): arm, pendulum
    command_time: Floats
    volts: Floats  # the commands, in the drive's unit
    time_unit: str = "s"
    column: str = "volts"
    angle_unit: str | None = None  # where the columns' names state it

    @cached_property
    def peak(self) -> float:
        """The largest command, which is 0 if the motor was off."""
        return float(np.abs(self.volts).max())

    @cached_property
    def arm_still(self) -> bool:
        return len(np.unique(self.angles[0])) < FEWEST_READINGS

    @cached_property
    def resolution(self) -> list[float]:
        """Each joint's step between readings."""
        gaps = (np.diff(np.unique(angle.round(7))) for angle in self.angles)
        return [float(np.quantile(gap, 0.1)) if len(gap) else 0.0 for gap in gaps]

    @cached_property
    def middle(self) -> Floats:
        """Each joint's median reading."""
        return np.asarray(np.median(self.angles, axis=1))

    @property
    def visits_upright(self) -> bool:
        """For a log in the project's conventions. A sensor's error at hanging says little of its error there."""
        return bool((np.cos(self.angles[1]) > 0.9).any())

    @property
    def short(self) -> bool:
        return float(np.ptp(self.time)) < MIN_SECONDS or len(self.time) < MIN_SAMPLES

    @property
    def period(self) -> float:
        return float(np.median(np.diff(self.time)))

    def stretches(self, strict: bool = False) -> list[slice]:
        """The runs of samples between gaps. If `strict`, one row lost from an even log is a gap."""
        steps, period = np.diff(self.time), self.period
        even = strict and np.mean(np.abs(steps / period - 1) < 0.2) > 0.8
        gaps = np.flatnonzero(steps > (1.7 * period if even else max(3.5 * period, 0.02))) + 1
        return [slice(a, b) for a, b in zip([0, *gaps], [*gaps, len(self.time)], strict=True)]

    def mean_command(self, edges: Floats, dead_zone: float = 0.0, gain: float = 1.0) -> Floats:
        """What the drive gets between each time and the next, along the last axis."""
        commands = np.sign(self.volts) * np.maximum(gain * np.abs(self.volts) - dead_zone, 0)
        times = np.r_[self.command_time[0] - 1, self.command_time, max(self.command_time[-1], self.time[-1]) + 1]
        integral = np.r_[0, np.cumsum(np.r_[commands[0], commands] * np.diff(times))]
        return np.diff(np.interp(edges, times, integral)) / np.diff(edges)


def left_out(error: InputError) -> str:
    return f"Left out {error}."


def read_logs(sources: list[LogLike], rig: Rig, options: LogOptions, notes: list[str], share: float = 1) -> list[Log]:
    """`share` is that of the usual least length which will do."""
    if not 0 < len(sources) <= MAX_LOGS:
        raise InputError(f"there are {len(sources)} logs; give 1 to {MAX_LOGS}")
    logs, refusals, rows = list[Log](), [], 0
    for number, source in enumerate(sources, start=1):
        if isinstance(source, pd.DataFrame):
            table = Table.from_frame(source.iloc[: MAX_ROWS + 1], f"DataFrame {number}")
        else:
            table = _read_file(source, options, notes)
        if (rows := rows + len(table.cells)) > MAX_ROWS:
            raise InputError(f"{table.source}: the logs pass the limit of {MAX_ROWS:,} rows in all; use a part of them")
        notes += [f"{table.source}: {note}" for note in table.notes]
        parts = _parts(table, rig, options, notes)
        if len(logs) + len(parts) > MAX_LOGS:
            raise InputError(
                f"{table.source}: its clock starts again and again, past the limit of {MAX_LOGS} runs; check --time"
            )
        for part in parts:
            try:
                logs.append(
                    _read_log(
                        part, options, notes, min(share, AMONG_SEVERAL) if len(sources) * len(parts) > 1 else share
                    )
                )
            except TooLittleError as error:
                refusals.append(error)
    if not logs:
        raise refusals[0]
    notes += map(left_out, refusals)
    return logs


def _read_file(path: PathLike, options: LogOptions, notes: list[str]) -> Table:
    stray, names = list[int](), (options.time, options.arm, options.pendulum)
    table = read_table(
        path,
        encoding=options.encoding,
        sheet=options.sheet,
        header_row=options.header_row,
        max_rows=MAX_ROWS,
        tidy=lambda text: tidied(text, names, options.header_row, stray),
    )
    if stray:
        listed = ", ".join(map(str, stray[:5])) + (f" and {len(stray) - 5:,} more" if len(stray) > 5 else "")
        notes.append(f"{table.source}: left out the lines that hold no whole sample: {listed}.")
    return table


class _Part(NamedTuple):
    """One run of a table."""

    source: str
    names: list[str]
    columns: Floats  # (4, rows), NaN where a cell is empty
    time_unit: str | None
    angle_unit: str | None


def _parts(table: Table, rig: Rig, options: LogOptions, notes: list[str]) -> list[_Part]:
    names = find_columns(table, rig, options, notes)
    table, row = without_words(table, names, notes)
    units = [stated_unit(name, row) for name in names]
    columns = [_stamps(table, names[0], options.decimal)]
    for name in names[1:]:
        values = read_numbers(table, name, options.decimal) if name else 0 * columns[0]
        if np.isnan(values).all():
            raise InputError(f"{table.source}: column {name!r:.60} is empty; log it, or name another")
        if (untimed := ~np.isnan(values) & np.isnan(columns[0])).any():
            raise InputError(f"{table.describe(names[0], untimed)}; give the row its time or delete it")
        columns.append(values)
    scale = 1.0 if options.volts_scale else command_scale(table.source, names[1], units[1], rig)
    angle_unit, factors = angle_units_of(units[2:])
    if options.angle_unit or options.counts or options.pendulum_counts:
        angle_unit, factors = None, [1.0, 1.0]
    stamps, commands, *angles = columns
    whole = np.array([unwrapped(stamps), commands, *map(unwrapped, angles)]) * np.c_[[1, scale, *factors]]
    each = runs(whole[0])
    if len(each) > 1:
        notes.append(
            f"{table.source}: the clock starts again in row {table.cells.index[each[1][0]]}, so each run is a log."
        )
    sources = [f"{table.source} (run {n})" for n in range(1, len(each) + 1)] if len(each) > 1 else [table.source]
    time = options.time_unit or time_unit_of(units[0])
    return [_Part(source, names, whole[:, rows], time, angle_unit) for source, rows in zip(sources, each, strict=True)]


def _read_log(part: _Part, options: LogOptions, notes: list[str], share: float) -> Log:
    names, stamps, streams = part.names, part.columns[0], []
    fewest, shortest = round(share * MIN_SAMPLES), share * MIN_SECONDS
    if len(stamps) < fewest:
        raise TooLittleError(f"{part.source}: there are {len(stamps)} rows, and it takes {fewest}; log for longer")
    for name, values in zip(names[1:], part.columns[1:], strict=True):
        rows = in_order(stamps, np.flatnonzero(~np.isnan(values)), last=name == names[1])
        streams.append((stamps[rows], values[rows]))
    (command_time, volts), (time, arm), pendulum = streams
    if not len(volts):
        raise TooLittleError(f"{part.source}: it has no commands; log them too")
    if (count := min(len(time), len(pendulum[0]))) < fewest:
        raise TooLittleError(
            f"{part.source}: only {count} samples of the angles have times of their own, and it takes {fewest}; "
            "log for longer, or with a finer clock"
        )
    unit = time_unit(part.source, names[0], time, part.time_unit)
    # The latest reading, not an interpolated one, since the angle may wrap.
    partner = np.searchsorted(pendulum[0], time + np.median(np.diff(time)) / 2, "right") - 1
    angles = np.array([arm, pendulum[1][partner]])
    paired = np.abs(pendulum[0][partner] - time) <= np.median(np.diff(time)) / 2
    time, command_time = ((times - time[0]) * SECONDS[unit] for times in (time, command_time))
    skip, cause = options.skip, ""
    if command_time[0] > 0:
        is_late = command_time[0] > skip + 0.1
        if is_late and len(np.unique(arm[(time >= skip) & (time < command_time[0])])) >= FEWEST_READINGS:
            skip, cause = command_time[0], f"the arm moves before the first command, at {command_time[0]:.3g} s"
            notes.append(f"{part.source}: {cause}, so that start was left out.")
        elif is_late:
            notes.append(f"{part.source}: the command was taken as 0 until the first, at {command_time[0]:.3g} s.")
        command_time, volts = np.r_[0, command_time], np.r_[0, volts]
    known = paired & (time >= skip)
    seconds = np.ptp(time[known]) if known.any() else 0
    if cause and (known.sum() < fewest or seconds < shortest):
        raise TooLittleError(f"{part.source}: {cause}, and too little follows; log every command, from the start")
    if known.sum() < fewest or seconds < shortest:
        raise TooLittleError(
            f"{part.source}: with {names[0]!r:.60} in {unit}, there are {seconds:.3g} s with both angles, and it "
            f"takes {shortest:g} s and {fewest} samples; log for longer, or check --time-unit and --skip"
        )
    skipped = max(np.searchsorted(command_time, skip, "right") - 1, 0) if skip else 0
    if (lost := np.count_nonzero(~paired)) > 0:
        notes.append(f"{part.source}: left out {lost:,} readings of the arm that have none of the pendulum.")
    return Log(
        part.source,
        time[known],
        angles[:, known],
        command_time[skipped:],
        volts[skipped:],
        unit,
        names[1],
        part.angle_unit,
    )


def _stamps(table: Table, column: str, decimal: str | None) -> Floats:
    """Numbers, or else dates or times of day as seconds."""
    values, words = parse_numbers(table, column, decimal)
    if words.any() and np.isnan(values).all():
        if is_time(table.cells[column][words].iloc[0]):
            values, is_short = parse_times(table, column, "hours")
            given = ~np.isnan(values)
            if is_short.any() and (given & ~is_short).any():
                raise InputError(f"{table.describe(column, is_short)}, which could be hours or minutes; write h:mm:ss")
            values[given] = np.unwrap(values[given], period=_DAY)
        else:  # neither the order of day and month nor the century changes the time between samples
            days = parse_dates(table, column, "day-first", 2068)[0]
            values = ((days - np.fmin.reduce(days)) * _DAY).round(6)
        words = words & np.isnan(values)
    if words.any():
        raise InputError(
            f"{table.describe(column, words)}, which is neither a number nor a date like 2024-05-01 12:00:00.250; "
            "correct it or delete the row"
        )
    return values
