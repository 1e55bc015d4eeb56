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
