"""A run's output folder."""

import dataclasses
import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from neuro.errors import InputError
from neuro.io.config import to_dict
from neuro.io.files import PathLike, locked_folder, remove_partial
from rip_env.controllers.neural import CHAMPIONS_FILE, CONTROLLER_FILE, Controller

CHECKPOINT_FILE = "checkpoint.npz"
HISTORY_FILE = "history.csv"
SUMMARY_FILE = "summary.json"
PLOT_FILES = ("trajectories.png", "learning.png", "network.png")
RUN_FILES = (CHECKPOINT_FILE, CONTROLLER_FILE, CHAMPIONS_FILE, HISTORY_FILE, SUMMARY_FILE, *PLOT_FILES)


def holds_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in RUN_FILES)


def default_folder(latest: bool) -> Path:
    """Of run, run-2, run-3 …, the first that is free or, with `latest`, the last that is used."""
    names = (Path("run" if number == 1 else f"run-{number}") for number in itertools.count(1))
    used = Path("run")
    while holds_run(folder := next(names)):
        used = folder
    return used if latest else folder


def check_unedited(folder: Path, blank: Controller) -> None:
    """A resumed run replaces its controller, which must be the last champion on the run's own rig and inputs."""
    if not (file := folder / CONTROLLER_FILE).exists():
        return
    try:
        saved = Controller.load(file, generation=sys.maxsize)
        is_unedited = to_dict(dataclasses.replace(saved, network=blank.network)) == to_dict(blank)
    except InputError:
        is_unedited = False
    if not is_unedited:
        raise InputError(f"{file} is not as this run wrote it, and resuming would replace it; move or rename it first")


@contextmanager
def claim(path: PathLike, resume: bool, overwrite: bool, save: Callable[[], None]) -> Iterator[Path]:
    """The folder, kept from other runs. With `overwrite`, the old run goes once `save` has written a checkpoint."""
    with locked_folder(path) as folder:
        if holds_run(folder) and not (resume or overwrite):
            raise InputError(
                f"{folder} already holds a run. Continue it with --resume, replace it with --overwrite, "
                "or choose another --out"
            )
        save()
        for name in RUN_FILES:
            remove_partial(folder / name)
            if overwrite and name != CHECKPOINT_FILE:
                (folder / name).unlink(missing_ok=True)
        yield folder
