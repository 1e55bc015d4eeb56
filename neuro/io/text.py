"""Users' text, kept from acting on a terminal or breaking an SVG."""

import re

_CONTROL = r"\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff"  # with those of direction


def printable(text: str, one_line: bool = False) -> str:
    """With each control character written as its escape, like \\x1b."""
    return re.sub(f"[{_CONTROL}{chr(10) * one_line}]", lambda found: ascii(found[0])[1:-1], text)
