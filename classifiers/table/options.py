"""What a user can say about a table. Each field is the command-line option of the same name."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from neuro.support.files import PathLike
from neuro.support.tables.numbers import MISSING
from neuro.support.tables.read import read_table
from neuro.support.tables.table import Table, cell_text


@dataclass(frozen=True)
class Reading:
    """How the file is written."""

    encoding: str = "utf-8"
    sheet: str | None = None
    header_row: int | None = None  # found if None, and 0 if there is none
    decimal: str | None = None  # "." or ",", for cells like 1,234
    missing: Sequence[str] = ()  # more texts that stand for a missing cell
    not_missing: Sequence[str] = ()  # texts like NA that are real values here

    def read(self, source: PathLike | pd.DataFrame) -> Table:
        if isinstance(source, pd.DataFrame):
            return Table.from_frame(source)
        return read_table(source, encoding=self.encoding, sheet=self.sheet, header_row=self.header_row)

    def missing_texts(self, usual: frozenset[str] = MISSING) -> frozenset[str]:
        return usual.union(map(cell_text, self.missing)).difference(map(cell_text, self.not_missing)) | {""}


@dataclass(frozen=True)
class Columns:
    """What the columns are for."""

    target: str | None = None  # if None, the one that a KEEL file names, or else the last
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    skip_unlabelled: bool = False  # leave out rows with no label
