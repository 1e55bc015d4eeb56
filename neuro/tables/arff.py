"""Weka's ARFF and its dialect, KEEL's .dat. SciPy's reader takes neither KEEL, text attributes nor sparse rows."""

import math
import re
import sys
from collections.abc import Iterator

import pandas as pd

from neuro.errors import InputError
from neuro.tables.numbers import number_or_nan
from neuro.tables.table import Table, check_size

# Atomic groups, because Python 3.11.2 mismatches a possessive repeat of a group.
# Each repeat costs memory, so take runs.
_QUOTED = r"""'(?>(?:[^'\\]++|\\.)*)'|"(?>(?:[^"\\]++|\\.)*)\""""
_START = re.compile(r"(?>(?:\s++|%[^\n]*+)*)@(?:relation|attribute)\b", re.IGNORECASE)
_KEYWORD = re.compile(r"@(\w+)\s*(.*)")
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|[A-Za-z]+).*")
_CELL = re.compile(rf"(?:^|,)\s*+((?:\d++\s++)?(?:{_QUOTED})(?=\s*+(?:,|$))|[^,]*)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_COMMENT = re.compile(rf"({_QUOTED})|\s%.*")
_KINDS = {"numeric": "numbers", "real": "numbers", "integer": "numbers", "string": None, "date": None}


def is_arff(text: str) -> bool:
    return bool(_START.match(text))


def read_arff(source: str, text: str) -> Table:
    lines = _lines(text)
    zeros: dict[str, str] = {}  # what a sparse row leaves out, by column
    declared: dict[str, str] = {}
    allowed: dict[str, list[str]] = {}  # the values of a column of categories
    roles: dict[str, list[str]] = {}
    for number, line in lines:
        keyword, rest = (match[1].lower(), match[2]) if (match := _KEYWORD.match(line)) else ("", "")
        if keyword == "data":
            break
        if keyword == "attribute":
            name, kind, values = _attribute(f"{source}: row {number}", rest)
            if name in zeros:
                raise InputError(f"{source}: row {number} declares {name!r:.60} again; give each its own name")
            zeros[name] = values[0]
            allowed |= {name: values} if kind == "categories" else {}
            declared |= {name: kind} if kind else {}
            check_size(source, 1, len(zeros))
        elif keyword in ("input", "inputs", "output", "outputs"):
            roles[keyword.removesuffix("s")] = list(filter(None, _cells(rest)))
        elif keyword != "relation":
            raise InputError(f"{source}: row {number} is no declaration; correct it, or put @data above the data")

    check_size(source, text.count("\n") - len(zeros), len(zeros))
    rows = {number: _row(f"{source}: row {number}", line, zeros) for number, line in lines}
    table = Table(source, pd.DataFrame(list(rows.values()), list(rows), list(zeros), dtype=object))
    for name, values in allowed.items():
        numbers = set(map(number_or_nan, values)) - {math.nan}  # KEEL declares 1 and writes 1.0
        others = set(table.cells[name]).difference(values, ("", "?", "<null>"))
        if strange := [text for text in others if number_or_nan(text) not in numbers]:
            where = table.describe(name, table.cells[name].isin(strange).to_numpy())
            raise InputError(f"{where}, which the file does not declare; correct it, or put a space before a % remark")
    inputs, outputs = ([table.find(name) for name in roles.get(role, [])] for role in ("input", "output"))
    if inputs:
        declared |= dict.fromkeys(zeros.keys() - {*inputs, *outputs}, "unused")
    verbatim = frozenset(name for name in zeros if declared.get(name) != "numbers")
    return Table(source, table.cells, declared=declared, outputs=tuple(outputs), verbatim=verbatim)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), start=1):
        line = (_COMMENT.sub(r"\1", f" {line}") if "%" in line else line).strip()
        if line:
            yield number, line


def _attribute(where: str, text: str) -> tuple[str, str | None, list[str]]:
    """Its name, its kind, and its declared values. In a sparse row, 0 stands for the first."""
    match = _ATTRIBUTE.fullmatch(text)
    if match and match[2].startswith("{"):
        return _unquote(match[1]), "categories", _cells(match[2][1:-1])
    if not match or match[2].lower() not in _KINDS:
        raise InputError(f"{where} declares {text!r:.60}; give a name, then numeric, string, date or {{a, b, c}}")
    kind = _KINDS[match[2].lower()]
    return _unquote(match[1]), kind, ["0" if kind else ""]


def _row(where: str, line: str, zeros: dict[str, str]) -> list[str]:
    if line.startswith("{") and line.endswith("}"):
        cells = list(zeros.values())
        for pair in filter(None, _cells(line[1:-1])):
            match = re.fullmatch(r"(\d{1,9})\s+(.+)", pair)
            if not match or int(match[1]) >= len(cells):
                raise InputError(f"{where} holds {pair!r:.60}; give a column's number, from 0, and then its value")
            cells[int(match[1])] = _unquote(match[2])
        return cells
    cells = _cells(line)
    if len(cells) == 1:
        cells = cells if len(zeros) == 1 else [_unquote(word) for word in _WORD.findall(line)]
    elif len(cells) == len(zeros) + 1 and not cells[-1]:
        cells.pop()
    if len(cells) != len(zeros):
        raise InputError(f"{where} has {len(cells)} cells for {len(zeros)} attributes; correct it, with ? if missing")
    return cells


def _cells(text: str) -> list[str]:
    # A space first, so that an empty first cell does not make an empty match.
    parts = _CELL.findall(f" {text}") if "'" in text or '"' in text else text.split(",")
    return [sys.intern(_unquote(part.strip())) for part in parts]


def _unquote(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text[1:-1]).strip()
