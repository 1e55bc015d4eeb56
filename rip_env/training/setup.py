"""What every attempt of a run shares, and none of them changes."""

import numpy as np

from neuro.compiled.threads import Threads
from neuro.network import Network
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import Wiring
from rip_env.physics.linear import check_motor
from rip_env.physics.plant import STABLE
from rip_env.physics.rig import Rig
from rip_env.simulation.conditions import Conditions
from rip_env.task.scenarios import hanging_starts, random_starts
from rip_env.training.champion import VALIDATION_STARTS, Judge
from rip_env.training.config import TrainingConfig
from rip_env.training.scaling import scaled_inputs

GENES, STARTS, VALIDATION, POLISH = range(4)  # each attempt's random streams


class Setup:
    def __init__(self, rig: Rig, config: TrainingConfig, seed: int, threads: Threads) -> None:
        check_motor(rig)
        self.rig, self.config, self.seed, self.threads = rig, config, seed, threads
        self.inputs, realism = scaled_inputs(rig, config), config.realism(rig)
        self.rate_filter = config.rate_filter_on(rig)
        self.wiring = Wiring.of({i.signal: i.scale for i in self.inputs}, config.mirror, rig, self.rate_filter)
        self.conditions = Conditions.of(rig, realism, STABLE)  # fewer sub-steps than the judge needs
        trial, rng = Conditions.of(rig, realism), np.random.default_rng(self.stream(0, VALIDATION))
        validation = trial.cases((hanging_starts if realism else random_starts)(rng, VALIDATION_STARTS), rng)
        self.judge = Judge(Conditions.of(rig), trial, config.chatter, validation if config.curriculum else None)

    def stream(self, attempt: int, purpose: int) -> np.random.SeedSequence:
        """It depends on the seed and the attempt's number alone, so attempts can run in any order."""
        return np.random.SeedSequence([self.seed, attempt], spawn_key=(purpose,))

    def controller(self, network: Network) -> Controller:
        return Controller(self.rig, self.inputs, self.config.mirror, network, self.rate_filter)
