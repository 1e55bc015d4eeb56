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
MissingOption = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="Also stands for a missing cell, as ? and NA do. Repeatable.")
]
TargetOption = Annotated[
    str | None, typer.Option(metavar="COL", help="The column of classes; if left out, the last, or KEEL's output.")
]
DropOption = Annotated[list[str] | None, typer.Option(metavar="COL,...", help="Leave these columns out.")]
CategoricalOption = Annotated[list[str] | None, typer.Option(metavar="COL,...", help="Take these as categories.")]
NumericOption = Annotated[list[str] | None, typer.Option(metavar="COL,...", help="Take these as numbers.")]
SkipUnlabelledOption = Annotated[bool, typer.Option("--skip-unlabelled", help="Leave out rows with no label.")]
DatesOption = Annotated[
    str | None, typer.Option(metavar="day-first|month-first", help="The order in dates like 01/02/2024.")
]
NotMissingOption = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="Is a real value, though it is spelled like NA.")
]
