"""Control from the angles alone, with memory and without.

python benchmarks/recurrence.py
"""

import tomllib
from pathlib import Path

import pandas as pd

import rip_env

CONFIG = tomllib.loads((Path(__file__).parents[1] / "examples/angles.toml").read_text())
GENERATIONS, SEEDS = 800, 10


def measure(seed: int, recurrent: bool) -> dict[str, float]:
    config = CONFIG | {"neat": CONFIG["neat"] | {"recurrent": recurrent}}
    report = rip_env.evolve_controller(seed=seed, generations=GENERATIONS, config=config).report
    solved = [run.solved for run in report.runs.values()]
    return {"both_stabilise": all(solved[:2]), "both_swing_up": all(solved[2:]), "unseen": report.unseen_solved}


def main() -> None:
    for recurrent in (True, False):
        runs = pd.DataFrame([measure(seed, recurrent) for seed in range(SEEDS)])
        print(f"\nmemory: {recurrent}\n{runs}\n{runs.iloc[:, :2].sum().to_dict()} of {SEEDS}", flush=True)


if __name__ == "__main__":
    main()
