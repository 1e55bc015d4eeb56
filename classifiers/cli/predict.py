"""`neuro-classify predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from classifiers.cli.options import MissingOption, TableArgument
from neuro.support.tables.options import DecimalOption, EncodingOption, HeaderRowOption, SheetOption


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that fit saved.")],
    table: TableArgument,
    probabilities: Annotated[bool, typer.Option("--probabilities", help="Add a column for each class.")] = False,
    encoding: EncodingOption = "utf-8",
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    decimal: DecimalOption = None,
    missing: MissingOption = None,
) -> None:
    """Write a prediction for each row of a table, as CSV on standard output."""
    from classifiers.table import Reading, TableModel
    from neuro.support.console import command, say
    from neuro.support.files import as_text, dump_csv

    with command():
        reading = Reading(encoding, sheet, header_row, decimal, missing or ())
        result = TableModel.load(model).predict(table, reading, probabilities=probabilities, on_note=say)
        if risky := [label for label in result["prediction"].unique() if as_text(label) != label]:
            say(f"Labels like {risky[0]!r:.60} get a leading apostrophe, or a spreadsheet would run them as formulas.")
        dump_csv(sys.stdout.buffer, result)
        sys.stdout.flush()
