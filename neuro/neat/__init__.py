"""NEAT with difference-based mutation (Stanovov, Akhmedova and Semenkin, Algorithms 14(5), 127, 2021)."""

from typing import TYPE_CHECKING, Any

from neuro.neat.config import PRESETS, MutationOdds, NEATConfig
from neuro.neat.genome import Genomes
from neuro.neat.optimizer import NEAT
from neuro.neat.packing import pack
from neuro.network.phenotype import Phenotype, load

if TYPE_CHECKING:
    from neuro.evolution.evolve import Result, evolve

__all__ = ["NEAT", "PRESETS", "Genomes", "MutationOdds", "NEATConfig", "Phenotype", "Result", "evolve", "load", "pack"]


def __getattr__(name: str) -> Any:
    """`evolve` and its `Result` are built on this package, so they are imported on first use."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from neuro.evolution import evolve

    return getattr(evolve, name)
