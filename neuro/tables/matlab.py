"""A MATLAB .mat file as a table: its vectors of numbers or text of one length, wherever in its structs they are."""

import io
import struct
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.io.matlab import MatlabOpaque, loadmat
from scipy.sparse import issparse

from neuro.errors import InputError
from neuro.tables.table import Table, cell_text, check_size, check_unpacked, listing

_LONGEST_SPARSE = 10**6  # a small file can state any length
_FEWEST_LABELS = 10
_FIRST_ELEMENT, _COMPRESSED = 128, 15  # a place in the file, and an element's type
_CURE = "save plain vectors with save('log.mat', 'time', ..., '-v7'), or write a CSV file"


def read_matlab(source: str, data: bytes, max_rows: int | None, megabytes: int) -> Table:
    """A column is named by its variable or field. A matrix's are "y 1", "y 2", or nameless if there is nothing else."""
    if data.startswith(b"MATLAB 7.") or data[124:128] in (b"\0\2IM", b"\2\0MI"):
        raise InputError(f"{source}: a MATLAB file of version 7.3, which is HDF5; {_CURE}")
    try:
        for unpacked in _unpacked_so_far(data):
            check_unpacked(source, unpacked, megabytes)
        with warnings.catch_warnings(action="ignore"):  # of objects and sparse matrices, among others
            warnings.filterwarnings("error", "Unreadable variable")
            variables = loadmat(io.BytesIO(data), simplify_cells=True)
    except InputError:
        raise
    except Exception as error:  # SciPy raises many kinds
        raise InputError(f"{source}: cannot read this MATLAB file ({error!s:.100}); {_CURE}") from None
    found = [each for name, value in variables.items() if not name.startswith("__") for each in _arrays(name, value)]
    arrays = [(path, values) for path, values in found if not isinstance(values, MatlabOpaque)]
    if not arrays:
        raise InputError(f"{source}: it holds no numeric vectors, and a timeseries or table cannot be read; {_CURE}")
    check_size(source, max(values.size for _, values in arrays) // 100, 100)
    rows = _row_count([values for _, values in arrays])
    turned = [(path, values if len(values) == rows else values.T) for path, values in arrays]
    kept = [(path, values) for path, values in turned if len(values) == rows]
    # The last column is the target unless one is named, so text and a matrix's labels go there.
    has_matrix = any(values.ndim == 2 for _, values in kept)
    kept.sort(key=lambda each: (each[1].dtype.kind == "U", has_matrix and _may_be_labels(each[1])))
    if max_rows is not None and rows > max_rows:
        raise InputError(f"{source}: longer than the limit of {max_rows:,} rows; use a part of it")
    check_size(source, rows, sum(values.size for _, values in kept) // rows)
    ends, names = Counter(path.rpartition(".")[2] for path, _ in kept), []
    for path, values in kept:
        name = end if ends[end := path.rpartition(".")[2]] == 1 else path
        stem = name if len(kept) > 1 else "column"
        names += [name] if values.ndim == 1 else [f"{stem} {place + 1}" for place in range(values.shape[1])]
    frame = pd.concat([pd.DataFrame(values) for _, values in kept], axis=1).set_axis(names, axis=1)
    others = [path for path, values in turned if len(values) != rows]
    notes = [f"Left out {listing(others)}, whose length is not {rows:,}."] if others else []
    if is_partial := len(found) > len(arrays):
        notes.append("Left out an object, such as a string, a categorical or a table. Save text with cellstr().")
    return Table(source, Table.from_frame(frame, source).cells, notes=tuple(notes), is_partial=is_partial)


def _unpacked_so_far(data: bytes) -> Iterator[int]:
    """The bytes that the compressed variables come to, counted in parts that are not kept."""
    order, place, total = {b"IM": "<", b"MI": ">"}.get(data[126:128]), _FIRST_ELEMENT, 0
    while order and place + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, place)
        place, first = place + 8 + size, place + 8
        unpacker = zlib.decompressobj()
        for start in range(first, min(place, len(data)), 2**14) if kind == _COMPRESSED else ():
            total += len(unpacker.decompress(data[start : min(start + 2**14, place)]))
            yield total


def _row_count(arrays: list[NDArray[Any]]) -> int:
    """That of labels which fit a matrix. Else the longer side of most cells, as Simulink writes a signal in a row."""
    sides = {side for values in arrays if values.ndim == 2 for side in values.shape}
    cells: Counter[int] = Counter()
    for values in arrays:
        cells[max(values.shape)] += values.size
    labelled = [len(values) for values in arrays if len(values) in sides and _may_be_labels(values)]
    return max(labelled or cells, key=cells.__getitem__)


def _may_be_labels(values: NDArray[Any]) -> bool:
    return values.ndim == 1 and len(values) >= _FEWEST_LABELS and 1 < len(pd.unique(values)) <= len(values) / 2


def _arrays(path: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each real vector or matrix, vector of texts and object."""
    if isinstance(value, MatlabOpaque):
        yield path, value
    elif isinstance(value, dict):
        if "values" in value and isinstance(label := value.get("label"), str) and label:  # a signal of Simulink's
            value = {label: value["values"]}
        for name, field in value.items():
            yield from _arrays(f"{path}.{name}", field)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim):
        if len(value) > 1 and all(map(_is_one_cell, value)):
            yield path, np.array([cell_text(item) if np.size(item) else "" for item in value])
            return
        for place, item in enumerate(value, start=1):
            yield from _arrays(f"{path}({place})", item)
    elif issparse(value) and 1 in value.shape and max(value.shape) <= _LONGEST_SPARSE:
        yield from _arrays(path, value.toarray().ravel())
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biufU" and value.ndim in (1, 2) and value.size > 1:
        yield path, value.astype(value.dtype.newbyteorder("="), copy=False)


def _is_one_cell(item: Any) -> bool:
    return isinstance(item, str | int | float) or (isinstance(item, np.ndarray) and not item.size)
