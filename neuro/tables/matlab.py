"""A MATLAB .mat file as a table: its numeric vectors of one length, wherever in its structs they are."""

import io
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.sparse import issparse

from neuro.errors import InputError
from neuro.tables.table import Table, check_size, listing

_LONGEST_SPARSE = 10**6  # a small file can state any length
_CURE = "save plain vectors with save('log.mat', 'time', ..., '-v7'), or write a CSV file"


def read_matlab(source: str, data: bytes, max_rows: int | None) -> Table:
    """A column is named by its variable or field. A matrix's are "y 1", "y 2", or nameless if there is nothing else."""
    if data.startswith(b"MATLAB 7.") or data[124:128] in (b"\0\2IM", b"\2\0MI"):
        raise InputError(f"{source}: a MATLAB file of version 7.3, which is HDF5; {_CURE}")
    try:
        with warnings.catch_warnings(action="ignore"):  # of objects and sparse matrices, among others
            warnings.filterwarnings("error", "Unreadable variable")
            variables = loadmat(io.BytesIO(data), simplify_cells=True)
    except Exception as error:  # SciPy raises many kinds
        raise InputError(f"{source}: cannot read this MATLAB file ({error!s:.100}); {_CURE}") from None
    arrays = [found for name, value in variables.items() if not name.startswith("__") for found in _arrays(name, value)]
    if not arrays:
        raise InputError(f"{source}: it holds no numeric vectors, and a timeseries or table cannot be read; {_CURE}")
    widths: Counter[int] = Counter()
    for _, values in arrays:
        widths[len(values)] += values.size
    rows = max(widths, key=widths.__getitem__)
    if max_rows is not None and rows > max_rows:
        raise InputError(f"{source}: longer than the limit of {max_rows:,} rows; use a part of it")
    check_size(source, rows, widths[rows] // rows)
    kept = [(path, values) for path, values in arrays if len(values) == rows]
    ends, names = Counter(path.rpartition(".")[2] for path, _ in kept), []
    for path, values in kept:
        name = end if ends[end := path.rpartition(".")[2]] == 1 else path
        stem = name if len(kept) > 1 else "column"
        names += [name] if values.ndim == 1 else [f"{stem} {place + 1}" for place in range(values.shape[1])]
    frame = pd.concat([pd.DataFrame(values) for _, values in kept], axis=1).set_axis(names, axis=1)
    others = [path for path, values in arrays if len(values) != rows]
    notes = (f"Left out {listing(others)}, whose length is not {rows:,}.",) if others else ()
    return Table(source, Table.from_frame(frame, source).cells, notes=notes)


def _arrays(path: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each real vector or matrix, with its longer side as rows, since Simulink writes a row for each signal."""
    if isinstance(value, dict):
        if "values" in value and isinstance(label := value.get("label"), str) and label:  # a signal of Simulink's
            value = {label: value["values"]}
        for name, field in value.items():
            yield from _arrays(f"{path}.{name}", field)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim):
        for place, item in enumerate(value, start=1):
            yield from _arrays(f"{path}({place})", item)
    elif issparse(value) and 1 in value.shape and max(value.shape) <= _LONGEST_SPARSE:
        yield from _arrays(path, value.toarray().ravel())
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim in (1, 2) and value.size > 1:
        native = value.astype(value.dtype.newbyteorder("="))
        yield path, native.T if len(value) < value.shape[-1] else native
