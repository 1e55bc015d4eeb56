"""Pendulums that share their settings. Both environments are made of these, so they cannot differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rip_env.env.settings import Settings
from rip_env.simulation.observations import Observer, Reward, rewards
from rip_env.simulation.simulator import COMMAND, TARGET, Simulator
from rip_env.simulation.streams import Streams

RANDOM_TARGET = 1.0  # rad either side, or half the way to the end stops if that is less


class Pendulums:
    def __init__(self, settings: Settings, count: int) -> None:
        self.settings, self.simulator = settings, Simulator(settings.conditions, count)

    def begin(
        self, indices: Any, start: str | NDArray[np.float64] | None, rngs: Sequence[np.random.Generator]
    ) -> dict[str, NDArray[np.float64]]:
        """Start these pendulums' episodes. Returns the values drawn for them, as `Realism.ranges` has them."""
        settings, target = self.settings, self.settings.target
        errors = self.simulator.begin(indices, settings.scenario if start is None else start, rngs)
        if isinstance(target, str):
            size = min(RANDOM_TARGET, settings.conditions.arm_limit / 2)
            self.simulator.table[TARGET, indices] = Streams(rngs).uniform(-size, size, len(rngs))
        elif target is not None:
            self.simulator.table[TARGET, indices] = target
        self.simulator.refresh()
        if errors:
            del errors["seed"]
            errors["spring"] -= settings.rig.arm.spring
        return errors

    def step(self, actions: NDArray[np.float64], reward: Reward) -> NDArray[np.float64]:
        """`actions` are within ±1. Returns the rewards."""
        table = self.simulator.table
        table[COMMAND] = actions * self.settings.rig.command_limit
        self.simulator.step()
        return rewards(reward, table, actions)

    def observations(self, observer: Observer) -> NDArray[np.float32]:
        return observer(self.simulator.seen, None if self.settings.target is None else self.simulator.table[TARGET])
