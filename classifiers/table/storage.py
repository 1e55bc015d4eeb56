"""A fitted estimator as JSON values and arrays, so that it can be saved without pickle."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, get_args

import numpy as np
import pandas as pd

from classifiers.bais.estimator import BAISClassifier
from classifiers.bais.kinds import AnyMember
from classifiers.bais.ramps import Ramps
from classifiers.common.base import Classifier
from classifiers.common.calibration import Calibration
from classifiers.common.scaling import Scaling
from classifiers.elm.estimators import ELMClassifier, GAPELMClassifier, OPELMClassifier
from classifiers.neat.estimator import NEATClassifier
from neuro.errors import InputError
from neuro.io.config import parse, to_dict
from neuro.network import Network

_KINDS = (NEATClassifier, BAISClassifier, GAPELMClassifier, ELMClassifier, OPELMClassifier)
_ESTIMATORS = {kind.__name__: kind for kind in _KINDS}
_COMMON = ("classes_", "n_features_in_", "scaling_")
_OPTIONAL = ("feature_names_in_", "_may_hold_cells")
# How each attribute that is neither an array of numbers nor a JSON value is written, and read.
_CODECS: dict[str, Any] = {
    "classes_": (np.ndarray.tolist, np.array),
    "feature_names_in_": (np.ndarray.tolist, lambda names: np.array(names, object)),
    "scaling_": (Scaling._asdict, lambda parts: Scaling(**parts)),
    "ramps_": (Ramps._asdict, lambda parts: Ramps(**parts)),
    "history_": (lambda table: table.to_dict("list"), pd.DataFrame),
    "network_": (to_dict, lambda table: parse(Network, table, "the network")),
    "members_": (lambda members: [vars(m) for m in members], lambda tables: [_member(table) for table in tables]),
    "calibration_": (Calibration._asdict, lambda parts: Calibration(**parts)),
}


def _member(table: Mapping[str, Any]) -> AnyMember:
    """Its keys tell its kind."""
    for kind in get_args(AnyMember):
        if table.keys() == {field.name for field in fields(kind)}:
            return kind(**table)
    raise ValueError("a member is of no known kind")


def to_state(estimator: Classifier) -> dict[str, Any]:
    kind = type(estimator)
    if kind.__name__ not in _ESTIMATORS:
        raise InputError(f"a {kind.__name__} cannot be saved without pickle; use one of {', '.join(_ESTIMATORS)}")
    parameters = {k: v.item() if isinstance(v, np.generic) else v for k, v in estimator.get_params().items()}
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None  # the fit has moved it on, so it would not give this model again
    if isinstance(weights := parameters["class_weight"], dict):  # JSON's keys are text, and labels need not be
        parameters["class_weight"] = [[np.asarray(label).item(), float(weight)] for label, weight in weights.items()]
    names = (*_COMMON, *_OPTIONAL, *estimator._stored)
    learned = {name: value for name, value in vars(estimator).items() if name in names}
    return {
        "kind": kind.__name__,
        "parameters": parameters,
        "learned": {name: _CODECS[name][0](value) if name in _CODECS else value for name, value in learned.items()},
    }


def from_state(state: Mapping[str, Any]) -> Classifier:
    """The inverse of `to_state`. Raises ValueError unless the result can predict."""
    try:
        if state["kind"] not in _ESTIMATORS:
            raise ValueError(f"its estimator is {state['kind']!r:.60}")
        estimator: Classifier = _ESTIMATORS[state["kind"]](**state["parameters"])
        if isinstance(estimator.class_weight, list):
            estimator.class_weight = dict(estimator.class_weight)
        learned = state["learned"]
        for name in (*_COMMON, *_OPTIONAL, *estimator._stored):
            if name not in _OPTIONAL or name in learned:
                value = learned[name]
                setattr(estimator, name, _CODECS[name][1](value) if name in _CODECS else value)
        if any(part.shape != (estimator.n_features_in_,) for part in estimator.scaling_):
            raise ValueError("its scaling does not match its inputs")
        with np.errstate(all="ignore"):
            trial = estimator._probabilities(estimator.scaling_(estimator.scaling_.centre[None]))
        if trial.shape != (1, len(estimator.classes_)) or not np.isfinite(trial).all():
            raise ValueError("its weights do not give a probability for each class")
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"a part of the estimator is missing or malformed: {error}") from None
    return estimator
