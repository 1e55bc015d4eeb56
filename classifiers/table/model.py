"""An estimator with its table's preprocessing, and their file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from classifiers.table import storage
from classifiers.table.dataset import Dataset, find_all
from classifiers.table.encoder import Encoder
from classifiers.table.labels import Label
from classifiers.table.matching import match_features, read_alike
from classifiers.table.missing import Missing
from classifiers.table.notation import Style
from classifiers.table.options import Reading
from neuro.errors import InputError
from neuro.support.config import parse, to_dict
from neuro.support.files import PathLike
from neuro.support.formats import Format


def _add_style_and_calibration(body: dict[str, Any]) -> dict[str, Any]:
    """An empty style reads a table as version 1 did. Its only calibration was an ELM's sharpness."""
    learned = body["estimator"]["learned"]
    calibration = {"sharpness": learned.get("sharpness_", 1.0), "blend": 0.0, "shares": 0.0}
    return {
        "table": body["table"] | {"style": {}, "typed_classes": []},
        "estimator": body["estimator"] | {"learned": {"calibration_": calibration} | learned},
    }


MODEL = Format("classifier", megabytes=512, migrations=(_add_style_and_calibration,))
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
        missing = tuple(sorted(dataset.missing))
        return cls(dataset.target, dataset.classes, missing, encoder, estimator, dataset.style, dataset.typed_classes)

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

    def save(self, path: PathLike) -> None:
        """Write the model as a NumPy archive, without pickle.

        Parameters
        ----------
        path : path-like
            The file to write, such as model.npz.

        Raises
        ------
        InputError
            If the estimator is not one of this package's five, or the file cannot be made.
        """
        about = _Description(self.target, self.classes, self.missing, self.encoder, self.style, self.typed_classes)
        MODEL.save_archive(path, {"table": to_dict(about), "estimator": storage.to_state(self.estimator)})

    def predict(
        self,
        table: PathLike | pd.DataFrame,
        reading: Reading | None = None,
        *,
        probabilities: bool = False,
        keep: Sequence[str] = (),
        on_note: Callable[[str], object] | None = None,
    ) -> pd.DataFrame:
        """Predict the class of each row of a table.

        Parameters
        ----------
        table : path-like or DataFrame
            A CSV, TSV, xlsx, ARFF or KEEL file, gzipped or not, or a table in memory. Its columns are matched to the
            model's by name.
        reading : Reading, default=None
            How the file is written. What neither this nor the file settles is taken from the fitted table.
        probabilities : bool, default=False
            Whether to add a column "probability_LABEL" for each class.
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
        reading = reading or Reading()
        missing = Missing.of(reading.missing_texts(frozenset(self.missing)), reading.missing, self.style.sentinels)
        cells = read_alike(table, reading, self.style, [feature.name for feature in self.encoder.features])
        kept = find_all(cells, keep)
        outputs = ["prediction", *(f"probability_{label}" for label in self.classes if probabilities)]
        if taken := set(kept).intersection(outputs):
            raise InputError(
                f"{cells.source}: the output has its own column {min(taken)!r:.60}; rename the one to keep"
            )
        features, notes = match_features(cells, self.encoder, self.style, reading, missing)
        if on_note:
            for note in notes:
                on_note(note)
        step, places, shares = max(_BLOCK_CELLS // self.encoder.width, 1), [], []
        for start in range(0, len(features), step):
            matrix = self.encoder.transform(features.iloc[start : start + step])
            places.append(self.estimator.predict(matrix))
            if probabilities:
                shares.append(self.estimator.predict_proba(matrix))
        given = table if isinstance(table, pd.DataFrame) else cells.cells
        columns = {name: given.iloc[:, cells.names.index(name)].array for name in kept}
        labels = pd.Series(self.typed_classes).to_numpy() if self.typed_classes else np.array(self.classes, object)
        columns["prediction"] = labels[np.concatenate(places)]
        if probabilities:
            columns |= zip(outputs[1:], np.vstack(shares).T, strict=True)
        return pd.DataFrame(columns, given.index)
