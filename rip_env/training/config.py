"""The settings of a training run, and its presets."""

import dataclasses
from typing import Annotated

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro import neat
from neuro.neat import MutationOdds, NEATConfig
from neuro.support.config import CHECKED, Count, Finite, Natural, NonNegative, Share, override
from rip_env.controllers.wiring import COMMANDS, STATE, ZONED, check_signals
from rip_env.physics.plant import Factors
from rip_env.physics.rig import DEFAULT_PERIOD, Rig
from rip_env.simulation import practice
from rip_env.simulation.rates import RATE_FILTER
from rip_env.simulation.realism import Realism, Uncertainty

Generations = Annotated[Count, Field(le=1_000_000)]
_NEAT = NEATConfig(max_connections=60, node_wiring=0.3, odds=MutationOdds(add_node=0.05))  # leaves room for spare nodes


@dataclass(frozen=True, config=CHECKED)
class TrainingConfig:
    """The defaults are the `default` preset. docs/training.md explains each."""

    generations: Generations | None = None  # exactly this many; None lets the curriculum end the run
    inputs: tuple[str, ...] = ("pendulum", "cos_pendulum", *ZONED)
    input_gain: Annotated[Finite, Field(ge=1e-3, le=1e3)] = 0.35  # times the LQR gain
    scale_output: bool = True
    mirror: bool = True
    curriculum: bool = True  # False: the reported cost of the four scenarios throughout
    starts: Annotated[Count, Field(ge=8, le=4096)] = 16
    episode_periods: Annotated[Finite, Field(ge=1, le=15)] = 1.7
    patience: Generations = 100  # in one of the four phases, before starting again
    random_generations: Generations = 50
    heat_generations: Annotated[Natural, Field(le=1_000_000)] = 200  # of a short polish after each attempt
    heat_samples: Annotated[Count, Field(ge=4, le=10_000)] = 31
    polish_generations: Annotated[Natural, Field(le=1_000_000)] = 1200
    polish_samples: Annotated[Count, Field(ge=4, le=10_000)] = 63  # with the mean, whole blocks of lanes
    polish_step: Annotated[Finite, Field(gt=0, le=100)] = 0.4
    spare_nodes: Annotated[Natural, Field(le=100)] = 2  # added for the polish, if the connection limit allows
    memory_nodes: Annotated[Natural, Field(le=100)] = 0  # likewise, and leaky
    spare_loops: bool = False  # whether each spare node feeds itself
    spare_delays: bool = False  # whether the polish adds links from the inputs' previous step
    attempts: Annotated[Count, Field(le=1000)] = 8  # a round; the best of them is polished
    rounds: Annotated[Count, Field(le=1000)] = 4  # at most
    hardware: bool = False  # train under the rig's [hardware] table, on redrawn rigs
    uncertainty: Uncertainty = "narrow"
    variation: Annotated[Finite, Field(ge=0, le=0.9)] | None = None  # None leaves it to the uncertainty
    spring: NonNegative | None = None  # N·m/rad, likewise
    dead_zone: NonNegative = 0.0  # in the drive's unit; 0 takes the rig's
    cancel_dead_zone: bool = False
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

    def rig_for(self, rig: Rig) -> Rig:
        """With the dead zone that the settings give, so that the controller's trials have it too."""
        if not (self.hardware and self.dead_zone):
            return rig
        return override(rig, {"hardware": {"dead_zone": self.dead_zone}}, "the setting dead_zone")

    def realism(self, rig: Rig) -> Realism | None:
        """That of training. A `variation` or a `spring` replaces the uncertainty's own."""
        if not self.hardware:
            return None
        realism, changes = (
            practice.practice_realism(rig, self.uncertainty),
            {"estimated_rates": not self.rate_filter_on(rig)},
        )
        for key, lines in (("variation", Factors._fields), ("spring", ["spring"])):
            if (value := getattr(self, key)) is not None:
                realism = override(realism, {key: value, "ranges": dict.fromkeys(lines)}, "the settings")
        return override(realism, changes, "the settings")

    def neat_at(self, period: float) -> NEATConfig:
        """Its time scale counts steps of 10 ms."""
        return dataclasses.replace(
            self.neat, time_scale=float(np.clip(self.neat.time_scale * DEFAULT_PERIOD / period, 0.1, 1e4))
        )


PRESETS = {
    "default": TrainingConfig(),
    "robust": TrainingConfig(
        inputs=(*TrainingConfig().inputs, "energy", *(f"{name}_when_up" for name in COMMANDS)),
        starts=32,
        episode_periods=practice.PERIODS,
        random_generations=40,
        heat_generations=120,
        heat_samples=63,
        attempts=4,
        polish_generations=1100,
        polish_step=0.3,
        spare_nodes=3,
        memory_nodes=2,
        rounds=3,
        hardware=True,
        uncertainty="typical",
        cancel_dead_zone=True,
        rate_filter=RATE_FILTER,
        chatter=practice.CHATTER,
        neat=dataclasses.replace(_NEAT, max_connections=140, link_delay=0.3, node_leak=0.3),
    ),
    "paper": TrainingConfig(
        generations=2500,
        inputs=STATE[:4],
        input_gain=1.0,
        chatter=0.0,
        scale_output=False,
        mirror=False,
        rate_filter=0,
        curriculum=False,
        neat=neat.PRESETS["paper"],
    ),
}
WIDE = {"attempts": 3, "heat_generations": 150, "polish_generations": 2200}  # what `robust` changes for "wide"
