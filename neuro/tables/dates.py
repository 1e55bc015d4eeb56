"""Dates as days since 1970, and times as seconds. pandas parses a date, once its shape and its order are known."""

import re
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from neuro.errors import InputError
from neuro.tables.table import Table

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th|\.)?", r"[12]\d{3}"
_WEEKDAY, _MM = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}", r"(?:0[1-9]|1[0-2])"
_ZONE = r"(?-i:[A-Z]{1,4}T|UTC|MSK|[A-Z][a-z]+(?:/[A-Za-z_-]+)+)"  # like EST or Europe/Berlin
_REMARK = r" ?(?:\[[\w/+-]+\]|\([A-Za-z ]+\))"  # Java and JavaScript add the zone's name to its offset
_TIME = (
    r"((?:T|,? +)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?"
    rf"(?: ?(?:Z|UTC|GMT|{_ZONE}))?(?: ?[+-]\d\d?(?::?\d\d)?(?:{_REMARK}| {_ZONE})?)?)?"
)
# Hours ahead of UTC. Any other zone's times are taken as they are written, as those with no zone are.
_OFFSETS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
# pandas alone would also take "May", "1st" and "3-4" for dates.
_CLEAR = re.compile(
    rf"(?:{_WEEKDAY},? )?(?:{_YEAR}([-/.])\d\d?\1\d\d?|{_YEAR}-{_MM}|{_MM}/{_YEAR}|{_MONTH}[- ](?:{_DAY},? )?{_YEAR}"
    rf"|{_DAY}[- /]{_MONTH},?[- /](?:{_YEAR}|\d\d)){_TIME}",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(
    rf"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)(\d\d?)([-/.])(\d\d?)\2({_YEAR}|\d\d){_TIME}", re.IGNORECASE
)
_SHORT_YEAR = re.compile(rf"(?<=[a-z.,][- /])\d\d(?={_TIME}$)", re.IGNORECASE)
_CLOCK = re.compile(r"(-?)(\d{1,4}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?(?: ?([AP])M)?", re.IGNORECASE)


def is_time(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text))


class Times(NamedTuple):
    seconds: np.ndarray
    is_short: np.ndarray  # like 11:21, which may be hours and minutes, or minutes and seconds


def parse_times(table: Table, name: str, first_part: str) -> Times:
    """Times of day and durations. `first_part` is "hours" or "minutes", in 11:21. In 11:21.5 it is minutes."""
    codes, texts = pd.factorize(table.cells[name].to_numpy())
    seconds, short = np.full(len(texts), np.nan), np.zeros(len(texts), bool)
    for place, text in enumerate(texts):
        if match := _CLOCK.fullmatch(text):
            sign, first, second, third, fraction, half = match.groups("")
            short[place] = not (third or fraction or half)
            whole = 60 * (int(first) % 12 + 12 * (half.upper() == "P") if half else int(first)) + int(second)
            if third or (first_part == "hours" if short[place] else not fraction):
                whole = 60 * whole + int(third or 0)
            seconds[place] = float(f"{sign}{whole}.{fraction[1:]}")
    return Times(seconds[codes], short[codes])


def is_date(text: str) -> bool:
    if match := _YEAR_LAST.fullmatch(text):
        low, high = sorted((int(match[1]), int(match[3])))
        return 1 <= low <= 12 and high <= 31
    return bool(_CLEAR.fullmatch(text))


def parse_dates(table: Table, name: str, order: str | None, latest_year: int | None) -> tuple[np.ndarray, str | None]:
    """Days, NaN where a cell is no date, and "day-first" or "month-first". The options settle what the cells do not."""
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

    def in_full(year: str, place: int) -> str:
        latest = latest_year or date.today().year + 1
        if len(year) == 2 and not latest_year and latest % 100 < int(year) < 69:  # strptime takes these for the future
            raise InputError(
                f"{table.describe(name, codes == place)}, whose year could be 19{year} or 20{year}; say which is the "
                f"latest that there can be, as in --latest-year {latest - 1}"
            )
        return year if len(year) == 4 else str(latest - (latest - int(year)) % 100)

    def plain(place: int, text: str) -> str | None:
        if match := matches[place]:
            day, month = match.group(1, 3) if order == "day-first" else match.group(3, 1)
            text = f"{in_full(match[4], place)}-{month:0>2}-{day:0>2}{match[5] or ''}"
        elif not _CLEAR.fullmatch(text):
            return None
        elif not text[:4].isdigit() and (short := _SHORT_YEAR.search(text)):
            text = text[: short.start()] + in_full(short[0], place) + text[short.end() :]
        return _with_offset(text)

    clear = pd.Series([plain(place, text) for place, text in enumerate(texts)], dtype=object)
    moments = pd.to_datetime(clear, format="mixed", errors="coerce", utc=True)
    elapsed = moments.dt.tz_localize(None).to_numpy("datetime64[us]") - np.datetime64(0, "us")
    return (elapsed / np.timedelta64(1, "D"))[codes], order


def _with_offset(text: str) -> str:
    """In place of its zone's name. pandas knows few names, and would take GMT+2 for two hours behind."""
    text = re.sub(rf"([+-]\d\d:?\d\d)(?:{_REMARK}| {_ZONE})$", r"\1", text)
    text = re.sub(rf"(?i)(?:GMT|UTC|(?<= ){_ZONE}) ?(?=[+-]\d+(?::\d\d)?$)", "", text)
    if ":" in text and (zone := re.search(rf"(?:(?<=\d)|(?<=[AP]M)| )({_ZONE})$", text)):
        return f"{text[: zone.start()]} {_OFFSETS.get(zone[1], 0):+03}:00"
    return text
