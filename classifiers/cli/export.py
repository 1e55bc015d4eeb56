"""`neuro-classify export`."""

from pathlib import Path
from typing import Annotated

import typer

from neuro.io.options import OverwriteOption


def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A NEAT or GAP-ELM model that fit saved.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Like model.h for C, or model.py for Python.")],
    overwrite: OverwriteOption = False,
) -> None:
    """Write a model, with the preparation of its columns, as C or Python that needs no library."""
    from classifiers.table import TableModel
    from neuro.io.console import command, say
    from neuro.io.outputs import check_output

    with command():
        check_output(out, overwrite, model)
        TableModel.load(model).export(out, overwrite=overwrite)
    say(f"Wrote {out}. Its opening comment says how to call it.")
