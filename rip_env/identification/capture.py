"""Text that was copied from a serial monitor, as the lines of a table. Every line keeps its number."""

import re
from collections import Counter
from collections.abc import Sequence

from neuro.tables.table import fold_name

_STAMP = re.compile(r"(?m)^(?:\d\d:\d\d:\d\d[.:]\d+ -?> ?|\[(?:[\d-]+ )?\d\d:\d\d:\d\d(?:[.:]\d+)?\] ?)")
_PAIR = re.compile(r"([^\W\d][\w ()%/²]*?) ?[:=]\s*([-+]?(?:\d+\.?\d*(?:[eE][-+]?\d+)?|nan))(?:[,;|\s]+|$)")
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
    marks = Counter((mark, line.count(mark)) for line in sample for mark in "\t;|," if line.count(mark) > 1)
    if not marks or header_row is not None:
        return "\n".join(lines)
    (mark, count), _ = marks.most_common(1)[0]
    wanted = [fold_name(name) for name in names]
    headers = [n for n in filled[:_SAMPLE] if lines[n].count(mark) == count and _has_names(lines[n], mark, wanted)]
    below = [n for n in filled if n > headers[0]] if headers else []
    stray = [n for n in below if lines[n].count(mark) != count]
    if headers and len(stray) <= _MOST_STRAY * len(below):
        for number in [*filled[: filled.index(headers[0])], *stray]:
            left_out += [number + 1] if lines[number].strip(f"{mark} ") else []
            lines[number] = ""
    return "\n".join(lines)


def _keys(line: str) -> tuple[str, ...]:
    """Those of a line like time:10,volts:1.65, or none."""
    line = line.strip()
    return () if len(line) > 1000 or _PAIR.sub("", line) else tuple(key for key, _ in _PAIR.findall(line))


def _has_names(line: str, mark: str, wanted: Sequence[str]) -> bool:
    cells = [fold_name(cell.strip('"# ')) for cell in line.split(mark)]
    return all(any(cell.startswith(name) for cell in cells) for name in wanted)
