"""The settings of a training run, and its presets."""

import dataclasses
from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro import neat
from neuro.io.config import CHECKED, Count, Finite, Natural, NonNegative, Positive, Share
from neuro.neat import MutationOdds, NEATConfig
from rip_env.controllers.neural import ANY_RIG
from rip_env.controllers.requirements import Requirements
from rip_env.controllers.wiring import (
    CATCHABLE,
    COMMANDS,
    LEARNING_SIGNALS,
    NEWNESS,
    OVERRUN,
    SIGNALS,
    STAND_INS,
    STATE,
    ZONED,
    check_signals,
)
from rip_env.physics.rig import ANY, Uncertainty
from rip_env.simulation.rates import RATE_FILTER
from rip_env.training.problem import Regimen

Generations = Annotated[Count, Field(le=1_000_000)]
IDEAL_INPUTS = ("pendulum", "cos_pendulum", *ZONED)
_HARDWARE_INPUTS = (
    *(
        f"{plain}_{STAND_INS.get(zone, zone)}" if zone else plain
        for plain, zone in map(SIGNALS.__getitem__, IDEAL_INPUTS)
    ),
    "energy",
    OVERRUN,
    *(f"{name}_{CATCHABLE}" for name in COMMANDS),
)
_TYPICAL = Regimen.usual("typical")
_NEAT = NEATConfig(max_connections=40, activations=("relu", "tanh"), node_wiring=0.3, odds=MutationOdds(add_node=0.05))


@dataclass(frozen=True, config=CHECKED)
class TrainingConfig:
    """The defaults are the `default` preset at "typical". docs/training.md explains each."""

    generations: Generations | None = None  # exactly this many; None lets the search end the run
    uncertainty: Uncertainty | None = "typical"  # None is the ideal rig
    inputs: tuple[str, ...] = _HARDWARE_INPUTS
    mirror: bool = True
    rate_filter: Share | None = RATE_FILTER  # 0 gives exact rates, and None does so on the paper's kind of rig
    founders: Annotated[Count, Field(le=100)] = 4
    species_generations: Annotated[Natural, Field(le=1_000_000)] = 800
    restarts: Annotated[Natural, Field(le=100)] = 2
    starts: Annotated[Count, Field(ge=8, le=4096)] = _TYPICAL.starts
    episode_periods: Annotated[Finite, Field(ge=1, le=15)] = _TYPICAL.periods
    chatter: NonNegative = _TYPICAL.chatter  # the weight on the RMS change of the action in 10 ms
    neat: NEATConfig = _NEAT
    max_command: Positive | None = None
    max_arm: Positive | None = None
    settle: Positive | None = None

    def __post_init__(self) -> None:
        check_signals(self.inputs)
        if self.uncertainty and not self.rate_filter:
            raise ValueError("a real rig gives no rates, so 'rate_filter' must be above 0; or use --preset ideal")
        if not self.uncertainty and (self.max_arm or self.settle):
            raise ValueError("max_arm and settle are about hardware trials, so they need --preset default or robust")
        if self.uncertainty == ANY and self.requirements != Requirements():
            raise ValueError("max_command, max_arm and settle are about one rig, so the uncertainty any takes none")

    @property
    def regimen(self) -> Regimen:
        return Regimen(self.starts, self.episode_periods, self.chatter, settle=self.settle)

    @property
    def requirements(self) -> Requirements:
        return Requirements(self.max_command, self.max_arm, self.settle)


_IDEAL = TrainingConfig(
    uncertainty=None,
    inputs=IDEAL_INPUTS,
    rate_filter=None,
    species_generations=900,
    episode_periods=Regimen.usual(None).periods,
    chatter=Regimen.usual(None).chatter,
    neat=dataclasses.replace(_NEAT, population=160, max_connections=32, activations=("relu", "abs")),
)
_WIDE = TrainingConfig(
    uncertainty="wide",
    inputs=(*TrainingConfig().inputs, *LEARNING_SIGNALS),
    founders=3,
    species_generations=1500,
    episode_periods=Regimen.usual("wide").periods,
    neat=dataclasses.replace(_NEAT, population=72, max_connections=60),
)
PRESETS = {
    "default": _WIDE,
    "robust": dataclasses.replace(
        _WIDE, species_generations=4500, neat=dataclasses.replace(_WIDE.neat, population=96, max_connections=90)
    ),
    ANY_RIG: dataclasses.replace(
        _WIDE,
        uncertainty=ANY,
        inputs=(
            *IDEAL_INPUTS,
            "energy",
            OVERRUN,
            *(f"{name}_when_up" for name in COMMANDS),
            NEWNESS,
            *LEARNING_SIGNALS,
        ),
        founders=2,
        species_generations=16_000,
        restarts=0,
        starts=64,
        episode_periods=13.0,
        neat=dataclasses.replace(_NEAT, population=128, max_connections=200, activations=("relu",)),
    ),
    "ideal": _IDEAL,
    "paper": dataclasses.replace(
        _IDEAL,
        generations=2500,
        inputs=STATE[:4],
        mirror=False,
        rate_filter=0,
        founders=1,
        species_generations=0,
        neat=neat.PRESETS["paper"],
    ),
}


def settings_of(preset: str, uncertainty: str | None) -> TrainingConfig:
    """A rig that is well known leaves little to learn, so there `default` is smaller and does not adapt."""
    if uncertainty == ANY:
        return PRESETS[ANY_RIG]
    if preset == "default" and uncertainty != "wide":
        return TrainingConfig()
    return PRESETS[preset]
