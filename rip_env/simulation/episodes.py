"""Whole episodes of many controllers on many cases in a traced loop, with SIMD across cases and threads on blocks."""

import functools
from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from neuro.symbolic import Memory, Real, equal, is_zero, repeat, where
from neuro.symbolic.kernel import LANES, Kernel, Trace
from rip_env.physics.dynamics import State, tap
from rip_env.physics.family import with_tip_mass
from rip_env.physics.plant import Plant
from rip_env.simulation.conditions import START_FIELDS, Conditions, world_in
from rip_env.simulation.scoring import Scores, Tally, begin_tally, count_step
from rip_env.simulation.task import LIMIT, Task, Upset, target_at
from rip_env.simulation.world import Effects, World, move, observe, own_plant

# What is tallied. Less is quicker.
EVERYTHING = Tally._fields
TRAINING = tuple(name for name in EVERYTHING if name not in ("shaped", "settling_steps", "unheld_steps"))
CASE_FIELDS = len(START_FIELDS) + len(World._fields) + len(Upset._fields)
_FLUSH = 2.0**-10  # adding and subtracting it in float32 rounds away less than 1e-10


class Rule(Hashable, Protocol):
    """A controller's step, without its numbers. It is hashable, since its loops are kept."""

    def step(self, parameters: Sequence[Real], memory: Memory, seen: State, target: Real) -> Real:
        """The command. A rule that stops the drive says why in `memory.fault`."""


