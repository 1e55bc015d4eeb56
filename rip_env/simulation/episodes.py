"""The one compiled episode loop: many controllers on many cases, with SIMD across lanes and threads across blocks."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from neuro.compiled.jit import pasted, take_turn
from neuro.compiled.lanes import aligned, load, store, zeros
from neuro.compiled.threads import Threads
from rip_env.physics.dynamics import flushed, load_state
from rip_env.physics.plant import Plant
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.linear_loop import Gains
from rip_env.simulation.scoring import Scores, Tally, count_cost, count_rest, count_step, new_tally, store_tally
from rip_env.simulation.task import LIMIT, Task, target_at
from rip_env.simulation.world import Effects, move, observe, table_rows

BLOCK = 32  # lanes stepped together: enough independent work to hide the latency of RK4's chain
NARROW = 4  # a controller gets a multiple of this many lanes
COST, TRAINING, EVERYTHING = range(3)  # what is tallied; less is quicker


class Job(NamedTuple):
    """Lane n of `totals` is controller n // group on case n % group."""

    plant: Plant
    task: Task
    effects: Effects | None
    dead_zone: float
    cases: NDArray[Any]  # (fields, group + BLOCK)
    controllers: int
    group: int
    steps: tuple[int, int]  # of the episode, and of its hold
    detail: int
    turn: NDArray[np.int64]  # the next block; each thread takes one as it comes free
    totals: NDArray[Any]


class Law(Protocol):
    """Controllers of one kind, as a named tuple that compiled code can take."""

    @property
    def unusable(self) -> NDArray[np.bool_]:
        """For each controller, whether it gets the worst scores whatever it does."""

    def astype(self, dtype: DTypeLike) -> Self: ...

    def for_ideal_drive(self) -> Self:
        """Adding for a dead zone that is not there would only shake the arm."""

    def gains(self) -> Gains:
        """At upright, for controllers of one structure. A dead zone's inverse is left out, as the dead zone is."""

    def run(self, job: Job) -> None:
        """Call a kernel that calls this law's `episode_loop`."""


def episode_loop(
    allocate: Callable[..., Any], begin: Callable[..., None], act: Callable[..., Any]
) -> Callable[..., None]:
    """The loop, specialised to a control law's three compiled functions.

    - `allocate(law, count, dtype)` gives working memory for `count` controllers on one block.
    - `begin(law, members, memory, zero)` resets it, and gives each numbered controller an equal share of the lanes.
    - `act(law, memory, seen, target)` gives the commands for one step.
    """

    @pasted
    def run_blocks(law: Any, job: Job) -> None:
        plant, task, effects, dead_zone, cases, controllers, group, (steps, hold), detail, turn, totals = job
        zero, world = zeros(cases, BLOCK), aligned(table_rows(effects), BLOCK, cases.dtype)
        share = min(group & -group, BLOCK)  # their greatest common divisor: so many lanes in a row have one controller
        members = np.empty(BLOCK // share, np.int64)
        memory = allocate(law, len(members), cases.dtype)
        while True:
            lane = take_turn(turn) * BLOCK
            if lane >= totals.shape[1]:
                return
            for member in range(len(members)):
                members[member] = min((lane + member * share) // group, controllers - 1)
            begin(law, members, memory, zero)
            for row in range(len(world)):
                store(world, row, 0, load(cases, 4 + row, lane % group, zero) if 4 + row < len(cases) else zero)
            x = load_state(cases, lane % group, zero)
            tally = new_tally(task, plant, x)
            for t in range(steps):
                target = target_at(task, plant.period, t)
                command = act(law, memory, observe(effects, world, 0, x), target)
                x = flushed(move(plant, effects, world, 0, x, command))
                if detail == COST:
                    tally = count_cost(tally, target, x)
                else:
                    tally = count_step(tally, task, plant, x, command, dead_zone, t, t >= steps - hold)
                if detail == EVERYTHING:
                    tally = count_rest(tally, task, plant, x, t)
            store_tally(totals, lane, tally)

    return run_blocks


def rollout(
    law: Law,
    conditions: Conditions,
    cases: NDArray[np.float64],
    threads: Threads,
    dtype: DTypeLike = np.float64,
    detail: int = EVERYTHING,
) -> Scores:
    """Run every controller on every one of `cases` (cases, fields). No result depends on its neighbours.

    With a `detail` of TRAINING, the shaped error and the settling time are NaN, and nothing counts as solved.
    """
    totals = _tallies(law, conditions, cases, threads, dtype, detail)
    if detail == TRAINING:
        tally = Tally(*totals)
        tally.shaped[:] = tally.settling_steps[:] = np.nan
    return Scores.of(totals, conditions)


def total_costs(law: Law, conditions: Conditions, cases: NDArray[np.float64], threads: Threads) -> NDArray[np.float64]:
    """Each controller's cost over all the cases, in float32."""
    errors = Tally(*_tallies(law, conditions, cases, threads, np.float32, COST)).error
    total = (errors * conditions.plant.period).sum(axis=1, dtype=np.float64)
    return np.where(total < LIMIT, total, np.inf)


def _tallies(
    law: Law, conditions: Conditions, cases: NDArray[np.float64], threads: Threads, dtype: DTypeLike, detail: int
) -> NDArray[Any]:
    """(fields, controllers, cases)."""
    plant, task, effects, unusable = conditions.plant, conditions.task, conditions.effects, law.unusable
    group = -(-len(cases) // NARROW) * NARROW
    blocks = -(-len(unusable) * group // BLOCK)
    lanes = cases.T[:, np.arange(group + BLOCK) % group % len(cases)].astype(dtype, order="C")
    totals, turn = np.empty((len(Tally._fields), blocks * BLOCK), dtype), np.zeros(1, np.int64)
    steps = task.steps(plant.period)
    job = Job(plant, task, effects, conditions.dead_zone, lanes, len(unusable), group, steps, detail, turn, totals)
    law = law.astype(dtype)
    threads.split(lambda *_: law.run(job), blocks)
    table = totals[:, : len(unusable) * group].reshape(len(totals), -1, group)[:, :, : len(cases)]
    if unusable.any():
        table[:, unusable] = np.inf
    return table
