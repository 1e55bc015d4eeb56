"""Which of a table's columns and rows hold the log, and in which units."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from neuro.errors import InputError
from neuro.tables.numbers import MISSING, number_or_nan
from neuro.tables.table import Table, fold_name
from rip_env.identification.options import LogOptions, command_flag
from rip_env.physics.rig import Rig

NO_COMMAND = "none"
_UNIT = re.compile(
    r"\s*[(\[](.*)[)\]]$|[_ ]([munµ]?s|m?[va]|m?rad|deg|rev|counts|ticks|steps|pct|percent|%|rad[_/ ]?s\^?[2²])$",
    re.IGNORECASE,
)
_TIME_UNITS = {"s": "s sec secs seconds", "ms": "ms msec millis milliseconds", "us": "us μs usec micros", "ns": "ns"}
_ANGLE_UNITS = {"rad": "rad rads radian radians", "deg": "deg degs degree degrees °", "counts": "count counts ticks"}
_RADIANS = {"mrad": 1e-3} | dict.fromkeys(("rev", "revs", "turn", "turns"), math.tau)
_COMMAND_UNITS = {  # each in the drive's own
    "voltage": {"v": 1, "volt": 1, "volts": 1, "mv": 1e-3},
    "current": {"a": 1, "amp": 1, "amps": 1, "ma": 1e-3},
    "stepper": dict.fromkeys(("rad/s2", "rad/s^2", "rads2", "rads^2"), 1) | {"deg/s2": math.pi / 180},
}


def find_columns(table: Table, rig: Rig, options: LogOptions, notes: list[str]) -> list[str]:
    """Those of the time, the command, the arm and the pendulum. A free swing may have "" for the command."""
    flags = "--time", command_flag(rig), "--arm", "--pendulum"
    usual = ("volts", "command") if rig.motor.kind == "voltage" else ("command", "volts")
    command = options.command or options.volts or next((name for name in usual if _match(table, name)), usual[0])
    wanted = [options.time, command, options.arm, options.pendulum]
    if table.names == [f"column {n}" for n in (1, 2, 3, 4)] and wanted == ["time", usual[0], "arm", "pendulum"]:
        notes.append(f"{table.source}: the columns have no names, and were taken as time, command, arm and pendulum.")
        return table.names
    names = []
    for flag, name in zip(flags, wanted, strict=True):
        if name is command and fold_name(name) == NO_COMMAND and not table.has(name):
            names.append("")
            continue
        if name is command and len(table.names) == 3 and not (options.command or options.volts or _match(table, name)):
            notes.append(f"{table.source}: there is no column of commands, so the motor was taken to be off.")
            names.append("")
            continue
        try:
            names.append(table.find(_match(table, name) or name))
        except InputError as error:
            off = f", or give {flag} {NO_COMMAND} if the motor was off" if name is command else ""
            raise InputError(" ".join([f"{error}.", *table.notes, f"Name the column with {flag}{off}"])) from None
    if len(set(names)) < len(names):
        twice = " and ".join(flag for flag, name in zip(flags, names, strict=True) if names.count(name) > 1)
        raise InputError(f"{table.source}: {twice} name the same column; give each its own")
    if not (options.command or options.volts) and all(_match(table, name) for name in usual):
        notes.append(f"{table.source}: took the commands from {names[1]!r:.60}; {flags[1]} chooses another column.")
    return names


def _match(table: Table, name: str) -> str | None:
    """The name, one with a unit after it, or a nameless column's number."""
    if table.has(name):
        return name
    found = [column for column in table.names if fold_name(_UNIT.sub("", column)) == fold_name(name)]
    return found[0] if len(found) == 1 else f"column {name}" if table.has(f"column {name}") else None


def stated_unit(name: str, units: Mapping[str, str]) -> str:
    """The one after a column's name, or else in a row of units."""
    match = _UNIT.search(name)
    return fold_name((match[1] or match[2] or "") if match else units.get(name, "").strip("[]()"))


def time_unit_of(unit: str) -> str | None:
    return next((key for key, words in _TIME_UNITS.items() if unit in words.split()), None)


def angle_units_of(units: list[str]) -> tuple[str | None, list[float]]:
    """The unit that both angles are stated in, after each is multiplied by its factor."""
    known = [next((key for key, words in _ANGLE_UNITS.items() if unit in words.split()), None) for unit in units]
    if known[0] == known[1] and known[0]:
        return known[0], [1.0, 1.0]
    factors = [
        (_RADIANS | {"rad": 1.0, "deg": math.pi / 180}).get(key or unit, 0)
        for key, unit in zip(known, units, strict=True)
    ]
    return ("rad", factors) if all(factors) else (None, [1.0, 1.0])


def command_scale(source: str, name: str, unit: str, rig: Rig) -> float:
    """The drive's unit in one of the column's, where no option gives it."""
    scales = _COMMAND_UNITS[rig.motor.kind]
    if unit in scales or (unit in ("", "1") and not re.search(r"(?i)pwm|duty|percent", name)):
        return scales.get(unit, 1.0)
    cure = f", which is {rig.command_limit / 100:g} if 100% is {rig.command_limit:g} {rig.motor.unit}"
    raise InputError(
        f"{source}: by its name, column {name!r:.60} is not in {rig.motor.unit}; give the {rig.motor.unit} in one "
        f"of its units with --volts-scale{cure if unit in ('%', 'pct', 'percent') else ''}"
    )


def without_words(table: Table, names: list[str], notes: list[str]) -> tuple[Table, dict[str, str]]:
    """Less the rows that have words and neither a time nor an angle. Also the first row's, which may be units."""
    cells = table.cells[list(filter(None, names))]
    wordy = np.ones(len(cells), bool)
    for name in (names[0], *names[2:]):
        wordy[wordy] = ~cells[name][wordy].str.match(r"[-+−]?[.,]?\d").to_numpy(bool)
    wordy[wordy] = [
        any(text not in MISSING and math.isnan(number_or_nan(text)) for text in row) for row in cells[wordy].to_numpy()
    ]
    if not wordy.any() or wordy.mean() > 0.5:
        return table, {}
    more = f" and {wordy.sum() - 1:,} more" if wordy.sum() > 1 else ""
    notes.append(f"{table.source}: skipped row {cells.index[wordy][0]}{more}, with words and no sample.")
    units = cells.iloc[0].to_dict() if wordy[0] and cells.iloc[0].str.len().max() < 12 else {}
    return replace(table, cells=table.cells[~wordy]), units
