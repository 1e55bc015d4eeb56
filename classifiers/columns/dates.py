"""Dates as days since 1970. pandas parses them, once their shape and the order of day and month are known."""

import re

import numpy as np
import pandas as pd

from neuro.errors import InputError
from neuro.support.tables.table import Table

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th|\.)?", r"[12]\d{3}"
_WEEKDAY, _MM = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}", r"(?:0[1-9]|1[0-2])"
_TIME = r"((?:T|,? +)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?)?"
# pandas alone would also take "May", "1st" and "3-4" for dates.
_CLEAR = re.compile(
    rf"(?:{_WEEKDAY},? )?(?:{_YEAR}([-/.])\d\d?\1\d\d?|{_YEAR}-{_MM}|{_MM}/{_YEAR}|{_MONTH}[- ](?:{_DAY},? )?{_YEAR}"
    rf"|{_DAY}[- /]{_MONTH},?[- /](?:{_YEAR}|\d\d)){_TIME}",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(
    rf"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)(\d\d?)([-/.])(\d\d?)\2({_YEAR}|\d\d){_TIME}", re.IGNORECASE
)


def is_date(text: str) -> bool:
    if match := _YEAR_LAST.fullmatch(text):
        low, high = sorted((int(match[1]), int(match[3])))
        return 1 <= low <= 12 and high <= 31
    return bool(_CLEAR.fullmatch(text))


def parse_dates(table: Table, name: str, order: str | None) -> tuple[np.ndarray, str | None]:
    """Days, NaN where a cell is no date, and "day-first" or "month-first". `order` settles what the cells do not."""
    codes, texts = pd.factorize(table.cells[name].to_numpy())
    matches = [_YEAR_LAST.fullmatch(text) if is_date(text) else None for text in texts]
    first, second = (np.array([int(match[part]) if match else 0 for match in matches]) for part in (1, 3))
    if (first > 12).any() and (second > 12).any():
        raise InputError(
            f"{table.describe(name, (second > 12)[codes])}, with the month first, and other rows have the day first, "
            f"like {texts[np.argmax(first > 12)]!r}; write them all alike"
        )
    if max(first.max(), second.max()) > 12:
        order = "day-first" if first.max() > 12 else "month-first"
    elif order is None and (first != second).any():
        if any(match and match[2] != "." for match in matches):
            raise InputError(
                f"{table.describe(name, (first != second)[codes])}, in which either number could be the day; "
                "say which comes first with --dates day-first or --dates month-first"
            )
        order = "day-first"  # as wherever dates are written with dots
    clear = [
        _year_first(match, order) if match else text if _CLEAR.fullmatch(text) else None
        for text, match in zip(texts, matches, strict=True)
    ]
    moments = pd.to_datetime(pd.Series(clear, dtype=object), format="mixed", errors="coerce", utc=True)
    seconds = moments.dt.tz_localize(None).to_numpy("datetime64[ms]") - np.datetime64(0, "ms")
    return (seconds / np.timedelta64(1, "D"))[codes], order


def _year_first(match: re.Match[str], order: str | None) -> str:
    first, _, second, year, time = match.groups("")
    day, month = (first, second) if order == "day-first" else (second, first)
    century = "" if len(year) == 4 else "19" if year >= "69" else "20"  # as in strptime
    return f"{century}{year}-{month:0>2}-{day:0>2}{time}"
