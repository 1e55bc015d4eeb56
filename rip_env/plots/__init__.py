"""Pictures. Each `plot_` function takes `ax=` and returns its figure."""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that one picture does not load what all the others need.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
