"""Finding the row of column names in a grid of cells, below any title."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from neuro.errors import InputError
from neuro.tables.numbers import MISSING, number_or_nan
from neuro.tables.table import Table

SAMPLE_ROWS = 200


def split_header(source: str, grid: pd.DataFrame, header_row: int | None, lengths: pd.Series | None = None) -> Table:
    """`grid` is indexed by row number. `lengths` is the number of cells in each row, where a row can be cut short."""
    grid = grid[(grid.to_numpy() != "").any(axis=1)]
    if grid.empty:
        raise InputError(f"{source}: every cell is empty; give a table with a row of column names and rows of data")
    if header_row is None:
        header_row = _find_header(source, grid.iloc[:SAMPLE_ROWS])
    elif header_row and header_row not in grid.index:
        raise InputError(f"{source}: row {header_row} is empty or past the end; check --header-row")
    header = grid.loc[header_row].to_numpy() if header_row else np.full(grid.shape[1], "", object)
    body, notes = grid[grid.index > header_row], []
    if grid.index[0] < header_row:
        notes.append(f"Took row {header_row} as the column names, and skipped what is above it.")
    if header_row and (repeats := (body.to_numpy() == header).all(axis=1)).any():
        notes.append(f"Skipped the column names where they come again, first in row {body.index[repeats][0]}.")
        body = body[~repeats]

    filled = body.to_numpy() != ""
    used = np.flatnonzero((header != "") | filled.any(axis=0))
    width = np.flatnonzero(header != "")[-1] + 1 if header_row else used[-1] + 1
    if (beyond := filled[:, width:].any(axis=1)).any():
        # In a text file, a cell that holds the separator makes its row longer than the header's.
        if beyond.mean() > 0.5 or (lengths is not None and (lengths[body.index[beyond]] != lengths[header_row]).any()):
            raise InputError(
                f"{source}: row {body.index[beyond][0]} has more cells than the {width} that row {header_row} names; "
                "name every column, put quotes around a cell that holds the separator, or give the right row with "
                "--header-row"
            )
        notes.append(f"Left out the cells to the right of the named columns, first in row {body.index[beyond][0]}.")
        body, used = body[filled[:, :width].any(axis=1)], used[used < width]
    if lengths is not None and len(short := lengths[body.index].loc[lambda length: length < width]):
        raise InputError(
            f"{source}: row {short.index[0]} ends after {short.iloc[0]} of {width} cells; "
            "complete it (a missing cell still needs its separator) or delete it"
        )
    names = [" ".join(header[place].split()) or f"column {place + 1}" for place in used]
    names[0] = re.sub(r"^# (?=\w)(?!of\b)", "", names[0])  # NumPy writes the header as a comment
    # Empty lines at the end of a file are no rows, unless they have separators.
    last = grid.index[-1]
    rows = pd.RangeIndex(last) if lengths is None else lengths.index[(lengths.index < last) | (lengths > 1)]
    blank = tuple(rows[rows > header_row].difference(grid.index))
    return Table(source, body.iloc[:, used].set_axis(names, axis=1), notes=tuple(notes), blank_rows=blank)


def _find_header(source: str, sample: pd.DataFrame) -> int:
    """The first row that spans the table and fills most of its columns."""
    cells = sample.to_numpy()
    filled = cells != ""
    ends, counts = filled.shape[1] - filled[:, ::-1].argmax(axis=1), filled.sum(axis=1)
    usual_end = max(Counter(ends).items(), key=lambda item: item[::-1])[0]
    columns = filled[:, :usual_end].any(axis=0).sum()
    wide = np.flatnonzero((ends >= usual_end) & ((2 * counts > columns) | (counts == counts.max())))
    place = wide[0] if len(wide) else 0
    for later in wide[1:]:  # a title, a comment or a row of group names can be as wide as the table
        if counts[later] < columns - 1:  # a row of units, or of data
            break
        apart = sample.index[later] > sample.index[place] + 1
        unlike = (filled[later] != filled[place])[1:].any()
        if not (apart or unlike or cells[place, 0].startswith("#")) or not _is_names(cells[later], cells[later + 1 :]):
            break
        place = later
    if not _is_data(cells[place], cells[place + 1 :]):
        return sample.index[place]
    if place and counts[place - 1] > 1 and not _is_data(cells[place - 1], cells[place:]):
        return sample.index[place - 1]  # too few names, which the caller reports
    row = sample.index[place]
    raise InputError(
        f"{source}: row {row} looks like data, not column names; add a row of names above it, or give "
        f"--header-row 0 if there are none, or --header-row {row} if these are the names"
    )


def _is_names(row: np.ndarray, below: np.ndarray) -> bool:
    """Surely names: all words, above at least one number."""
    given = row[row != ""]
    words = MISSING.isdisjoint(given) and np.isnan(_numbers(given)).all()
    return bool(words and _numeric(below[:, row != ""]).any())


def _is_data(row: np.ndarray, below: np.ndarray) -> bool:
    below = below[(below != row).any(axis=1)]
    if not len(below):
        return False
    values, given = _numbers(row), np.array([cell not in MISSING for cell in row])
    words, recurs = given & np.isnan(values), (below == row).any(axis=0)
    numeric = _numeric(below)
    if not (numeric & given).any():
        return bool(recurs[given].all() or (recurs[given].mean() > 0.5 and len(below) > 10))
    if (numeric & words).any():
        return False
    # Columns may be named 0, 1, 2 or by wavelength.
    steps = np.diff(values[~np.isnan(values)])
    ordered = len(steps) >= 2 and (all(steps > 0) or all(steps < 0))
    return not (ordered and (not recurs[words].any() if words.any() else np.allclose(steps, steps[0])))


def _numeric(rows: np.ndarray) -> np.ndarray:
    """Which columns have a number near the top."""
    return np.asarray(np.isfinite([_numbers(row) for row in rows[:10]]).any(axis=0))


def _numbers(row: np.ndarray) -> np.ndarray:
    return np.array([number_or_nan(cell) for cell in row])
