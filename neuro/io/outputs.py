"""The one rule for replacing a user's file.

Without `overwrite`, a file is replaced only if we wrote it, nobody has edited it since, and we can make it again. A CSV
file or a picture has no place for a mark, so the digests of such files are kept in the user's cache folder. If that is
lost, the files only count as the user's.
"""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

import platformdirs

from neuro.errors import InputError
from neuro.io.files import PathLike, atomic, dump_csv

if TYPE_CHECKING:
    import pandas as pd


def is_replaceable(path: Path) -> bool:
    try:
        return not path.exists() or not path.stat().st_size or _receipt(path).exists()
    except OSError:
        return False


def check_output(path: PathLike, overwrite: bool, *inputs: PathLike) -> None:
    """Fail before the work where writing would fail after it. An input is never replaced."""
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: this is a folder or a device; give a file's name")
        if path.exists() and any(Path(other).exists() and path.samefile(other) for other in inputs):
            raise InputError(f"{path}: this is the input, and writing there would destroy it; choose another path")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        tempfile.NamedTemporaryFile(prefix=f".{path.name}", dir=folder).close()
    except OSError as error:
        raise InputError(f"{path}: cannot write there ({error.strerror}); choose another path") from None
    if not (overwrite or is_replaceable(path)):
        raise InputError(
            f"{path} exists, and holds what rip-neuro could not make again. Choose another path, or replace it with "
            "--overwrite, or overwrite=True in Python"
        )


@contextmanager
def derived(path: PathLike, overwrite: bool) -> Iterator[IO[bytes]]:
    """Write a file that can be made again, such as a picture or an export."""
    check_output(path, overwrite)
    with atomic(path) as file:
        yield file
    with suppress(OSError):
        receipt = _receipt(Path(path))
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def write_derived(path: PathLike, text: str, overwrite: bool) -> None:
    with derived(path, overwrite) as file:
        file.write(text.encode(errors="backslashreplace"))


def write_csv(path: PathLike, table: "pd.DataFrame", overwrite: bool) -> None:
    with derived(path, overwrite) as file:
        dump_csv(file, table)


def _receipt(path: Path) -> Path:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return platformdirs.user_cache_path() / "rip-neuro" / "written" / digest[:32]
