"""Pendulums that share their settings. Both environments are made of these, so they cannot differ."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rip_env.env.settings import Settings
from rip_env.simulation.draws import ERRORS, SPRING_ROW
from rip_env.simulation.observations import Observer, Reward, rewards
from rip_env.simulation.simulator import COMMAND, TARGET, Simulator, Start
from rip_env.simulation.streams import Streams

RANDOM_TARGET = 1.0  # rad either side, or half the way to the end stops if that is less
Indices = NDArray[np.intp]


class Pendulums:
    def __init__(self, settings: Settings, count: int) -> None:
        self.settings, self.simulator = settings, Simulator(settings.conditions, count)
        self._limit, target = settings.rig.command_limit, settings.target
        size = min(RANDOM_TARGET, settings.conditions.arm_limit / 2)
        self._targets = None if target is None else (-size, size) if isinstance(target, str) else (target, target)

    def begin(
        self, columns: Indices, places: Indices, start: Start | None, streams: Streams, errors: NDArray[Any]
    ) -> None:
        """Start some episodes, as `Simulator.begin_some` does. The errors are those of `Realism.ranges`."""
        start = self.settings.scenario if start is None else start
        self.simulator.begin_some(columns, places, start, streams, errors, self._targets)
        if self.settings.realism and (spring := self.settings.rig.arm.spring):
            errors[SPRING_ROW, places] -= spring

    def step(self, actions: Any, reward: Reward, columns: int | slice = slice(None)) -> Any:
        """`actions` are within ±1. Returns the rewards. With 0 for `columns`, both are numbers and not arrays."""
        table = self.simulator.table
        table[COMMAND, columns] = actions * self._limit
        self.simulator.step()
        return rewards(reward, table[:, columns], actions)

    def observations(self, observer: Observer) -> NDArray[np.float32]:
        return observer(self.simulator.seen, self.simulator.table[TARGET] if self._targets else None)


def by_name(errors: Any) -> dict[str, Any]:
    """An info's "parameters"."""
    named = dict(zip(ERRORS, errors, strict=True))
    del named["seed"]
    return named
