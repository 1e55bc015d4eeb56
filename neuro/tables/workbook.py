"""xlsx workbooks. Rows are streamed, since pandas would fill out a sheet to its farthest cell before any check."""

import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils import range_boundaries

from neuro.errors import InputError
from neuro.io.files import MEGABYTE
from neuro.tables.header import SAMPLE_ROWS, split_header
from neuro.tables.table import Share, Table, cell_text, check_size, fold_name, listing

MAX_UNPACKED_MEGABYTES = 250
_PERCENT = re.compile(r'(?:"[^"]*"|[\\_*].|[^"\\_*%])*%')  # a number format with a % that is not just printed
_MERGED = re.compile(rb'''mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"''')


def read_workbook(source: str, data: bytes, sheet: str | None, header_row: int | None, wanted: Sequence[str]) -> Table:
    """The named sheet, or the first visible one that is more than a cover and, if any has, has the wanted columns."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MEGABYTES * MEGABYTE:
                raise InputError(
                    f"{source}: unpacks to more than the limit of {MAX_UNPACKED_MEGABYTES} MB; save the sheet as CSV"
                )
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            pages = _candidates(source, book.worksheets, sheet)
            rows: dict[int, list[str]] = {}
            merged = []
            suited = [page for page in pages if wanted and len(pages) > 1 and _has_columns(source, page, wanted)]
            for page in suited or pages:
                if found := _rows(source, page):
                    rows, title, merged = found, page.title, _merged(page)
                if sum(len(row) - row.count("") > 1 for row in found.values()) > 1:
                    break
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError(
            f"{source}: not a whole xlsx workbook ({error!s:.100}); unzip it if it is an archive, "
            "or save the table again as .xlsx or CSV"
        ) from None
    grid = _fill(source, _grid(rows), merged)
    if len(pages) < 2 or not rows:
        return split_header(source, grid, header_row)
    table = split_header(f"{source} (sheet {title!r}; --sheet chooses another)", grid, header_row)
    others = listing(page.title for page in pages if page.title != title)
    note = f"Read the sheet {title!r}; choose {others} with --sheet."
    return replace(table, notes=(note, *table.notes))


def _candidates(source: str, pages: list[Any], sheet: str | None) -> list[Any]:
    if sheet is None:
        return [page for page in pages if page.sheet_state == "visible"]
    named = [page for page in pages if page.title == sheet]
    named = named or [page for page in pages if fold_name(page.title) == fold_name(sheet)]
    if len(named) != 1:
        titles = listing((page.title for page in pages), 20)
        raise InputError(f"{source}: no sheet is named {sheet!r:.60}; give --sheet one of {titles}")
    return named


def _has_columns(source: str, page: Any, wanted: Sequence[str]) -> bool:
    """As the names of its columns. A sheet of notes may well list them in its rows."""
    try:
        return all(map(split_header(source, _grid(_rows(source, page, SAMPLE_ROWS)), None).has, wanted))
    except InputError:
        return False


def _grid(rows: dict[int, list[str]]) -> pd.DataFrame:
    width = max(map(len, rows.values()), default=0)
    return pd.DataFrame([row + [""] * (width - len(row)) for row in rows.values()], list(rows), dtype=object)


def _rows(source: str, page: Any, most: int | None = None) -> dict[int, list[str]]:
    page.reset_dimensions()  # some programs write wrong ones
    rows, widest, seen = {}, 1, 0
    for number, row in enumerate(itertools.islice(page.iter_rows(), most), start=1):
        seen += len(row)
        check_size(source, number, seen // number)
        cells = list(map(_text, row))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows[number] = cells
            widest = max(widest, len(cells))
            check_size(source, len(rows), widest)
    return rows


def _text(cell: Any) -> str:
    text = cell_text(cell.value)
    return Share(text) if text and cell.data_type == "n" and _PERCENT.match(cell.number_format) else text


def _merged(page: Any) -> list[tuple[int, int, int, int]]:
    """Left, top, right and bottom, counted from 1. openpyxl gives them only after making an object of each cell."""
    with page._get_source() as file:
        return [range_boundaries(place.decode()) for place in _MERGED.findall(file.read())]


def _fill(source: str, grid: pd.DataFrame, merged: list[tuple[int, int, int, int]]) -> pd.DataFrame:
    """Each merged cell gets its range's value, except along the first rows, where a range is a title."""
    cells, filled = grid.to_numpy(copy=True), 0
    data = grid.index[(cells != "").sum(axis=1) > 1][:2].max() if merged else 0
    for left, top, right, bottom in merged:
        if top in grid.index and left <= grid.shape[1]:
            block = cells[grid.index.slice_indexer(top, bottom), left - 1 : right if top >= data else left]
            check_size(source, (filled := filled + block.size) // 100, 100)
            block[:] = block[0, 0] if top >= data or (cells[grid.index.get_loc(top)] != "").sum() > 1 else block
    return pd.DataFrame(cells, grid.index, dtype=object)
