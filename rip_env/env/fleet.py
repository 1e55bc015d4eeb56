"""Pendulums in groups that share their settings. Both environments are made of these, so they cannot differ."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rip_env.env.settings import Settings
from rip_env.simulation.draws import ERRORS, SPRING_ROW, Generators
from rip_env.simulation.observations import Observer, Reward, rewards
from rip_env.simulation.simulator import COMMAND, TARGET, Simulator, Start

RANDOM_TARGET = 1.0  # rad either side, or half the way to the end stops if that is less
Indices = NDArray[np.intp]


class Pendulums:
    def __init__(self, settings: Settings, count: int) -> None:
        self.settings, self.simulator = settings, Simulator(settings.conditions, count)
        self._limit, target = settings.rig.command_limit, settings.target
        size = min(RANDOM_TARGET, settings.conditions.arm_limit / 2)
        self._targets = None if target is None else (-size, size) if isinstance(target, str) else (target, target)

    def begin(
        self, columns: Indices, places: Indices, start: Start | None, streams: Generators, errors: NDArray[Any]
    ) -> None:
        """Start some episodes, as `Simulator.begin_some` does. The errors are those of `Realism.ranges`."""
        start = self.settings.scenario if start is None else start
        self.simulator.begin_some(columns, places, start, streams, errors, self._targets)
        if self.settings.drawn is ERRORS and (spring := self.settings.rig.arm.spring):
            errors[SPRING_ROW, places] -= spring

    def step(self, actions: Any, reward: Reward, columns: int | slice = slice(None)) -> Any:
        """`actions` are within ±1. Returns the rewards. With 0 for `columns`, both are numbers and not arrays."""
        table = self.simulator.table
        table[COMMAND, columns] = actions * self._limit
        self.simulator.step()
        return rewards(reward, table[:, columns], actions)

    def observations(self, observer: Observer) -> NDArray[np.float32]:
        return observer(self.simulator.seen, self.simulator.table[TARGET] if self._targets else None)


def by_name(names: tuple[str, ...], errors: Any) -> dict[str, Any]:
    """An info's "parameters"."""
    named = dict(zip(names, errors, strict=True))
    del named["seed"]
    return named


class Fleet:
    def __init__(self, settings: Settings, count: int) -> None:
        self.assigned = np.full(count, settings, object)  # what each gets at its next reset
        self.groups: list[tuple[Pendulums, Indices]] = [(Pendulums(settings, count), np.arange(count))]
        self._waiting = np.zeros(count, bool)  # for newly assigned settings

    def assign(self, name: str, values: Mapping[int, Any]) -> None:
        """A value for each of some pendulums. A bad one changes nothing."""
        keys = {index: (id(self.assigned[index]), id(value)) for index, value in values.items()}
        one_of_each = {key: index for index, key in keys.items()}
        changed = {key: self.assigned[index].with_value(name, values[index]) for key, index in one_of_each.items()}
        for index, key in keys.items():
            self.assigned[index], self._waiting[index] = changed[key], True

    def gather(self, read: Callable[[Pendulums, Any], NDArray[Any]]) -> NDArray[Any]:
        """`read` takes a group and its members' numbers, and gives a row for each."""
        if len(self.groups) == 1:
            return read(self.groups[0][0], slice(None))
        order = np.argsort(np.concatenate([members for _, members in self.groups]))
        return np.concatenate([read(group, members) for group, members in self.groups])[order]

    def find(self, index: int) -> tuple[Pendulums, int]:
        """A pendulum's group, and its place in it."""
        places = ((group, members, int(members.searchsorted(index))) for group, members in self.groups)
        return next((group, at) for group, members, at in places if at < len(members) and members[at] == index)

    def begin(
        self, mask: NDArray[np.bool_], start: Start | None, streams: Generators
    ) -> tuple[NDArray[np.float64], dict[tuple[str, ...], NDArray[np.bool_]]]:
        """Start the episodes in `mask`. Returns what was drawn and, for each set of names, which pendulums have it."""
        if (self._waiting & mask).any():
            self._regroup(mask)
        errors = np.zeros((len(ERRORS), len(mask)))
        owners: dict[tuple[str, ...], NDArray[np.bool_]] = {}
        for group, members in self.groups:
            if len(local := (mask if len(members) == len(mask) else mask[members]).nonzero()[0]):
                chosen = members[local]
                group.begin(local, chosen, start[chosen] if isinstance(start, np.ndarray) else start, streams, errors)
                if names := group.settings.drawn:
                    owners.setdefault(names, np.zeros(len(mask), bool))[chosen] = True
        return errors, owners

    def _regroup(self, mask: NDArray[np.bool_]) -> None:
        """Those in `mask` move to their assigned settings, and the others keep their episodes."""
        joining, staying = defaultdict(list), {}
        for index in np.flatnonzero(mask).tolist():
            joining[self.assigned[index]].append(index)
        for group, members in self.groups:
            if len(local := np.flatnonzero(~mask[members])):
                staying[group.settings] = members[local], group.simulator.columns(local)
        self.groups = []
        for settings in joining | staying:
            kept, columns = staying.get(settings, (np.empty(0, np.intp), None))
            members = np.sort(np.append(kept, np.array(joining[settings], np.intp)))
            self.groups.append((Pendulums(settings, len(members)), members))
            if columns is not None:
                self.groups[-1][0].simulator.set_columns(np.searchsorted(members, kept), columns)
        self._waiting[mask] = False

    def state(self) -> dict[str, Any]:
        groups = [
            (group.settings, members, group.simulator.columns(slice(len(members)))) for group, members in self.groups
        ]
        return {"groups": groups, "assigned": self.assigned.copy(), "waiting": self._waiting.copy()}

    def restore(self, state: dict[str, Any]) -> None:
        self.assigned, self._waiting = state["assigned"].copy(), state["waiting"].copy()
        self.groups = [(Pendulums(settings, len(members)), members) for settings, members, _ in state["groups"]]
        for (group, members), (_, _, columns) in zip(self.groups, state["groups"], strict=True):
            group.simulator.set_columns(slice(len(members)), columns)
