"""`neuro-classify predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from classifiers.cli.options import DatesOption, LatestYearOption, MissingOption, TableArgument, TimesOption
from neuro.io.options import DecimalOption, EncodingOption, HeaderRowOption, SheetOption


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that fit saved.")],
    table: TableArgument,
    probabilities: Annotated[bool, typer.Option("--probabilities", help="Add a column for each class.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the columns that moved each answer most, and by how much.")
    ] = False,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COL,...", help="Copy these columns, such as a key, to the output.")
    ] = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    decimal: DecimalOption = None,
    dates: DatesOption = None,
    latest_year: LatestYearOption = None,
    times: TimesOption = None,
    missing: MissingOption = None,
) -> None:
    """Write a prediction for each row of a table, as CSV on standard output."""
    from classifiers.table import Reading, TableModel
    from neuro.io.console import command, say
    from neuro.io.files import as_text, dump_csv
    from neuro.io.text import printable

    with command():
        reading = Reading(encoding, sheet, header_row, decimal, missing or (), (), dates, latest_year, times)
        result = TableModel.load(model).predict(
            table, reading, probabilities=probabilities, explain=explain, keep=keep or (), on_note=say
        )
        if risky := [
            text
            for name in result
            if result[name].dtype.kind == "O"
            for text in result[name].unique()
            if as_text(text) != text
        ]:
            say(f"Cells like {risky[0]!r:.60} get a leading apostrophe, or a spreadsheet would run them as formulas.")
        for name in result.select_dtypes(exclude=["number", "bool"]):
            result[name] = result[name].map(
                {text: printable(text) if isinstance(text, str) else text for text in result[name].unique()}
            )
        dump_csv(sys.stdout.buffer, result.rename(columns=printable))
        sys.stdout.flush()
