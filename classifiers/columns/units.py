"""Numbers that are written with a unit or a currency."""

import re

_CODES = "USD EUR GBP JPY CNY RMB CHF CAD AUD NZD INR BRL MXN SEK NOK DKK PLN CZK HUF RUB TRY ZAR KRW SGD HKD AED ILS"
# Other words before a number, as in A11 or Room 12, make a name.
_CURRENCY = rf"[A-Z]{{0,2}}[$¢-¥₠-₿]|{_CODES.replace(' ', '|')}|Rs\.?|kr\.?|Fr\.|Rp"
_QUANTITY = re.compile(
    rf"(?P<sign>[+\-−]?)\s?(?P<before>{_CURRENCY})?\s?"
    # An atomic group, because Python 3.11.2 mismatches a possessive repeat of a group.
    r"(?P<number>(?>[+\-−]?[.,]?\d++(?:[.,'’\s]\d++)*(?:[eE][+-]?\d++)?))"
    r"\s?(?P<after>(?:[^\W\d_]|[%‰°℃℉$¢-¥₠-₿/\"'])(?:[^\d,;()]{0,20}|[^\d\s]{0,8}(?<=[ms])[23]))?"
)
_MULTIPLE = re.compile(r"(?<=\d)\s?([kKMB]|bn|mn|Mio\.?)(?![^\W_])")
_POWERS = {"K": 3, "M": 6, "B": 9}
POINT_CURRENCIES = ("$", "£", "US$", "USD", "GBP")  # $3,774 is in the thousands, unless its table shows otherwise


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def multiplied(text: str) -> str:
    """$1.6M as $1.6e6."""
    return _MULTIPLE.sub(lambda match: f"e{_POWERS[match[1][0].upper()]}", text)


def split_unit(text: str) -> tuple[str, str] | None:
    """The number and its unit, which is "" for a bare number. None if the text is neither."""
    owed = text.startswith("(") and text.endswith(")")  # an accountant's minus sign
    match = _QUANTITY.fullmatch(text[1:-1] if owed else text)
    if not match:
        return None
    unit = " ".join(filter(None, (match["before"], match["after"]))).removesuffix(".")
    if len(unit) > 3 or unit in ("hrs", "lbs", "yrs", "Kg", "KG"):  # in shorter ones, ms is not m and mW is not MW
        unit = re.sub(r"(?<=ch)es$|s$", "", unit.lower()) if unit.isalpha() else unit
    return "-" * owed + match["sign"] + match["number"], unit
