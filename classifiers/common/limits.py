"""What is refused before any work starts."""

import numbers
from typing import Any

MAX_CELLS = 200_000_000  # rows × columns, or rows × classes or neurons
MAX_CLASSES = 1_000


def check_integer(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} is {value!r}; give a whole number from {low} to {high:,}")
    return int(value)


def check_cells(rows: int, columns: int, what: str) -> None:
    if rows * columns > MAX_CELLS:
        raise ValueError(f"{rows:,} rows × {columns:,} {what} is over the limit of {MAX_CELLS:,}; use fewer of either")
