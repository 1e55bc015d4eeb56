"""Versioned files without pickle: JSON, or a NumPy archive of JSON with arrays."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np
from pydantic_core import to_json

from neuro.errors import InputError
from neuro.io.config import to_dict
from neuro.io.files import MEGABYTE, PathLike, atomic, read_bytes


@dataclass(frozen=True)
class Format:
    """A kind of file. Each starts with its `format` and `version`, and an older one is migrated as it is read."""

    name: str
    megabytes: int  # larger files are refused
    migrations: tuple[Callable[[dict[str, Any]], dict[str, Any]], ...] = ()  # from version 1 to 2, from 2 to 3, …

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def save_json(self, path: PathLike, body: Mapping[str, Any]) -> None:
        with atomic(path) as file:
            file.write(to_json(self.stamp(body), indent=1, inf_nan_mode="null") + b"\n")

    def load_json(self, path: PathLike) -> dict[str, Any]:
        data = read_bytes(path, self.megabytes)
        try:
            document = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise self.damaged(path, error) from None
        return self._unstamp(document, path)

    def save_archive(self, path: PathLike, body: Mapping[str, Any]) -> None:
        """Save nested JSON values, any of which may be an array or a dataclass."""
        arrays: list[np.ndarray] = []

        def refer(array: Any) -> dict[str, Any]:
            if is_dataclass(array):
                return to_dict(array)
            if not isinstance(array, np.ndarray) or array.dtype.hasobject:  # NumPy would pickle it
                raise TypeError(f"{array!r:.60} is neither a JSON value nor an array of numbers")
            arrays.append(array)
            return {"$array": f"arr_{len(arrays) - 1}"}

        document = np.frombuffer(json.dumps(self.stamp(body), default=refer).encode(), np.uint8)
        with atomic(path) as file:
            np.savez(file, *arrays, document=document)

    def load_archive(self, path: PathLike) -> dict[str, Any]:
        data = read_bytes(path, self.megabytes)
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > self.megabytes * MEGABYTE:
                    raise ValueError(f"it unpacks to over {self.megabytes} MB")

                def array(name: str) -> np.ndarray:
                    return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

                document = json.loads(
                    array("document").tobytes(),
                    object_hook=lambda table: array(table["$array"]) if "$array" in table else table,
                )
        except (ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise self.damaged(path, error) from None
        return self._unstamp(document, path)

    def damaged(self, path: PathLike, reason: object) -> InputError:
        return InputError(
            f"{path}: not a whole {self.name} file: it is cut short, damaged or of another kind ({reason}). "
            "Use an intact copy, or make it again"
        )

    def stamp(self, body: Mapping[str, Any]) -> dict[str, Any]:
        return {"format": f"rip-neuro {self.name}", "version": self.version, **body}

    def _unstamp(self, document: object, path: PathLike) -> dict[str, Any]:
        found = document.get("format") if isinstance(document, dict) else None
        if not isinstance(document, dict) or found != f"rip-neuro {self.name}":
            what = f"its format is {found!r:.60}" if found else "it has no 'format' key"
            raise InputError(f"{path}: not a rip-neuro {self.name} file ({what}); give a {self.name} file")
        version = document.get("version")
        if type(version) is not int or version < 1:
            raise self.damaged(path, f"its version is {version!r:.60}")
        if version > self.version:
            raise InputError(
                f"{path}: format version {version} is newer than this release reads ({self.version}); upgrade rip-neuro"
            )
        body = {key: value for key, value in document.items() if key not in ("format", "version")}
        try:
            for migrate in self.migrations[version - 1 :]:
                body = migrate(body)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self.damaged(path, error) from None
        return body
