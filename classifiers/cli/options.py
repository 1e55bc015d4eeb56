"""Options that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


class Method(StrEnum):
    NEAT = "neat"
    BAIS = "bais"
    GAP_ELM = "gap-elm"

    def estimator(self, **parameters: Any) -> Any:
        import classifiers

        return getattr(classifiers, f"{self.name.replace('_', '')}Classifier")(**parameters)


class Preset(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


TableArgument = Annotated[
    Path, typer.Argument(metavar="TABLE", help="CSV, TSV, xlsx, ARFF or KEEL .dat, gzipped or not.")
]
EncodingOption = Annotated[str, typer.Option(metavar="NAME", help="The text's encoding, like cp1252 or utf-16.")]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="If left out, the first with a table.")]
HeaderRowOption = Annotated[
    int | None, typer.Option(metavar="N", min=0, help="The row of column names, or 0 for none; found if left out.")
]
DecimalOption = Annotated[str | None, typer.Option(metavar=".|,", help="The decimal mark in cells like 1,234.")]
MissingOption = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="Also stands for a missing cell, as ? and NA do. Repeatable.")
]
