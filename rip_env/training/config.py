"""The settings of a training run, and its presets."""

import dataclasses
from typing import Annotated, Any

from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro import neat
from neuro.neat import MutationOdds, NEATConfig
from neuro.support.config import CHECKED, Count, Finite, Natural, NonNegative, Share
from rip_env.controllers.wiring import PLAIN, SIGNALS, check_signals
from rip_env.physics.rig import DEFAULT_PERIOD, Rig
from rip_env.simulation.rates import RATE_FILTER
from rip_env.simulation.realism import Realism

Generations = Annotated[Count, Field(le=1_000_000)]
_NEAT = NEATConfig(node_wiring=0.3, odds=MutationOdds(add_node=0.05))  # small networks leave room for spare nodes


@dataclass(frozen=True, config=CHECKED)
class TrainingConfig:
    """The defaults are the `default` preset. docs/training.md explains each."""

    generations: Generations | None = None  # exactly this many; None lets the curriculum end the run
    inputs: tuple[str, ...] = ("pendulum", "cos_pendulum", *(name for name in SIGNALS if name not in PLAIN))
    input_gain: Annotated[Finite, Field(ge=1e-3, le=1e3)] = 0.8  # times the LQR gain
    mirror: bool = True
    curriculum: bool = True  # False: the reported cost of the four scenarios throughout
    starts: Annotated[Count, Field(ge=8, le=4096)] = 16
    episode_periods: Annotated[Finite, Field(ge=1, le=15)] = 1.7
    patience: Generations = 100  # in one of the four phases, before starting again
    random_generations: Generations = 80
    polish_generations: Annotated[Natural, Field(le=1_000_000)] = 1400
    spare_nodes: Annotated[Natural, Field(le=100)] = 2  # added for the polish, if the connection limit allows
    attempts: Annotated[Count, Field(le=1000)] = 4  # a round; the best of them is polished
    rounds: Annotated[Count, Field(le=1000)] = 4  # at most
    hardware: bool = False  # train under the rig's [hardware] table, on redrawn rigs
    variation: Annotated[Finite, Field(ge=0, le=0.9)] = 0.15  # wider than the trials', so that their edge is learned
    spring: NonNegative = 2.5e-3  # N·m/rad
    dead_zone: NonNegative = 0.0  # in the drive's unit; 0 takes the rig's
    rate_filter: Share | None = None  # the controller estimates rates itself; see `rate_filter_on`
    chatter: NonNegative = 0.1  # the charge for the RMS change of the action in 10 ms
    neat: NEATConfig = _NEAT

    def __post_init__(self) -> None:
        check_signals(self.inputs)
        if self.generations is None and not self.curriculum:
            raise ValueError("without a curriculum, 'generations' must be given")
        if self.hardware and not self.curriculum:
            raise ValueError("'hardware' needs the curriculum")

    def rate_filter_on(self, rig: Rig) -> float | None:
        """Unless it is set, rates are exact on the paper's kind of rig, and estimated as in firmware on others."""
        if self.rate_filter is not None:
            return self.rate_filter or None
        return None if (rig.motor.kind, rig.period) == ("voltage", DEFAULT_PERIOD) else RATE_FILTER

    def realism(self, rig: Rig) -> Realism | None:
        if not self.hardware:
            return None
        dead_zone = self.dead_zone or rig.hardware.dead_zone
        settings: dict[str, Any] = {"variation": self.variation, "spring": self.spring, "dead_zone": dead_zone}
        return dataclasses.replace(Realism.of(rig), estimated_rates=not self.rate_filter_on(rig), **settings)


PRESETS = {
    "default": TrainingConfig(),
    "robust": TrainingConfig(
        input_gain=0.5,
        starts=32,
        episode_periods=3.5,
        polish_generations=1000,
        hardware=True,
        rate_filter=RATE_FILTER,
        chatter=3.0,
    ),
    "paper": TrainingConfig(
        generations=2500,
        inputs=PLAIN[:4],
        input_gain=1.0,
        chatter=0.0,
        mirror=False,
        rate_filter=0,
        curriculum=False,
        neat=neat.PRESETS["paper"],
    ),
}
