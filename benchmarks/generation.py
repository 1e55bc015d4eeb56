"""The speed of a `paper` generation: beside neat-python and the physics alone, by threads, and by size.

pip install ".[benchmarks]"; python benchmarks/generation.py

For AVX2 on a processor with AVX-512, put these in the environment:
NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx,+avx2,+fma,+bmi,+bmi2,+sse4.2,+popcnt
"""

import re
import time
from collections import Counter
from unittest import mock

import numba
import numpy as np
from neat_python_peer import peer_seconds

from neuro.compiled.lanes import zeros
from neuro.compiled.threads import Threads
from neuro.neat import pack
from neuro.search.run import Run
from rip_env import load_rig
from rip_env.controllers import search_law
from rip_env.physics.dynamics import load_state, step, store_state
from rip_env.physics.plant import Plant
from rip_env.simulation.episodes import BLOCK, total_costs
from rip_env.simulation.scenarios import unseen_starts
from rip_env.training.request import Request
from rip_env.training.setup import blank_controller, new_run

GENERATIONS, SEEDS, STRIDE, STEPS = 500, range(5), 25, 400_000
RIG = load_rig()
PLANT = Plant.of(RIG)
LANES = unseen_starts(13 * BLOCK).T.astype(np.float32, order="C")  # what 400 runs fill


@numba.njit(nogil=True, error_model="numpy")
def physics(plant, states, first, stop):
    zero = zeros(states, BLOCK)
    for lane in range(first * BLOCK, stop * BLOCK, BLOCK):
        x = load_state(states, lane, zero)
        for _ in range(1000):
            x = step(plant, x, zero + 1.0)
        store_state(states, lane, x)


def seconds(work, *arguments) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def paper_run(seed: int, threads: Threads, population: int = 100) -> Run:
    request = Request.default().changed(RIG, "paper", seed, None, {"neat": {"population": population}})
    return new_run(request, blank_controller(request), threads)


def advance(run: Run, generations: int) -> float:
    return seconds(lambda: list(run._rows(len(run.history) + generations)))


def physics_seconds(threads: Threads) -> float:
    states = LANES.copy()
    return sum(seconds(threads.split, lambda *blocks: physics(PLANT, states, *blocks), 13) for _ in range(STRIDE))


def generations(one: Threads, two: Threads) -> tuple[Counter, Run]:
    """Seconds a generation. The measurements take turns, so that a busy moment slows them alike."""
    total, kernel = Counter(), search_law._run

    def timed_kernel(*arguments):
        total["rollouts"] += seconds(kernel, *arguments)

    for seed in SEEDS:
        alone, paired = paper_run(seed, one), paper_run(seed, two)
        for _ in range(GENERATIONS // STRIDE):
            with mock.patch.object(search_law, "_run", timed_kernel):
                total["one"] += advance(alone, STRIDE)
            total.update(physics=physics_seconds(one), two=advance(paired, STRIDE), physics_two=physics_seconds(two))
    return Counter({key: value / GENERATIONS / len(SEEDS) for key, value in total.items()}), alone


def population_ratio(one: Threads) -> float:
    times = [[advance(paper_run(seed, one, size), 50) for size in (100, 1000)] for seed in SEEDS]
    return np.divide(*np.sum(times, axis=0)[::-1])


def starts_ratio(run: Run, one: Threads, count: int) -> float:
    practice = run.problem.practice
    arguments = practice.laws.many(pack(run._search._population._neat.population)), practice.coarse
    times = [[seconds(total_costs, *arguments, unseen_starts(n), one) for n in (10 * count, count)] for _ in range(5)]
    return np.divide(*np.sum(times, axis=0))


def vector_arithmetic() -> dict[str, int]:
    """Float32 additions, multiplications and divisions in the rollout's x86 code, by their width."""
    uncached = numba.njit(error_model="numpy")(search_law._run.py_func)  # cached code cannot be inspected
    signature = next(s for s in search_law._run.signatures if s[-1][-1].dtype == numba.float32)
    uncached.compile(signature)
    found = re.findall(r"v(?:add|sub|mul|div|fn?m(?:add|sub)\d+)([ps])s\t.*%([xyz]mm)", uncached.inspect_asm(signature))
    return dict(Counter(register if kind == "p" else "scalar" for kind, register in found))


def main() -> None:
    with Threads(1) as one, Threads(2) as two:
        advance(paper_run(0, one), 2), physics_seconds(one)  # compiles
        t, search = generations(one, two)
        peer = peer_seconds(search.problem.practice.laws.one(search.champion.candidate).wiring.scale.tolist())
        print(f"a generation on one core: {1e3 * t['one']:.2f} ms, {1e9 * t['one'] / STEPS:.1f} ns a step")
        print(f"neat-python: {peer:.2f} s, {peer / t['one']:.0f} times as long")
        print(f"the physics alone: {1e9 * t['physics'] / STEPS:.1f} ns a step")
        print(f"  times that: a generation {t['one'] / t['physics']:.2f}, rollouts {t['rollouts'] / t['physics']:.2f}")
        print(f"outside the rollouts: {1e3 * (t['one'] - t['rollouts']):.2f} ms, {1 - t['rollouts'] / t['one']:.1%}")
        print(
            f"2 threads against 1: {t['one'] / t['two']:.2f}; the physics alone {t['physics'] / t['physics_two']:.2f}"
        )
        print(f"ten times the population: {population_ratio(one):.1f} times the time")
        for count in (4, 32):
            print(f"ten times {count} starts: {starts_ratio(search, one, count):.1f} times the time")
        print(f"arithmetic instructions: {vector_arithmetic()}")


if __name__ == "__main__":
    main()
