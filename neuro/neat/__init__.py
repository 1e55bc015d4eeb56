"""NEAT with difference-based mutation (Stanovov, Akhmedova and Semenkin, Algorithms 14(5), 127, 2021)."""

from neuro.neat.config import PRESETS, MutationOdds, NEATConfig
from neuro.neat.evolution import Result, evolve
from neuro.neat.genome import Genomes
from neuro.neat.optimizer import NEAT
from neuro.neat.packing import pack
from neuro.neat.phenotype import Phenotype, load

__all__ = ["NEAT", "PRESETS", "Genomes", "MutationOdds", "NEATConfig", "Phenotype", "Result", "evolve", "load", "pack"]
