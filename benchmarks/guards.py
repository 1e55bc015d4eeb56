"""How often the guard stops a sound rig, and how soon it stops a failed one, in the simulator of bench.c.

python benchmarks/guards.py CONTROLLER [CONTROLLER ...]
"""

import sys
from collections import Counter

import numpy as np
from bench import FAILURES, Bench

import rip_env
from rip_env.controllers.guard import FAULTS

WITHIN = dict(zip(FAILURES, (0.7, 2, 3), strict=True))  # s


def named(faults: np.ndarray) -> dict[str, int]:
    return dict(Counter(list(FAULTS)[int(fault) - 1] for fault in faults if fault))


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


if __name__ == "__main__":
    main(sys.argv[1:])
