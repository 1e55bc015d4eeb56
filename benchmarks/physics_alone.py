"""The peer of the timed loops: the ideal rig's RK4 in float32, with no controller and no scores."""

import time

import numpy as np

from neuro.compiled.threads import Threads
from neuro.symbolic import Memory, repeat
from neuro.symbolic.kernel import LANES, Kernel, Trace
from rip_env.physics.dynamics import State
from rip_env.physics.plant import Plant
from rip_env.simulation.scenarios import unseen_starts
from rip_env.simulation.world import World, move

STEPS = 400_000  # of a `paper` generation
_BLOCKS = 13  # that its 400 episodes fill


def seconds(work, *arguments) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def _kernel() -> Kernel:
    trace, plant, first = Trace(np.float32), Plant.of("qube-servo-2"), Memory()
    world = World(*[0.0] * len(World._fields))
    State.of(*map(trace.row, range(4))).store(first)

    def step(memory: Memory) -> None:
        move(plant, None, world, Memory(), State.load(memory), trace.row(0)).store(memory)

    return Kernel(trace, dict(enumerate(State.load(repeat(1000, step, first.written(), trace)))))


_STARTS = unseen_starts(_BLOCKS * LANES).T.astype(np.float32, order="C")
_JOB = _kernel().on(_STARTS, np.empty((6, _BLOCKS * LANES), np.float32))


def physics_seconds(threads: Threads) -> float:
    """For STEPS steps."""
    turn = np.zeros(1, np.int64)
    return seconds(threads.split, lambda *_: _JOB.share(turn), _BLOCKS) * STEPS / (1000 * _BLOCKS * LANES)
