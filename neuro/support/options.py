"""The option of every command that writes. It imports little, which keeps `--help` quick."""

from typing import Annotated

import typer

OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace files that were edited, or that cannot be made again.")
]
