"""From a file to a table. The content tells the format, not the name."""

import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

from neuro.errors import InputError
from neuro.io.files import MEGABYTE, PathLike, read_bytes
from neuro.tables.arff import is_arff, read_arff
from neuro.tables.delimited import read_delimited
from neuro.tables.table import Table, check_size, check_unpacked

MAX_MEGABYTES = 500
_GZIP, _ZIP, _XLS = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MAT = b"\0\1IM", b"\1\0MI", b"\0\2IM", b"\2\0MI"  # the version and the byte order; the words before them vary
_BINARY = re.compile(rb"\A%PDF|\A(?!\xff\xfe|\xfe\xff)(?s:.){0,4096}?(?:[\1-\10\16-\31]|\0{4})")


def read_table(
    path: PathLike,
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    header_row: int | None = None,
    max_rows: int | None = None,
    tidy: Callable[[str], str] = str,
    wanted: Sequence[str] = (),
) -> Table:
    """Read CSV, TSV, xlsx, Parquet, ARFF, KEEL or MATLAB, gzipped or not.

    `header_row` is the row of column names: found if None, and 0 if there is none. Messages name the options as
    `--encoding`, `--sheet` and `--header-row`, so a command that calls this should offer all three. `max_rows` is a
    caller's own limit, which refuses a text file before it is parsed. `tidy` may rewrite the lines of a text.
    The `wanted` columns choose among a workbook's sheets.
    """
    source, data = str(path), read_bytes(path, MAX_MEGABYTES)
    if data.startswith(_GZIP):
        data = _gunzip(source, data)
    if data.startswith(_XLS):
        raise InputError(f"{source}: an old .xls workbook, or one with a password; save it as plain .xlsx or CSV")
    if data.startswith(_ZIP):
        from neuro.tables.workbook import read_workbook

        return read_workbook(source, data, sheet, header_row, wanted)
    if sheet is not None:
        raise InputError(f"{source}: not a workbook, so it has no sheets; leave out --sheet")
    if data.startswith(b"PAR1") and b"\0" in data:
        from neuro.tables.parquet import read_parquet

        return read_parquet(source, data, MAX_MEGABYTES)
    # Version 4 has no signature, and begins with a small 32-bit number. Text from `save -ascii` has no NUL.
    if data[124:128] in _MAT or (".mat" in Path(path).suffixes and b"\0\0" in data[:4]):
        from neuro.tables.matlab import read_matlab

        return read_matlab(source, data, max_rows, MAX_MEGABYTES)
    text = _decode(source, data, encoding)
    del data
    rows = text.count("\n") - 1
    if max_rows is not None and rows > max_rows:
        raise InputError(f"{source}: longer than the limit of {max_rows:,} rows; use a part of it")
    check_size(source, rows, 1)
    return read_arff(source, text) if is_arff(text) else read_delimited(source, tidy(text), header_row)


def _gunzip(source: str, data: bytes) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_MEGABYTES * MEGABYTE + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{source}: the gzip file is cut short or damaged ({error}); use an intact copy") from None
    check_unpacked(source, len(data), MAX_MEGABYTES)
    return data


def _decode(source: str, data: bytes, encoding: str) -> str:
    cure = "save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
    if _BINARY.match(data):
        cure = "it is a binary file of no format that can be read, so save the table as CSV, xlsx or Parquet"
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except LookupError:
        raise InputError(f"--encoding {encoding!r:.60} is unknown; give one like utf-8, cp1252 or utf-16") from None
    except UnicodeError as error:
        row = len((data[: getattr(error, "start", 0)] + b".").splitlines())
        raise InputError(f"{source}: row {row} is not {encoding.upper()} text; {cure}") from None
    if "\0" in text:
        row = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{source}: row {row} holds a NUL character; {cure}")
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