class Episode(NamedTuple):
    """The parts of an episode around its controller, on a case's numbers and a memory."""

    plant: Plant
    effects: Effects | None
    task: Task
    dead_zone: float
    is_quick: bool  # in float32, for a search
    tallied: tuple[str, ...]
    remembered: tuple[str, ...] = ()  # fields of the law's memory, whose last values follow the tallies

    @property
    def dtype(self) -> type[np.floating[Any]]:
        return np.float32 if self.is_quick else np.float64

    @property
    def steps(self) -> int:
        return self.task.steps(self.plant.period)[0]

    def begin(self, case: Sequence[Real], memory: Memory) -> None:
        start = State.of(*case[: len(START_FIELDS)])
        start.store(memory)
        begin_tally(memory.part("tally"), self.task, self.plant, start)

    def sense(self, case: Sequence[Real], memory: Memory) -> tuple[State, Real]:
        """What the controller sees, and its target."""
        seen = observe(self.effects, world_in(case), memory.part("world"), State.load(memory))
        return seen, target_at(self.task, self.plant.period, memory.part("tally").steps)

    def advance(self, case: Sequence[Real], memory: Memory, command: Real) -> None:
        world, steps = world_in(case), memory.part("tally").steps
        upset = Upset(*case[-len(Upset._fields) :]) if self.task.has_upsets else Upset(self.task.push)
        upset_step = round(self.task.push_time / self.plant.period)
        if self.task.has_upsets:
            changed = with_tip_mass(world, upset.tip_mass)
            changed = changed._replace(torque_per_unit=(1.0 - upset.sag) * world.torque_per_unit)
            world = World(
                *(
                    old if new is old else where(steps < upset_step, old, new)
                    for old, new in zip(world, changed, strict=True)
                )
            )
        x = move(self.plant, self.effects, world, memory.part("world"), State.load(memory), command)
        if not is_zero(upset.push):
            x = tap(own_plant(self.plant, self.effects, world), x, where(equal(steps + 1, upset_step), upset.push, 0.0))
        if self.is_quick:  # a perfect balance would decay to subnormal floats, which are slow
            x = State(*((value + _FLUSH) - _FLUSH for value in x[:4]), x.sin, x.cos)  # type: ignore[call-arg]
        x.store(memory)
        target = target_at(self.task, self.plant.period, steps)
        count_step(memory.part("tally"), self.task, self.plant, self.dead_zone, x, command, target)

    def table(self, cases: NDArray[np.float64], multiple: int) -> NDArray[Any]:
        """(CASE_FIELDS, columns), with the cases repeated up to a multiple of so many columns."""
        columns = np.arange(-(-len(cases) // multiple) * multiple) % len(cases)
        table = np.zeros((CASE_FIELDS, len(columns)), self.dtype)
        table[: cases.shape[1]] = cases[columns].T
        return table


class Law:
    """Controllers that share a rule."""

    @property
    def rule(self) -> Rule:
        raise NotImplementedError

    @property
    def parameters(self) -> NDArray[np.float64]:
        """(controllers, count)."""
        raise NotImplementedError

    @property
    def unusable(self) -> NDArray[np.bool_]:
        """For each controller, whether it gets the worst scores whatever it does."""
        return np.zeros(len(self.parameters), bool)

    def for_ideal_drive(self) -> Self:
        """Adding for a dead zone that is not there would only shake the arm."""
        raise NotImplementedError

    def tallies(self, episode: Episode, cases: NDArray[np.float64], threads: Threads) -> NDArray[Any]:
        """(tallied, controllers, columns), of which the first columns are the cases."""
        with np.errstate(over="ignore"):
            parameters = self.parameters.astype(episode.dtype, order="C")
        kernel = _episode_loop(episode, self.rule, parameters.shape[1])
        table = episode.table(cases, kernel.lanes)
        totals = np.empty((len(parameters), len(episode.tallied + episode.remembered), table.shape[1]), episode.dtype)
        job, turn = kernel.on(table, totals, parameters), np.zeros(1, np.int64)
        threads.split(lambda *_: job.share(turn), job.size)
        return totals.swapaxes(0, 1)


@functools.lru_cache(128)
def _episode_loop(episode: Episode, rule: Rule, n_parameters: int) -> Kernel:
    trace = Trace(episode.dtype)
    parameters = [trace.parameter(number) for number in range(n_parameters)]
    case = [trace.row(number) for number in range(CASE_FIELDS)]

    def step(memory: Memory) -> None:
        command = rule.step(parameters, memory.part("law"), *episode.sense(case, memory))
        episode.advance(case, memory, command)

    first = Memory()
    episode.begin(case, first)
    last = repeat(episode.steps, step, first.written(), trace)
    tally = last.part("tally")
    tally.fault = last.part("law").fault
    lanes = LANES if episode.is_quick else LANES // 2  # as many bytes in either precision
    results = [*(tally[name] for name in episode.tallied), *(last.part("law")[name] for name in episode.remembered)]
    return Kernel(trace, dict(enumerate(results)), lanes)


def rollout(
    law: Law,
    conditions: Conditions,
    cases: NDArray[np.float64],
    threads: Threads,
    *,
    quick: bool = False,
    tallied: Collection[str] = EVERYTHING,
) -> Scores:
    """Run every controller on every one of `cases` (cases, fields). No result depends on its neighbours.

    A `quick` run is a search's: it is in float32, and its faults are `Effects.is_rough`. A score is NaN, or false,
    unless what it needs is `tallied`.
    """
    return _scores(_tallies(law, conditions, cases, threads, quick, tuple(tallied)), tallied, conditions, cases)


def rollout_with_memory(
    law: Law,
    conditions: Conditions,
    cases: NDArray[np.float64],
    threads: Threads,
    tallied: Collection[str],
    remembered: Collection[str],
) -> tuple[Scores, dict[str, NDArray[Any]]]:
    """A quick run, and the last values of these fields of its memory."""
    found = _tallies(law, conditions, cases, threads, True, tuple(tallied), tuple(remembered))
    memory = dict(zip(remembered, found[len(tallied) :], strict=True))
    return _scores(found[: len(tallied)], tallied, conditions, cases), memory


def _scores(found: NDArray[Any], tallied: Collection[str], conditions: Conditions, cases: NDArray[Any]) -> Scores:
    totals = np.full((len(EVERYTHING), *found.shape[1:]), np.nan)
    totals[[EVERYTHING.index(name) for name in tallied]] = found
    return Scores.of(totals, conditions, conditions.calm(cases.T))


def total_costs(law: Law, conditions: Conditions, cases: NDArray[np.float64], threads: Threads) -> NDArray[np.float64]:
    """Each controller's cost over all the cases, in a quick run."""
    (errors,) = _tallies(law, conditions, cases, threads, True, ("error",))
    total = (errors * conditions.plant.period).sum(axis=1, dtype=np.float64)
    return np.where(total < LIMIT, total, np.inf)


def _tallies(
    law: Law,
    conditions: Conditions,
    cases: NDArray[Any],
    threads: Threads,
    quick: bool,
    tallied: tuple[str, ...],
    remembered: tuple[str, ...] = (),
) -> NDArray[Any]:
    effects = conditions.effects and conditions.effects._replace(is_rough=quick)
    episode = Episode(conditions.plant, effects, conditions.task, conditions.dead_zone, quick, tallied, remembered)
    totals = law.tallies(episode, cases, threads)[:, :, : len(cases)]
    totals[:, law.unusable] = np.inf
    return totals
