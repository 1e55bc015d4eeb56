"""CSV and its relatives."""

import csv
import io
import itertools
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from neuro.errors import InputError
from neuro.tables.header import SAMPLE_ROWS, split_header
from neuro.tables.table import Table, check_size

_SEPARATORS = "\t;,|"  # a tie goes to the first, since commas also serve as decimal marks
_ONE_AMOUNT = re.compile(r"[^,]*(?:\d,\d[^,]*)?")
_DECIMAL = re.compile(r"[+-]?\d*[.,]\d+")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")  # not StringIO, which copies the text at four bytes a character


def read_delimited(source: str, text: str, header_row: int | None) -> Table:
    if not text or text.isspace():
        raise InputError(f"{source}: the file is empty; give a table with a row of column names and rows of data")
    separator = _separator(source, text)
    if separator != " ":
        check_size(source, text.count(separator) // 100, 100)  # a bound that is quick to find
    lengths = _row_lengths(source, text, separator)
    if has_row_names := _has_row_names(text, lengths, separator):
        text, lengths.iloc[0] = f'""{separator}{text}', lengths.iloc[0] + 1
    try:
        grid = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            names=range(lengths.max()),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if "EOF inside string" in str(error):
            raise _open_quote(source, lengths.index[-1]) from None
        raise InputError(f"{source}: not a readable table ({str(error).strip()}); save it again as CSV") from None
    cells = np.frompyfunc(str.strip, 1, 1)(grid.to_numpy())
    table = split_header(source, pd.DataFrame(cells, lengths.index, dtype=object), header_row, lengths)
    notes = ["Each row has one cell more than the header, so the first is taken as its name, as R writes it."]
    return replace(table, separator=separator, notes=(*table.notes, *notes * has_row_names))


def _has_row_names(text: str, lengths: pd.Series, separator: str) -> bool:
    """R writes each row's name first, and has no name for that column. An extra comma may also be within a cell."""
    rows = lengths[lengths > 0]
    if len(rows) < 3 or not lengths.iloc[0] or (rows.iloc[1:] != rows.iloc[0] + 1).any():
        return False
    lines = list(filter(str.strip, text.split("\n", SAMPLE_ROWS)[1:SAMPLE_ROWS]))
    if all(line.rstrip("\r ").endswith(separator) for line in lines):
        return False
    names = [line.lstrip(" ").partition(separator)[0] for line in lines]
    is_quoted = all(name.startswith('"') for name in names)
    return is_quoted or (separator != "," and len(set(names)) == len(names) and not any(map(_DECIMAL.fullmatch, names)))


def _separator(source: str, text: str) -> str:
    """The one that splits most of the first rows into the same number of cells."""
    filled = (line[0] for line in _LINE.finditer(text) if not line[0].isspace())
    lines = list(itertools.islice(filled, SAMPLE_ROWS))
    check_size(source, 1, max(line.count(mark) for line in lines for mark in _SEPARATORS) // 2)

    def agreement(separator: str, fewest: int = 2) -> float:
        rows: Counter[int] = Counter()
        with suppress(csv.Error):  # an overlong cell, as the wrong separator makes of a wide row
            for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
                rows[len(row)] += 1
        return max((count for length, count in rows.items() if length >= fewest), default=0) / max(rows.total(), 1)

    best = max(_SEPARATORS, key=agreement)
    if best == "," and "," not in lines[0] and all(map(_ONE_AMOUNT.fullmatch, lines[1:])):
        return "\t"  # one column, with decimal commas
    if agreement(best) < 0.5 and agreement(" ", fewest=3) > 0.9:
        return " "
    return best if agreement(best) else ","


def _row_lengths(source: str, text: str, separator: str) -> pd.Series:
    """Each row's number of cells, by the line that it starts on. pandas tells neither, and pads a short row."""
    reader = csv.reader((line[0] for line in _LINE.finditer(text)), delimiter=separator, skipinitialspace=True)
    starts, lengths, widest = [1], [], 1
    try:
        for row in reader:
            if reader.line_num > starts[-1] and _swallows_rows(row, separator):
                raise _open_quote(source, starts[-1])
            starts.append(reader.line_num + 1)
            lengths.append(len(row))
            widest = max(widest, len(row))
            check_size(source, len(lengths) - 1, widest)
    except csv.Error:
        raise InputError(
            f"{source}: row {starts[-1]} has a cell of over {csv.field_size_limit():,} characters; "
            "close its quote or shorten it"
        ) from None
    return pd.Series(lengths, starts[:-1])


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Two stray quotes in a column make one cell of the whole rows between them."""
    lines = separator.join(row).split("\n")
    return len(row) > 1 and all(line.count(separator) == len(row) - 1 for line in lines)


def _open_quote(source: str, row: int) -> InputError:
    return InputError(f'{source}: row {row} opens a quote (") that runs on into the next rows; close or remove it')
