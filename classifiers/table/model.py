"""An estimator with its table's preprocessing, and their file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from classifiers.columns.encoder import Encoder
from classifiers.columns.matching import read_alike
from classifiers.columns.notation import Style
from classifiers.columns.options import Reading
from classifiers.columns.preparation import Preparation
from classifiers.common.base import Classifier, OneNetwork
from classifiers.common.formula import Formula
from classifiers.neat.estimator import NEATClassifier
from classifiers.table import storage
from classifiers.table.dataset import Dataset, find_all
from classifiers.table.explanation import explain_rows, explanation_columns
from classifiers.table.labels import Label
from classifiers.table.migrations import MODEL
from neuro.errors import InputError
from neuro.io.config import parse, to_dict
from neuro.io.files import PathLike
from neuro.io.outputs import check_output
from neuro.network.equations import DIGITS
from neuro.tables.table import as_frame

_BLOCK_CELLS = 10_000_000  # encoded at a time


@dataclass(frozen=True)
class _Description:
    target: str
    classes: tuple[str, ...]
    missing: tuple[str, ...]
    encoder: Encoder
    style: Style
    typed_classes: tuple[Label, ...]


@dataclass(frozen=True, eq=False)
class TableModel:
    """A fitted estimator together with its table's preprocessing, as `neuro-classify fit` saves it.

    Make one with `TableModel.fit` or `TableModel.load`.

    Attributes
    ----------
    target : str
        The name of the column of classes.
    classes : tuple of str
        The labels, as the table spells them.
    missing : tuple of str
        The texts that stand for a missing cell.
    encoder : Encoder
        Turns a table's features into the estimator's inputs.
    estimator : scikit-learn classifier
        Takes the encoder's matrix, and predicts positions in `classes`.
    style : Style
        How the table was read, with each column's decimal mark, unit or order of day and month.
    typed_classes : tuple
        The labels as a DataFrame gave them, if they are numbers or bools. Otherwise it is empty.

    Examples
    --------
    >>> import pandas as pd
    >>> from classifiers import ELMClassifier
    >>> from classifiers.table import TableModel, load_dataset
    >>> trees = pd.DataFrame({"height": [20, 22, 24, 38, 40, 42], "kind": ["oak"] * 3 + ["fir"] * 3})
    >>> TableModel.fit(load_dataset(trees), ELMClassifier(3, random_state=0)).save("trees.npz")
    >>> TableModel.load("trees.npz").predict(pd.DataFrame({"height": [21, 41]}))
      prediction
    0        oak
    1        fir
    """

    target: str
    classes: tuple[str, ...]
    missing: tuple[str, ...]
    encoder: Encoder
    estimator: Any
    style: Style = field(default_factory=Style)
    typed_classes: tuple[Label, ...] = ()

    @classmethod
    def fit(cls, dataset: Dataset, estimator: Any, rows: np.ndarray | slice = slice(None)) -> Self:
        """Fit the preprocessing and an estimator to a data set.

        Parameters
        ----------
        dataset : Dataset
            From `load_dataset`.
        estimator : scikit-learn classifier
            It is fitted in place. Only this package's five can be saved afterwards.
        rows : ndarray or slice, default=slice(None)
            The rows to learn from, as positions or a mask. They must include every class.

        Returns
        -------
        TableModel
            A new model.
        """
        features = dataset.features.iloc[rows]
        encoder = Encoder.fit(features)
        encoder.check_size(len(features), dataset.source)
        try:
            estimator.fit(encoder.transform(features), dataset.labels[rows])
        except ValueError as error:
            raise InputError(f"{dataset.source}: {error}") from error
        columns = Preparation(encoder, dataset.style, tuple(sorted(dataset.missing)))
        if isinstance(estimator, Classifier):
            columns = columns.reading_only(set(estimator._used_inputs()))
        return cls(
            dataset.target,
            dataset.classes,
            columns.missing,
            columns.encoder,
            estimator,
            columns.style,
            dataset.typed_classes,
        )

    @property
    def _preparation(self) -> Preparation:
        return Preparation(self.encoder, self.style, self.missing)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model file.

        Parameters
        ----------
        path : path-like
            A file from `save` or from `neuro-classify fit`.

        Returns
        -------
        TableModel
            The saved model.

        Raises
        ------
        InputError
            If the file cannot be read, is damaged, or comes from a newer release.
        """
        body = MODEL.load_archive(path)
        try:
            about = parse(_Description, body.get("table"), "table")
            estimator = storage.from_state(body.get("estimator", {}))
            if estimator.n_features_in_ != about.encoder.width:
                raise ValueError("its columns do not match its estimator")
            if not np.array_equal(estimator.classes_, np.arange(len(set(about.classes)))):
                raise ValueError("its classes do not match its estimator")
            if len(about.typed_classes) not in (0, len(about.classes)):
                raise ValueError("its two lists of classes differ in length")
        except ValueError as error:
            raise MODEL.damaged(path, error) from None
        return cls(
            about.target, about.classes, about.missing, about.encoder, estimator, about.style, about.typed_classes
        )

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model as a NumPy archive, without pickle.

        Parameters
        ----------
        path : path-like
            The file to write, such as model.npz.
        overwrite : bool, default=False
            Whether to replace a file that is there.

        Raises
        ------
        InputError
            If the estimator is not one of this package's five, or the file cannot be made.
        """
        about = _Description(self.target, self.classes, self.missing, self.encoder, self.style, self.typed_classes)
        check_output(path, overwrite)
        MODEL.save_archive(path, {"table": to_dict(about), "estimator": storage.to_state(self.estimator)})

    def equations(self, digits: int = DIGITS) -> str:
        """Write a NEAT model as equations, in the table's own names and units. They are valid Python too.

        Parameters
        ----------
        digits : int, default=6
            The significant digits of each number.

        Returns
        -------
        str
            The way from a row's cells to p_LABEL, the probability of each class.
        """
        if not isinstance(self.estimator, NEATClassifier):
            raise InputError("only a NEAT model has equations; fit one with --method neat")
        return self._formula().equations(digits)

    def export(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a NEAT model or an ELM, with the preparation of its columns, as code that needs no library.

        Parameters
        ----------
        path : path-like
            It ends in .h for C and C++, or in .py for Python. The file's opening comment says how to call it.
        overwrite : bool, default=False
            Whether to replace a file that is not an unedited export.
        """
        self._formula().export(path, overwrite)

    def _formula(self) -> Formula:
        if not isinstance(self.estimator, OneNetwork):
            raise InputError("only a NEAT model or an ELM can be exported; fit one with --method neat or gap-elm")
        return self.estimator._formula(self._preparation, self.typed_classes or self.classes)

    def predict(
        self,
        table: PathLike | pd.DataFrame,
        reading: Reading | None = None,
        *,
        probabilities: bool = False,
        explain: bool = False,
        keep: Sequence[str] = (),
        on_note: Callable[[str], object] | None = None,
    ) -> pd.DataFrame:
        """Predict the class of each row of a table.

        Parameters
        ----------
        table : path-like or DataFrame
            A CSV, TSV, xlsx, ARFF or KEEL file, gzipped or not, or a table in memory. It needs the columns that the
            model uses, which are matched by name.
        reading : Reading, default=None
            How the file is written. What neither this nor the file settles is taken from the fitted table.
        probabilities : bool, default=False
            Whether to add a column "probability_LABEL" for each class.
        explain : bool, default=False
            Whether to add the three columns of the table that moved each answer most, as "reason_1" and so on. Each
            "effect_N" is how much higher the predicted class's probability is than with a usual value in that column.
        keep : sequence of str, default=()
            Columns of the table, such as a key, to copy in front of the predictions.
        on_note : callable, default=None
            Called with the text of each warning, such as one about a category that the model has not seen.

        Returns
        -------
        DataFrame
            Its column "prediction" holds the labels, which are text unless the model was fitted to a DataFrame with
            numbers or bools as labels. The index is that of the given DataFrame, or the file's row numbers.
        """
        reading, frame = reading or Reading(), as_frame(table)
        wanted = [feature.name for feature in self.encoder.used]
        cells = read_alike(table if frame is None else frame, reading, self.style, wanted)
        kept = find_all(cells, keep)
        outputs = ["prediction", *(f"probability_{label}" for label in self.classes if probabilities)]
        if taken := set(kept).intersection(outputs + explanation_columns(self.encoder) * explain):
            raise InputError(
                f"{cells.source}: the output has its own column {min(taken)!r:.60}; rename the one to keep"
            )
        features, notes = self._preparation.match(cells, reading)
        if on_note:
            for note in notes:
                on_note(note)
        step, places, shares, reasons = max(_BLOCK_CELLS // self.encoder.width, 1), [], [], []
        for start in range(0, len(features), step):
            matrix = self.encoder.transform(features.iloc[start : start + step])
            places.append(self.estimator.predict(matrix))
            if probabilities:
                shares.append(self.estimator.predict_proba(matrix))
            if explain:
                reasons.append(explain_rows(self.estimator, self.encoder, matrix))
        given = cells.cells if frame is None else frame
        columns = {name: given.iloc[:, cells.names.index(name)].array for name in kept}
        labels = pd.Series(self.typed_classes).to_numpy() if self.typed_classes else np.array(self.classes, object)
        columns["prediction"] = labels[np.concatenate(places)]
        if probabilities:
            columns |= zip(outputs[1:], np.vstack(shares).T, strict=True)
        if explain:
            columns |= {name: column.to_numpy() for name, column in pd.concat(reasons).items()}
        return pd.DataFrame(columns, given.index)
