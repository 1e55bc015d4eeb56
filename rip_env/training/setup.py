"""What every attempt of a run shares, and none of them changes."""

import copy
from typing import Self

import numpy as np

from neuro.compiled.threads import Threads
from neuro.network import Network
from rip_env.controllers.neural import Controller
from rip_env.controllers.scaling import output_scale, scaled_inputs
from rip_env.controllers.wiring import Wiring
from rip_env.physics.linear import check_motor
from rip_env.physics.plant import STABLE
from rip_env.physics.rig import Rig
from rip_env.simulation.conditions import Conditions
from rip_env.training.champion import Judge
from rip_env.training.config import TrainingConfig
from rip_env.training.curriculum import episode_seconds

GENES, STARTS, VALIDATION, POLISH, HEAT = range(5)  # each attempt's random streams


class Setup:
    def __init__(self, rig: Rig, config: TrainingConfig, seed: int, threads: Threads) -> None:
        rig = config.rig_for(rig)
        check_motor(rig)
        self.rig, self.config, self.seed, self.threads = rig, config, seed, threads
        self.output_scale, self.rate_filter = (
            output_scale(rig) if config.scale_output else 1.0,
            config.rate_filter_on(rig),
        )
        self.inputs = scaled_inputs(rig, config.inputs, config.input_gain, self.output_scale)
        self.dead_zone = rig.hardware.dead_zone * (config.hardware and config.cancel_dead_zone)
        scales = {item.signal: item.scale for item in self.inputs}
        self.wiring = Wiring.of(scales, config.mirror, rig, self.rate_filter, self.dead_zone, self.output_scale)
        self.conditions = Conditions.of(rig, config.realism(rig), STABLE)  # fewer sub-steps than the judge needs
        self.judge = Judge.of(rig, config, np.random.default_rng(self.stream(0, VALIDATION)))

    def on(self, threads: Threads) -> Self:
        other = copy.copy(self)
        other.threads = threads
        return other

    def stream(self, attempt: int, purpose: int) -> np.random.SeedSequence:
        """It depends on the seed and the attempt's number alone, so attempts can run in any order."""
        return np.random.SeedSequence([self.seed, attempt], spawn_key=(purpose,))

    def shortened(self, share: float, setbacks: int) -> Conditions:
        seconds = episode_seconds(self.conditions.plant, share * self.config.episode_periods, setbacks)
        return self.conditions._replace(task=self.conditions.task.shortened(seconds))

    def controller(self, network: Network) -> Controller:
        mirror, uncertainty = self.config.mirror, self.config.uncertainty if self.config.hardware else None
        return Controller(
            self.rig, self.inputs, mirror, network, self.rate_filter, self.dead_zone, self.output_scale, uncertainty
        )
