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
    """What `neuro-classify fit` saves. `estimator` takes `encoder`'s matrix and predicts places in `classes`."""

    target: str
    classes: tuple[str, ...]
    missing: tuple[str, ...]
    encoder: Encoder
    estimator: Any

    @classmethod
    def fit(cls, dataset: Dataset, estimator: Any, rows: np.ndarray | slice = slice(None)) -> Self:
        """Fit the preprocessing and `estimator` to the given rows, which must include every class."""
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
        """A column "prediction" of labels as text, and on request "probability_LABEL" for each class.

        The index is the DataFrame's own, or the file's row numbers. `on_note` hears of unseen categories and the like.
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
