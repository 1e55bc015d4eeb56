# ruff: noqa: TID252 - lazy_loader reads only relative imports
from .bais.estimator import BAISClassifier
from .elm.estimators import ELMClassifier, GAPELMClassifier, OPELMClassifier
from .neat.estimator import NEATClassifier
from .table.model import TableModel

__all__ = ["BAISClassifier", "ELMClassifier", "GAPELMClassifier", "NEATClassifier", "OPELMClassifier", "TableModel"]
