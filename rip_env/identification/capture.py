"""Text that was copied from a serial monitor, as the lines of a table. Every line keeps its number."""

import re
from collections import Counter
from collections.abc import Sequence

from neuro.tables.table import fold_name

_STAMP = re.compile(r"(?m)^(?:\d\d:\d\d:\d\d[.:]\d+ -?> ?|\[(?:[\d-]+ )?\d\d:\d\d:\d\d(?:[.:]\d+)?\] ?)")
_PAIR = re.compile(r"([^\W\d][\w ()%/²]*?) ?[:=]\s*([-+]?(?:\d+\.?\d*(?:[eE][-+]?\d+)?|nan))(?:[,;|\s]+|$)")
_CUT_NUMBER, _TAIL = re.compile(r"(?:[\s,;|][-+]\.?|\d[eE][-+]?)\s*$"), 8  # in so many characters at a line's end
_WORD = re.compile(r"[^\W\d_]{2}")
_SAMPLE, _MOST_STRAY = 200, 0.05  # lines; and the share of them that may be left out


def tidied(text: str, names: Sequence[str], header_row: int | None, left_out: list[int]) -> str:
    """Less the monitor's time stamps, and lines of status or cut short, whose numbers are added to `left_out`."""
    lines = _STAMP.sub("", text).split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    sample = [lines[number] for number in filled[:: len(filled) // _SAMPLE + 1]]
    keys, count = max(Counter(map(_keys, sample)).items(), key=lambda item: item[1], default=((), 0))
    if len(keys) > 2 and 2 * count > len(sample):  # as for the Arduino IDE's plotter; the first gives way to the names
        kept = [number for number in filled if _keys(lines[number]) == keys]
        rows = {number: ",".join(value for _, value in _PAIR.findall(lines[number])) for number in kept}
        left_out += [number + 1 for number in filled if number not in rows]
        rows[max(kept[0] - 1, 0)] = ",".join(keys)
        return "\n".join(rows.get(number, "") for number in range(len(lines)))
    shapes = Counter((mark, len(line.split(mark))) for line in sample for mark in "\t;|," if line.count(mark) > 1)
    spaced = Counter((None, len(line.split())) for line in sample if len(line.split()) > 2)
    if not (shapes or spaced):
        return "\n".join(lines)
    (mark, count), _ = (shapes if shapes.total() >= len(sample) / 2 else spaced or shapes).most_common(1)[0]
    wanted = [fold_name(name) for name in names]
    whole = (
        {n for n in filled if lines[n].count(mark) == count - 1}
        if mark
        else {n for n in filled if len(lines[n].split()) == count}
    )
    header = next((n for n in filled[:_SAMPLE] if n in whole and _has_names(lines[n], mark, wanted)), -1)
    header = header if header_row is None else -1
    below = [n for n in filled if n > max(header, (header_row or 0) - 1)]
    stray = [n for n in below if n not in whole or _CUT_NUMBER.search(lines[n][-_TAIL:])]
    if header < 0:  # a line with words may be a header that has other names
        stray = [n for n in stray if not _WORD.search(lines[n])]
    if len(stray) <= _MOST_STRAY * len(below):
        for number in [*(n for n in filled if n < header), *stray]:
            left_out += [number + 1] if lines[number].strip(f"{mark or ''} ") else []
            lines[number] = ""
    return "\n".join(lines)


def _keys(line: str) -> tuple[str, ...]:
    """Those of a line like time:10,volts:1.65, or none."""
    line = line.strip()
    return () if len(line) > 1000 or _PAIR.sub("", line) else tuple(key for key, _ in _PAIR.findall(line))


def _has_names(line: str, mark: str | None, wanted: Sequence[str]) -> bool:
    cells = [fold_name(cell.strip('"# ')) for cell in line.split(mark)]
    return all(any(cell.startswith(name) for cell in cells) for name in wanted)
