"""The page's physics, controllers and guards, traced as for any other simulation and printed as JavaScript.

Each is a function on an array of rows. A pendulum has one array, whose first rows are `SHARED`.
"""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from neuro.symbolic import Memory, Real, clip, where, wrap
from neuro.symbolic.javascript import function_of
from neuro.symbolic.kernel import MemoryRows, Trace
from rip_env.physics.dynamics import State, tap
from rip_env.physics.family import with_tip_mass
from rip_env.physics.plant import Plant
from rip_env.physics.rig import MAX_DELAY_STEPS, Rig
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import Law
from rip_env.simulation.realism import Realism
from rip_env.simulation.world import Effects, World, move, observe, own_plant

_STATE = State._fields[:4]
_SEEN = tuple(f"seen_{name}" for name in _STATE)
_HAND = ("push", "grip", "hand")  # rad/s to add; 1 while the pendulum is held; the angle that it is pulled to
_SLIDERS = ("target", "gain", "added_delay", "friction", "tip_mass")
SHARED = (*_STATE, *_SEEN, "command", "fault", *_HAND, *_SLIDERS, *World._fields)
_MOST_DELAY = 0.04  # s that the slider adds
_HAND_RATE = 25.0  # rad/s: the natural frequency of the pendulum in a hand
_MOST_PULL = 400.0  # rad/s²


class Physics(NamedTuple):
    plant: Plant
    effects: Effects
    arm_limit: float

    @classmethod
    def of(cls, rig: Rig, realism: Realism | None) -> Self:
        """It has the sub-steps of `simulate`, and room for what the sliders add."""
        conditions = Conditions.of(rig, realism)
        effects = conditions.effects or Realism().effects(rig)
        delay_steps = effects.delay_steps + math.ceil(most_added_delay(rig) / rig.period - 1e-9)
        plant = conditions.plant._replace(sticks=conditions.plant.sticks or not conditions.plant.max_speed)
        return cls(plant, effects._replace(delay_steps=delay_steps, split=True), conditions.arm_limit)


def most_added_delay(rig: Rig) -> float:
    return min(_MOST_DELAY, MAX_DELAY_STEPS * rig.period)


def stated_world(rig: Rig, realism: Realism | None) -> list[float]:
    """As the rig's file has it."""
    exact = dataclasses.replace(realism or Realism(), variation=0, spring=0)
    return np.concatenate(exact.draw(rig, np.random.default_rng(0), 1)).tolist()


class Programs:
    """The functions of one page. Those that are alike are kept once, and all agree on the rows."""

    def __init__(self) -> None:
        self.sources: list[str] = []
        self.rows = MemoryRows()
        for name in SHARED:
            self.rows[name]

    def _added(self, memory: Memory, kept: Sequence[str]) -> int:
        """Its place among the sources. It stores what is `kept`, and the memory on which that depends."""
        results = {name: memory[name] for name in kept}
        source = function_of(self.rows.placed(memory.updates(results.values()) | results))
        if source not in self.sources:
            self.sources.append(source)
        return self.sources.index(source)

    def _memory(self) -> Memory:
        return self.rows.memory(Trace(np.float64))

    def push(self, physics: Physics) -> int:
        memory = self._memory()
        plant = own_plant(physics.plant, physics.effects, _world(memory, physics.plant))
        _store(memory, _STATE, tap(plant, _state(memory, _STATE), memory.push))
        return self._added(memory, _STATE)

    def sense(self, physics: Physics) -> int:
        memory = self._memory()
        world = _world(memory, physics.plant)
        _store(memory, _SEEN, observe(physics.effects, world, memory.part("world"), _state(memory, _STATE)))
        return self._added(memory, list(memory.written()))

    def control(self, law: Law, watched: Sequence[str]) -> int:
        memory = self._memory()
        own = memory.part("law")
        memory.command = law.rule.step(law.parameters[0].tolist(), own, _state(memory, _SEEN), memory.target)
        memory.fault = own.fault
        return self._added(memory, ["command", "fault", *(f"law.{name}" for name in watched)])

    def move(self, physics: Physics) -> int:
        memory, (plant, effects, arm_limit) = self._memory(), physics
        world = _world(memory, plant)
        own = own_plant(plant, effects, world)
        x = _pulled(own, _state(memory, _STATE), memory.grip, memory.hand)
        x = move(plant, effects, world, memory.part("world"), x, memory.command)
        _store(memory, _STATE, _within_stops(own, x, arm_limit) if arm_limit < math.inf else x)
        return self._added(memory, list(memory.written()))


def _state(memory: Memory, names: Sequence[str]) -> State:
    return State.of(*(memory[name] for name in names))


def _store(memory: Memory, names: Sequence[str], x: State) -> None:
    for name, value in zip(names, x, strict=False):
        memory[name] = value


def _world(memory: Memory, plant: Plant) -> World:
    """With what the sliders say. Their friction is a share of the drive's limit."""
    world = World(*(memory[name] for name in World._fields))
    changed = with_tip_mass(world, memory.tip_mass)._replace(delay=world.delay + memory.added_delay / plant.period)
    if plant.max_speed:  # a stepper does as it is told
        return changed
    friction = world.arm_friction + memory.friction * plant.command_limit * world.torque_per_unit
    return changed._replace(torque_per_unit=memory.gain * world.torque_per_unit, arm_friction=friction)


def _pulled(plant: Plant, x: State, grip: Real, hand: Real) -> State:
    """A hand is a critically damped spring, as stiff as the period allows."""
    rate = min(_HAND_RATE, 0.4 / plant.period)
    pull = clip(rate**2 * wrap(hand - x.alpha) - 2 * rate * x.alpha_dot, _MOST_PULL)
    return tap(plant, x, grip * pull * plant.period)


def _within_stops(plant: Plant, x: State, limit: float) -> State:
    """The arm stops dead, and the pendulum keeps its own momentum."""
    lost = where((abs(x.theta) > limit) & (x.theta * x.theta_dot > 0.0), x.theta_dot, 0.0)
    alpha_dot = x.alpha_dot - plant.C * x.cos / plant.B * lost
    return x._replace(theta=clip(x.theta, limit), theta_dot=x.theta_dot - lost, alpha_dot=alpha_dot)
