"""The speed of a `paper` generation: beside neat-python and the physics alone, by threads, and by size.

pip install ".[benchmarks]"; python benchmarks/generation.py

For AVX2 on a processor with AVX-512, put these in the environment:
NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx,+avx2,+fma,+bmi,+bmi2,+sse4.2,+popcnt
"""

from collections import Counter
from unittest import mock

from neat_python_peer import peer_seconds
from physics_alone import STEPS, physics_seconds, seconds

from neuro.compiled.threads import Threads
from neuro.search.run import Run
from rip_env.training.request import Request
from rip_env.training.setup import blank_controller, new_run

GENERATIONS, SEEDS, STRIDE = 500, range(5), 25


def paper_request(seed: int, population: int = 100) -> Request:
    return Request.default().changed(None, "paper", seed, None, {"neat": {"population": population}})


def paper_run(seed: int, threads: Threads, population: int = 100) -> Run:
    request = paper_request(seed, population)
    return new_run(request, blank_controller(request), threads)


def advance(run: Run, generations: int) -> float:
    return seconds(lambda: list(run._rows(len(run.history) + generations)))


def generations(one: Threads, two: Threads) -> dict[str, float]:
    """Seconds a generation. The measurements take turns, so that a busy moment slows them alike."""
    total, split = Counter(), one.split

    def timed_split(*arguments):
        total["rollouts"] += seconds(split, *arguments)

    for seed in SEEDS:
        alone, paired = paper_run(seed, one), paper_run(seed, two)
        for _ in range(GENERATIONS // STRIDE):
            with mock.patch.object(one, "split", timed_split):
                total["one"] += advance(alone, STRIDE)
            total["two"] += advance(paired, STRIDE)
            total["physics"] += sum(physics_seconds(one) for _ in range(STRIDE))
            total["physics on two"] += sum(physics_seconds(two) for _ in range(STRIDE))
    return {key: value / GENERATIONS / len(SEEDS) for key, value in total.items()}


def main() -> None:
    with Threads(1) as one, Threads(2) as two:
        advance(paper_run(0, one), 2)  # compiles
        t = generations(one, two)
        small, large = (sum(advance(paper_run(seed, one, size), 50) for seed in SEEDS) for size in (100, 1000))
    peer = peer_seconds([each.scale for each in blank_controller(paper_request(0)).inputs])
    print(f"a generation on one core: {1e3 * t['one']:.2f} ms, {1e9 * t['one'] / STEPS:.1f} ns a step")
    print(f"neat-python: {peer:.2f} s, {peer / t['one']:.0f} times as long")
    print(f"over the physics alone: a generation {t['one'] / t['physics']:.2f}")
    print(f"outside the rollouts: {1 - t['rollouts'] / t['one']:.1%}")
    print(f"2 threads against 1: {t['one'] / t['two']:.2f}; the physics alone {t['physics'] / t['physics on two']:.2f}")
    print(f"ten times the population: {large / small:.1f} times the time")


if __name__ == "__main__":
    main()
