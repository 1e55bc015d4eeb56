"""The options of commands that run jobs. It imports little, which keeps `--help` quick."""

from pathlib import Path
from typing import Annotated

import typer

OutOption = Annotated[Path, typer.Option(metavar="DIR", help="For the results. A rerun does only what it lacks.")]
JobsOption = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=256, help="Local processes; one for each core if left out.")
]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")]
