"""NEAT-DBM, BAIS ensembles and GAP-ELM as scikit-learn classifiers."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from classifiers.bais.estimator import BAISClassifier
    from classifiers.elm.estimators import ELMClassifier, GAPELMClassifier, OPELMClassifier
    from classifiers.neat.estimator import NEATClassifier
    from classifiers.table.model import TableModel

__all__ = ["BAISClassifier", "ELMClassifier", "GAPELMClassifier", "NEATClassifier", "OPELMClassifier", "TableModel"]

# Names are imported on first use, so that `neuro-classify --help` need not load scikit-learn.
_MODULES = {
    "BAISClassifier": "bais.estimator",
    "ELMClassifier": "elm.estimators",
    "GAPELMClassifier": "elm.estimators",
    "NEATClassifier": "neat.estimator",
    "OPELMClassifier": "elm.estimators",
    "TableModel": "table.model",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'classifiers' has no attribute {name!r}")
    return getattr(importlib.import_module(f"classifiers.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
