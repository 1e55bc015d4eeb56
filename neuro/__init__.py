"""One neuroevolution core: an ask/tell protocol, the loop that drives it, and the optimisers."""

from neuro.errors import InputError
from neuro.search.loop import Evaluation, Loop, Optimizer

__all__ = ["Evaluation", "InputError", "Loop", "Optimizer"]
