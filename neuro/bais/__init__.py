"""The Bayesian artificial immune system (Castro and Von Zuben, IEEE TNN 22(2), 2011)."""

from neuro.bais.optimizer import BAIS, BAISConfig

__all__ = ["BAIS", "BAISConfig"]
