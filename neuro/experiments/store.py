"""A folder of results, a file for each job."""

import functools
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from neuro.errors import InputError
from neuro.io.formats import Format

RESULT = Format("result", megabytes=16)
ARRAYS = Format("result arrays", megabytes=2048)
Result = dict[str, Any]  # JSON values and arrays
_DIGITS = 24  # of the hash


@dataclass(frozen=True, eq=False)
class Job:
    title: str  # for messages
    settings: Mapping[str, Any]  # all that the result depends on, as JSON values
    work: Callable[[], Result]  # it is sent to another process
    check: Callable[[Result], object] = bool  # of a saved result; if false or a ValueError, the job is run again


@functools.cache
def source_digest(package: str) -> str:
    """Of a package and of this one, for a job's settings. The release's number does not change with an edit."""
    digest = hashlib.sha256()
    for name in (package, "neuro"):
        for folder in getattr(find_spec(name), "submodule_search_locations", ()):
            for file in sorted(Path(folder).rglob("[!.]*.py")):  # not an editor's lock file
                digest.update(file.read_bytes())
    return digest.hexdigest()[:_DIGITS]


def holds_jobs(folder: Path) -> bool:
    """Whether a run has saved results there. A user may have a `jobs` folder of their own."""
    return any(_job_files(folder))


def saved_settings(folder: Path) -> Iterator[Mapping[str, Any]]:
    """Those of each job that can be read there."""
    for file in _job_files(folder):
        with suppress(InputError):
            if isinstance(settings := RESULT.load_json(file).get("settings"), dict):
                yield settings


def _job_files(folder: Path) -> Iterator[Path]:
    return (folder / "jobs").glob("[0-9a-f]" * _DIGITS + ".json")


class Store:
    """A file is named by a hash of its job's settings, so results of other settings are neither used nor lost."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._release = folder / "jobs", version("rip-neuro")

    def get(self, job: Job) -> Result | None:
        """None if it is missing or damaged, so that the job is run again."""
        path = self._path(job)
        with suppress(InputError, ValueError):
            saved = RESULT.load_json(path)
            if isinstance(result := saved.get("result"), dict):
                result |= ARRAYS.load_archive(path.with_suffix(".npz")) if saved.get("arrays") else {}
                return result if job.check(result) else None
        return None

    def put(self, job: Job, result: Result) -> None:
        path, arrays = self._path(job), {key: value for key, value in result.items() if isinstance(value, np.ndarray)}
        if arrays:  # first, since the other file marks the job as done
            ARRAYS.save_archive(path.with_suffix(".npz"), arrays)
        rest = {key: value for key, value in result.items() if key not in arrays}
        RESULT.save_json(
            path, {"release": self._release, "settings": job.settings, "result": rest, "arrays": [*arrays]}
        )

    def _path(self, job: Job) -> Path:
        key = json.dumps([self._release, job.settings], sort_keys=True)
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:_DIGITS]}.json"
