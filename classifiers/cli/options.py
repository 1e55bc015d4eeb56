"""Options that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


class MethodName(StrEnum):
    NEAT = "neat"
    BAIS = "bais"
    GAP_ELM = "gap-elm"

    def estimator(self, **parameters: Any) -> Any:
        import classifiers

        return getattr(classifiers, f"{self.name.replace('_', '')}Classifier")(**parameters)


class Preset(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


class MetricName(StrEnum):
    ACCURACY = "accuracy"
    BALANCED_ACCURACY = "balanced-accuracy"
    F1 = "f1"
    ROC_AUC = "roc-auc"
    LOG_LOSS = "log-loss"


def check_one_split(**given: object) -> None:
    from neuro.errors import InputError

    if len(names := [f"--{name}" for name, value in given.items() if value is not None]) > 1:
        raise InputError(f"{' and '.join(names)} each say how to split the rows; give only one")


MetricOption = Annotated[
    MetricName,
    typer.Option(
        metavar="NAME",
        case_sensitive=False,
        help="What to judge by: accuracy, balanced-accuracy, f1, roc-auc or log-loss.",
    ),
]
GroupOption = Annotated[str | None, typer.Option(metavar="COL", help="Test on other groups than are learned.")]
OrderOption = Annotated[str | None, typer.Option(metavar="COL", help="Test on later rows than are learned.")]
TestOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Test on this table, with the same columns.")]
BalanceOption = Annotated[bool, typer.Option("--balance", help="Make every class count alike in training.")]
TableArgument = Annotated[
    Path,
    typer.Argument(metavar="TABLE", help="CSV, TSV, xlsx, Parquet, ARFF, KEEL .dat or MATLAB .mat, gzipped or not."),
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
LatestYearOption = Annotated[int | None, typer.Option(metavar="YEAR", help="The latest that 14/10/47 can mean.")]
TimesOption = Annotated[str | None, typer.Option(metavar="hours|minutes", help="What the 11 of 11:21 counts.")]
NotMissingOption = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="Is a real value, though it is spelled like NA.")
]
