"""An estimator with its table's preprocessing, and their file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from classifiers.table import storage
from classifiers.table.dataset import Dataset
from classifiers.table.encoder import Encoder
from classifiers.table.matching import match_features
from classifiers.table.options import Reading
from neuro.errors import InputError
from neuro.support.config import parse, to_dict
from neuro.support.files import PathLike
from neuro.support.formats import Format

MODEL = Format("classifier", megabytes=512)
_BLOCK_CELLS = 10_000_000  # encoded at a time


@dataclass(frozen=True)
class _Description:
    target: str
    classes: tuple[str, ...]
    missing: tuple[str, ...]
    encoder: Encoder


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
        return cls(dataset.target, dataset.classes, tuple(sorted(dataset.missing)), encoder, estimator)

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
        except ValueError as error:
            raise MODEL.damaged(path, error) from None
        return cls(about.target, about.classes, about.missing, about.encoder, estimator)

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
        about = _Description(self.target, self.classes, self.missing, self.encoder)
        MODEL.save_archive(path, {"table": to_dict(about), "estimator": storage.to_state(self.estimator)})

    def predict(
        self,
        table: PathLike | pd.DataFrame,
        reading: Reading | None = None,
        *,
        probabilities: bool = False,
        on_note: Callable[[str], object] | None = None,
    ) -> pd.DataFrame:
        """Predict the class of each row of a table.

        Parameters
        ----------
        table : path-like or DataFrame
            A CSV, TSV, xlsx, ARFF or KEEL file, gzipped or not, or a table in memory. Its columns are matched to the
            model's by name.
        reading : Reading, default=None
            How the file is written. None is ``Reading()``.
        probabilities : bool, default=False
            Whether to add a column "probability_LABEL" for each class.
        on_note : callable, default=None
            Called with the text of each warning, such as one about a category that the model has not seen.

        Returns
        -------
        DataFrame
            Its column "prediction" holds the labels as text. The index is that of the given DataFrame, or the file's
            row numbers.
        """
        reading = reading or Reading()
        missing = reading.missing_texts(frozenset(self.missing))
        features, notes = match_features(reading.read(table), self.encoder, reading.decimal, missing)
        if on_note:
            for note in notes:
                on_note(note)
        step, places, shares = max(_BLOCK_CELLS // self.encoder.width, 1), [], []
        for start in range(0, len(features), step):
            matrix = self.encoder.transform(features.iloc[start : start + step])
            places.append(self.estimator.predict(matrix))
            if probabilities:
                shares.append(self.estimator.predict_proba(matrix))
        columns = {"prediction": np.array(self.classes, object)[np.concatenate(places)]}
        if probabilities:
            columns |= zip((f"probability_{label}" for label in self.classes), np.vstack(shares).T, strict=True)
        return pd.DataFrame(columns, table.index if isinstance(table, pd.DataFrame) else features.index)
