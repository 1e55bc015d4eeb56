"""The two presets of the BAIS ensemble."""

from dataclasses import dataclass

from neuro.bais import BAISConfig


@dataclass(frozen=True)
class Stage:
    config: BAISConfig
    generations: int


@dataclass(frozen=True)
class Settings:
    networks: Stage
    selection: Stage
    cross_validated: bool  # judge on out-of-fold log loss and refit; else on the paper's parts, by accuracy
    odds: tuple[float, ...]  # of absent, tanh, cos, sin and sinh in a random antibody


PRESETS = {
    "default": Settings(
        networks=Stage(BAISConfig(population=20, floor=15, cap=15, threshold=0.02), generations=6),
        selection=Stage(BAISConfig(population=30, floor=15, cap=30, threshold=0.25), generations=20),
        cross_validated=True,
        odds=(0.2, 0.2, 0.2, 0.2, 0.2),
    ),
    "paper": Settings(
        networks=Stage(BAISConfig(floor=15, cap=50, threshold=0.1), generations=50),
        selection=Stage(BAISConfig(floor=15, cap=50, threshold=0.5), generations=50),
        cross_validated=False,
        odds=(0.4, 0.15, 0.15, 0.15, 0.15),
    ),
}
