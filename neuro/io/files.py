"""Bounded reads and atomic writes."""

import glob
import os
import re
import secrets
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from neuro.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]
MEGABYTE = 2**20
_PARTIAL = ".partial"
# A signed number, or signs alone, is data to a spreadsheet.
_FORMULA = re.compile(r"(?![+-][\d.,]+(?:[eE][+-]?\d+)?\Z|[=+\-@/]+\Z)[=+\-@\t\r]")


def read_bytes(path: PathLike, megabytes: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(megabytes * MEGABYTE + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}); check the path") from None
    if len(data) > megabytes * MEGABYTE:
        raise InputError(f"{path}: larger than the limit of {megabytes} MB; is it the right file?")
    return data


def read_toml(path: PathLike) -> dict[str, Any]:
    """A TOML file of up to 1 MB, its keys in lower case with underscores."""
    try:
        table = tomllib.loads(read_bytes(path, 1).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path}: not valid TOML: {error}. Write each line as key = value: numbers like 0.5 with no "
            'unit, text in "straight quotes", remarks after #'
        ) from None
    return _fold_keys(table, path)


def _fold_keys(table: dict[str, Any], path: PathLike) -> dict[str, Any]:
    folded = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_").replace(" ", "_")
        if name in folded:
            raise InputError(f"{path}: the key '{name}' is given twice, in two spellings; keep one")
        folded[name] = _fold_keys(value, path) if isinstance(value, dict) else value
    return folded


@contextmanager
def atomic(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file that replaces `path` only once it is whole and on the disk. Its mode and its links are kept."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}{_PARTIAL}")  # two may write at once
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.is_file() and target.stat().st_nlink > 1:  # a rename would part it from its other names
            shutil.copyfile(partial, target)
        else:
            partial.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot write there ({error.strerror or error}); choose another path") from None
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def locked_folder(path: PathLike) -> Iterator[Path]:
    """The folder, made if need be, and kept from other runs."""
    folder = Path(path)
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another run is writing there; wait for it, or choose another --out") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot write there ({error.strerror}); choose another --out") from None
    try:
        yield folder
    finally:
        lock.release()


def remove_partial(path: Path) -> None:
    """What a killed `atomic` left of this file. The caller holds its folder's lock."""
    path = Path(os.path.realpath(path))
    for partial in path.parent.glob(f".{glob.escape(path.name)}*{_PARTIAL}"):
        partial.unlink(missing_ok=True)


def as_text(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def dump_csv(file: IO[bytes], table: "pd.DataFrame") -> None:
    """As UTF-8, with no cell or column name that a spreadsheet would run."""
    safe = table.apply(lambda column: column.map(as_text) if column.dtype.kind == "O" else column)
    safe.rename(columns=as_text).to_csv(file, index=False, lineterminator="\n", mode="wb")
