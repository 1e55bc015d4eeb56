"""The options of every command that reads a table. It imports little, which keeps `--help` quick."""

from typing import Annotated

import typer

EncodingOption = Annotated[str | None, typer.Option(metavar="NAME", help="Like cp1252 or utf-16, if not UTF-8.")]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="If left out, the first with a table.")]
HeaderRowOption = Annotated[
    int | None, typer.Option(metavar="N", min=0, help="The row of column names, or 0 for none; found if left out.")
]
DecimalOption = Annotated[str | None, typer.Option(metavar=".|,", help="The decimal mark in cells like 1,234.")]
