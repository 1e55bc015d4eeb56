"""Which of a table's columns and rows hold the log."""

import math
import re
from dataclasses import replace

from neuro.errors import InputError
from neuro.support.tables.numbers import MISSING, number_or_nan
from neuro.support.tables.table import Table, fold_name
from rip_env.identification.options import LogOptions, command_flag
from rip_env.physics.rig import Rig

MOST_UNIT_ROWS = 3
_UNIT = re.compile(r"\s*[(\[].*[)\]]$|[_ ](?:[mun]?s|v|a|rad|deg|counts|steps|rad[_/ ]?s\^?[2²])$", re.IGNORECASE)


def find_columns(table: Table, rig: Rig, options: LogOptions, notes: list[str]) -> list[str]:
    """Those of the time, the command, the arm and the pendulum."""
    flags = "--time", command_flag(rig), "--arm", "--pendulum"
    usual = ("volts", "command") if rig.motor.kind == "voltage" else ("command", "volts")
    command = options.command or options.volts or next((name for name in usual if _match(table, name)), usual[0])
    wanted = [options.time, command, options.arm, options.pendulum]
    if table.names == [f"column {n}" for n in (1, 2, 3, 4)] and wanted == ["time", usual[0], "arm", "pendulum"]:
        notes.append(f"{table.source}: the columns have no names, and were taken as time, command, arm and pendulum.")
        return table.names
    names = []
    for flag, name in zip(flags, wanted, strict=True):
        try:
            names.append(table.find(_match(table, name) or name))
        except InputError as error:
            raise InputError(" ".join([f"{error}.", *table.notes, f"Name the column with {flag}"])) from None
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


def without_units(table: Table, names: list[str], notes: list[str]) -> Table:
    """Less the first rows, if they have words and neither a time nor an angle. A command's unit may be "1"."""
    for _ in range(min(MOST_UNIT_ROWS, len(table.cells) - 1)):
        top = table.cells[names].iloc[0]
        time, _, arm, pendulum = top
        dated = re.match(r"\d{4}-?\d\d", time)
        if dated or MISSING.issuperset(top) or not all(math.isnan(number_or_nan(c)) for c in (time, arm, pendulum)):
            break
        if MISSING.issuperset((time, arm, pendulum)) and not math.isnan(number_or_nan(top.iloc[1])):
            break
        notes.append(f"{table.source}: skipped row {top.name}, which holds words, as a row of units does.")
        table = replace(table, cells=table.cells.iloc[1:])
    return table
