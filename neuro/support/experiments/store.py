"""A folder of results, a file for each job."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from neuro.errors import InputError
from neuro.support.formats import Format

RESULT = Format("result", megabytes=16)
Result = dict[str, Any]
_DIGITS = 24  # of the hash


@dataclass(frozen=True, eq=False)
class Job:
    title: str  # for messages
    settings: Mapping[str, Any]  # all that the result depends on, as JSON values
    work: Callable[[], Result]  # it is sent to another process


def holds_jobs(folder: Path) -> bool:
    """Whether a run has saved results there. A user may have a `jobs` folder of their own."""
    return any((folder / "jobs").glob("[0-9a-f]" * _DIGITS + ".json"))


class Store:
    """A file is named by a hash of its job's settings, so results of other settings are neither used nor lost."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._release = folder / "jobs", version("rip-neuro")

    def get(self, job: Job) -> Result | None:
        """None if it is missing or damaged, so that the job is run again."""
        with suppress(InputError):
            result = RESULT.load_json(self._path(job)).get("result")
            return result if isinstance(result, dict) else None
        return None

    def put(self, job: Job, result: Result) -> None:
        RESULT.save_json(self._path(job), {"release": self._release, "settings": job.settings, "result": result})

    def _path(self, job: Job) -> Path:
        key = json.dumps([self._release, job.settings], sort_keys=True)
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:_DIGITS]}.json"
