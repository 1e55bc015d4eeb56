"""Pendulums in groups that share their settings. Both environments are made of these, so they cannot differ."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rip_env.env.settings import MOVING, Settings
from rip_env.physics.family import TEST_RIGS, Ratios, rigs_for_testing
from rip_env.simulation.draws import ERRORS, SEEDS, SPRING_ROW, Generators
from rip_env.simulation.observations import Observer, Reward, rewards
from rip_env.simulation.scenarios import RANDOM
from rip_env.simulation.set_points import set_points
from rip_env.simulation.simulator import CLOCK, COMMAND, RIG_NUMBER, TARGET, TARGET_SEED, Simulator, Start

RANDOM_TARGET = 1.0  # rad either side, or half the way to the end stops if that is less
_MOVING_SHARE = 0.5  # of that, for a moving one, so that its steps are no larger
Indices = NDArray[np.intp]
Seeds = Mapping[int, int] | None  # of the pendulums whose generators are new, by their places


class Pendulums:
    def __init__(self, settings: Settings, count: int) -> None:
        self.settings = settings
        self.simulator = Simulator(settings.conditions, count)
        self.simulator.notes[RIG_NUMBER] = -1
        self.drawn = settings.drawn
        self.has_target = settings.target is not None
        self._target_moves = callable(settings.target) or settings.target == MOVING
        self._target_size = min(RANDOM_TARGET, settings.conditions.arm_limit / 2)
        self._limit = settings.rig.command_limit
        self._targets = self._target_range()

    def begin(
        self,
        columns: Indices,
        places: Indices,
        start: Start | None,
        streams: Generators,
        errors: NDArray[Any],
        seeds: Seeds = None,
    ) -> None:
        """Start some episodes, as `Simulator.begin_some` does. The errors are those of `Realism.ranges`."""
        simulator = self.simulator
        start = self.settings.scenario if start is None else start
        simulator.begin_some(columns, places, start, streams, errors, self._targets)
        if self.drawn is ERRORS and (spring := self.settings.rig.arm.spring):
            errors[SPRING_ROW, places] -= spring
        if self.settings.split == "test":
            ratios = rigs_for_testing()[:, self._next_test_rigs(columns, places, seeds or {})]
            errors[: len(ratios), places] = ratios
            simulator.replace_rigs(columns, Ratios(*ratios))
        if self._target_moves:
            simulator.notes[TARGET_SEED, columns] = np.floor(simulator.table[TARGET, columns])
            simulator.notes[CLOCK, columns] = 0
            self._move_targets(columns)

    def _target_range(self) -> tuple[float, float] | None:
        """Of what a reset draws. For a moving target, that is its seed."""
        target = self.settings.target
        if target == RANDOM:
            return -self._target_size, self._target_size
        if target == MOVING:
            return 0.0, float(SEEDS)
        return (target, target) if isinstance(target, float) else None

    def _next_test_rigs(self, columns: Indices, places: Indices, seeds: Mapping[int, int]) -> Indices:
        """A seed names a rig, and a reset without one goes on to the next."""
        numbers = self.simulator.notes[RIG_NUMBER]
        for column, place in zip(columns.tolist(), places.tolist(), strict=True):
            numbers[column] = seeds.get(place, numbers[column] + 1) % TEST_RIGS
        return numbers[columns].astype(np.intp)

    def _move_targets(self, columns: Indices | slice) -> None:
        simulator, target = self.simulator, self.settings.target
        if callable(target):
            steps, which = np.unique(simulator.notes[CLOCK, columns], return_inverse=True)
            simulator.table[TARGET, columns] = set_points(target, steps.tolist(), self.settings.period)[which]
        else:
            simulator.wander(_MOVING_SHARE * self._target_size)

    def step(self, actions: Any, reward: Reward, columns: int | slice = slice(None)) -> Any:
        """`actions` are within ±1. Returns the rewards. With 0 for `columns`, both are numbers and not arrays."""
        simulator = self.simulator
        table = simulator.table
        table[COMMAND, columns] = actions * self._limit
        simulator.step()
        paid = rewards(reward, table[:, columns], actions)
        if self._target_moves:  # only now, since a step is scored by the target that the agent was shown
            simulator.notes[CLOCK] += 1
            self._move_targets(slice(None))
        return paid

    def observations(self, observer: Observer) -> NDArray[np.float32]:
        return observer(self.simulator.seen, self.simulator.table[TARGET] if self.has_target else None)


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
        self, mask: NDArray[np.bool_], start: Start | None, streams: Generators, seeds: Seeds
    ) -> tuple[NDArray[np.float64], dict[tuple[str, ...], NDArray[np.bool_]]]:
        """Start the episodes in `mask`. Returns what was drawn and, for each set of names, which pendulums have it."""
        if np.count_nonzero(self._waiting & mask):
            self._regroup(mask)
        errors = np.zeros((len(ERRORS), len(mask)))
        owners: dict[tuple[str, ...], NDArray[np.bool_]] = {}
        for group, members in self.groups:
            if len(local := (mask if len(members) == len(mask) else mask[members]).nonzero()[0]):
                chosen = members[local]
                own_start = start[chosen] if isinstance(start, np.ndarray) else start
                group.begin(local, chosen, own_start, streams, errors, seeds)
                if names := group.drawn:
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
