"""NEAT-DBM, BAIS ensembles and GAP-ELM as scikit-learn classifiers."""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that `neuro-classify --help` need not load scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
