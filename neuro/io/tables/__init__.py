"""Users' tables, read as text cells that keep the file's row numbers."""

from neuro.io.tables.numbers import MISSING, parse_numbers, read_numbers
from neuro.io.tables.read import read_table
from neuro.io.tables.table import Table

__all__ = ["MISSING", "Table", "parse_numbers", "read_numbers", "read_table"]
