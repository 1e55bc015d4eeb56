"""One neuroevolution core: an ask/tell protocol, the loop that drives it, and the optimisers."""

from neuro.errors import InputError
from neuro.loop import Loop
from neuro.protocol import Evaluation, Optimizer

__all__ = ["Evaluation", "InputError", "Loop", "Optimizer"]
