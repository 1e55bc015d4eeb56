"""Which columns moved each row's answer most."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches
from threadpoolctl import threadpool_limits

from classifiers.columns.encoder import Encoder
from classifiers.common.base import Classifier
from neuro.compiled.threads import Threads
from neuro.errors import InputError

_REASONS = 3
_BLOCK = 1024  # rows, whose hidden values then stay in the cache


def explanation_columns(encoder: Encoder) -> list[str]:
    ranks = range(1, min(_REASONS, len(encoder.features)) + 1)
    return [f"{word}_{rank}" for rank in ranks for word in ("reason", "effect")]


def explain_rows(estimator: Any, encoder: Encoder, matrix: np.ndarray) -> pd.DataFrame:
    """A column's effect is what the predicted class's probability loses when that column alone has its usual value.

    For categories, that is a mixture of them all in their shares. A column without any effect is no reason.
    """
    if not isinstance(estimator, Classifier):
        raise InputError(f"a {type(estimator).__name__} cannot be explained; use one of this package's estimators")
    rows = np.arange(len(matrix))
    with Threads() as threads, threadpool_limits(1):
        blocks = [matrix[block] for block in gen_batches(len(matrix), _BLOCK)]
        effects = np.vstack(threads.map(lambda block: _effects(estimator, encoder, block), blocks))
    names, columns = np.array([feature.name for feature in encoder.features], object), []
    for ranked in np.argsort(-np.abs(effects), axis=1, kind="stable").T[:_REASONS]:
        effect = np.where(np.abs(effects[rows, ranked]) > 1e-12, effects[rows, ranked], np.nan)
        columns += [np.where(np.isnan(effect), "", names[ranked]), [float(f"{each:.3g}") for each in effect]]
    return pd.DataFrame(dict(zip(explanation_columns(encoder), columns, strict=True)))


def _effects(estimator: Classifier, encoder: Encoder, matrix: np.ndarray) -> np.ndarray:
    """(rows, columns)."""
    chances, rows = estimator.predict_proba(matrix), np.arange(len(matrix))
    best, changed, usual = chances.argmax(axis=1), matrix.copy(), estimator.scaling_.usual
    effects = np.empty((len(matrix), len(encoder.features)))
    for number, places in enumerate(encoder.places):
        changed[:, places] = usual[places]
        effects[:, number] = (chances - estimator.predict_proba(changed))[rows, best]
        changed[:, places] = matrix[:, places]
    return effects
