"""What a user can say about a table. Each field is the command-line option of the same name."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from classifiers.columns.notation import Notation
from neuro.errors import InputError
from neuro.io.config import choose
from neuro.io.files import PathLike
from neuro.tables.numbers import MISSING
from neuro.tables.read import read_table
from neuro.tables.table import Table, as_frame, cell_text

_ORDERS = ("day-first", "month-first")


@dataclass(frozen=True)
class Reading:
    """How a table's file is written.

    Each parameter is the command-line option of the same name.

    Parameters
    ----------
    encoding : str, default=None
        The encoding of a text file, such as "cp1252" or "utf-16". None is UTF-8, or for a model that of its table.
    sheet : str, default=None
        The sheet of a workbook. None is the first visible one that holds a table.
    header_row : int, default=None
        The row of column names, counted from 1, or 0 if there is none. None has it found.
    decimal : {".", ","}, default=None
        The decimal mark of cells like 1,234, where the table does not show which it uses.
    missing : sequence of str, default=()
        Texts that stand for a missing cell, besides the usual ones such as "?" and "NA".
    not_missing : sequence of str, default=()
        Texts such as "NA" that are real values in this table.
    dates : {"day-first", "month-first"}, default=None
        The order in dates like 01/02/2024, where the column does not show it.
    latest_year : int, default=None
        The latest year that a date like 14/10/47 can mean.
    times : {"hours", "minutes"}, default=None
        What the 11 of a time like 11:21 counts.
    """

    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    dates: str | None = None
    latest_year: int | None = None
    times: str | None = None

    def read(self, source: PathLike | pd.DataFrame, wanted: Sequence[str] = ()) -> Table:
        """Read a table's cells as text.

        Parameters
        ----------
        source : path-like or DataFrame
            A CSV, TSV, xlsx, ARFF or KEEL file, gzipped or not, or a table in memory.
        wanted : sequence of str, default=()
            Columns by which a workbook's sheet is chosen, unless `sheet` names it.

        Returns
        -------
        Table
            The cells, indexed by the file's row numbers.
        """
        if (frame := as_frame(source)) is not None:
            return Table.from_frame(frame)
        encoding = self.encoding or "utf-8"
        return read_table(source, encoding=encoding, sheet=self.sheet, header_row=self.header_row, wanted=wanted)

    def notation(self) -> Notation:
        """Check the options that say how numbers and dates are written.

        Returns
        -------
        Notation
            `decimal`, `dates`, `latest_year` and `times`.
        """
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is {self.decimal!r:.60}; give . or ,")
        if self.latest_year is not None and self.latest_year not in range(1800, 2201):
            raise InputError(f"--latest-year is {self.latest_year!r:.60}; give a year from 1800 to 2200")
        dates = choose("--dates", self.dates, _ORDERS) if self.dates else None
        times = choose("--times", self.times, ("hours", "minutes")) if self.times else None
        return Notation(self.decimal, dates=dates, latest_year=self.latest_year, times=times)

    def missing_texts(self, usual: frozenset[str] = MISSING) -> frozenset[str]:
        """List the texts that stand for a missing cell.

        Parameters
        ----------
        usual : frozenset of str, default="?", "NA" and the like
            The texts to start from.

        Returns
        -------
        frozenset of str
            Those with `missing` added and `not_missing` removed. The empty text is always among them.
        """
        return usual.union(map(cell_text, self.missing)).difference(map(cell_text, self.not_missing)) | {""}


@dataclass(frozen=True)
class Columns:
    """What a table's columns are for.

    Each parameter is the command-line option of the same name.

    Parameters
    ----------
    target : str, default=None
        The column of classes. None is the output that a KEEL file names, or else the last column not dropped.
    drop : sequence of str, default=()
        Columns to leave out.
    categorical : sequence of str, default=()
        Columns to take as categories, even if they hold numbers.
    numeric : sequence of str, default=()
        Columns to take as numbers.
    skip_unlabelled : bool, default=False
        Whether to leave out the rows that have no label. If False, such a row is an error.
    group : str, default=None
        A column whose rows of one value, such as a patient's, are never split between training and test. It is no
        feature.
    order : str, default=None
        A column of numbers or dates. The rows that are tested come after those that are learned. It is no feature,
        unless it is also in `numeric`.
    """

    target: str | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    skip_unlabelled: bool = False
    group: str | None = None
    order: str | None = None
