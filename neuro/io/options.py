"""The options that commands share. It imports little, which keeps --help quick."""

from pathlib import Path
from typing import Annotated

import typer

OutOption = Annotated[Path, typer.Option(metavar="DIR", help="For the results. A rerun does only what it lacks.")]
JobsOption = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=256, help="Local processes; one for each core if left out.")
]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")]


EncodingOption = Annotated[str | None, typer.Option(metavar="NAME", help="Like cp1252 or utf-16, if not UTF-8.")]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="If left out, the first with a table.")]
HeaderRowOption = Annotated[
    int | None, typer.Option(metavar="N", min=0, help="The row of column names, or 0 for none; found if left out.")
]
DecimalOption = Annotated[str | None, typer.Option(metavar=".|,", help="The decimal mark in cells like 1,234.")]


OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace files that were edited, or that cannot be made again.")
]
