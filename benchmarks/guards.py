"""How often the guard stops a sound rig, and how soon it stops a failed one, in the simulator of bench.c.

python benchmarks/guards.py CONTROLLER [CONTROLLER ...]
"""

import sys
from collections import Counter

import numpy as np
from bench import FAILURES, NO_PENDULUM, STUCK_COMMAND, Bench

import rip_env
from rip_env.controllers.guard import FAULTS

WITHIN = dict(zip(FAILURES, (0.5, 2, 3), strict=True))  # s


def named(faults: np.ndarray) -> dict[str, int]:
    return dict(Counter(list(FAULTS)[int(fault) - 1] for fault in faults if fault))


def impacts(bench: Bench, uncertainty: str, count: int = 100) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For failures that leave the arm's sensor and the motor sound. They come at any time of a swing-up or a hold."""
    rng = np.random.default_rng(0)
    times, stuck = rng.uniform(0, 4, count), bench.rig.command_limit * rng.uniform(-1.3, 1.3, count).clip(-1, 1)
    numbers = {
        "frozen pendulum": FAILURES["frozen pendulum"][0],
        "no pendulum": NO_PENDULUM,
        "stuck command": STUCK_COMMAND,
    }
    return {
        name: bench.impacts(uncertainty, count, failure=number, failure_time=times, seconds=8.0, stuck=stuck)
        for name, number in numbers.items()
    }


def main(paths: list[str]) -> None:
    for path in paths:
        controller = rip_env.Controller.load(path)
        uncertainty = controller.uncertainty or "narrow"
        with Bench(controller) as bench:
            faults, lost = bench.false_stops(uncertainty)
            print(f"{path}\n  of {len(faults)} trials that hold, the guard loses {lost} and stops {named(faults)}")
            for failure, limit in WITHIN.items():
                seconds, faults = bench.stops(failure, uncertainty)
                times = f"median {np.median(seconds):.2f} s, worst {seconds.max():.2f} s"
                print(f"  {failure}: {np.mean(seconds <= limit):.1%} within {limit} s; {times}; {named(faults)}")
            for failure, (speeds, faults) in impacts(bench, uncertainty).items():
                reached = f"{np.count_nonzero(speeds)} reach a stop, at up to {speeds.max():.1f} rad/s"
                print(f"  {failure}, at any time: {reached}, and {np.sum(speeds >= 3)} at 3 or more; {named(faults)}")


if __name__ == "__main__":
    main(sys.argv[1:])
