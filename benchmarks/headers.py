"""Controllers evolved for each rig and seed, judged through their exported headers in the simulator of bench.c.

python benchmarks/headers.py default|narrow|typical|wide|angles [RIG ...] [--seeds 5] [--without PART] [--keep FOLDER]
"""

import argparse
import time
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import pandas as pd
from bench import Bench
from joblib import Parallel, delayed

import rip_env
from rip_env.physics.rig import built_in_rigs
from rip_env.training import curriculum
from rip_env.training.config import PRESETS

EXAMPLES = Path(__file__).parents[1] / "examples"
SHORT = {"polish_generations": 1000, "rounds": 1}  # for the ablation
PARTS = {
    "nothing": {},
    "memory": {"inputs": [s for s in PRESETS["robust"].inputs if "command" not in s], "neat": {"recurrent": False}},
    "dbm": {"neat": {"odds": {"dbm": 0}}},
    "neat": {"random_generations": 1, "heat_generations": 180},  # the heats get the time that is saved
}


def evolve(rig: str, kind: str, seed: int, without: str | None) -> rip_env.EvolutionResult:
    settings = {"default": {}, "angles": {"config": EXAMPLES / "angles.toml"}}.get(kind)
    if settings is None:
        settings = {"preset": "robust", "uncertainty": kind, "config": SHORT | PARTS[without] if without else None}
    phases = curriculum.attempt_phases  # without NEAT-DBM, an attempt is the best of its random minimal networks
    with (
        mock.patch.object(curriculum, "attempt_phases", lambda c: phases(c)[-1:])
        if without == "neat"
        else nullcontext()
    ):
        return rip_env.evolve_controller(rig, seed, threads=1, **settings)


def measure(rig: str, kind: str, seed: int, without: str | None, keep: Path | None) -> dict[str, float]:
    began = time.process_time()
    result = evolve(rig, kind, seed, without)
    report, network = result.report, result.controller.network
    row = {"core_seconds": time.process_time() - began, "connections": len(network.links), "cost": report.cost}
    row |= {"solved_and_quiet": float(report.solved and report.quiet)}
    if keep:
        result.controller.save(keep / f"{report.rig.name}-{kind}-{seed}.json")
    with Bench(result.controller) as bench:
        row["header_solved"] = bench.scenarios()[0].sum()
        if not result.controller.uncertainty:
            return row | {
                "unseen": report.unseen_solved,
                "unseen_cost": report.unseen_cost,
                "header_unseen": bench.unseen(),
            }
        row |= {"own_trials": report.hardware.held, "memory_cut": result.held_without_memory}
        row["held"], row["rms"] = bench.trials(kind)
        if kind == "typical" and not without:
            row |= {"narrow": bench.trials("narrow")[0], "set_point": bench.trials(kind, step=0.5)[0]}
        if kind == "wide" and rig == "qube-servo-2":
            row["real"], row["real_rms"] = bench.trials("narrow", rip_env.load_rig(EXAMPLES / "real-qube.toml"))
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["default", "narrow", "typical", "wide", "angles"])
    parser.add_argument("rigs", nargs="*", default=built_in_rigs())
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--without", choices=PARTS, help="a part to leave out of a shortened robust run")
    parser.add_argument("--keep", type=Path, help="a folder for the controllers")
    options = parser.parse_args()
    jobs = [
        (rig, options.kind, seed, options.without, options.keep)
        for rig in options.rigs
        for seed in range(options.seeds)
    ]
    rows = Parallel(-1, return_as="generator")(delayed(measure)(*job) for job in jobs)
    for rig in options.rigs:
        runs = pd.DataFrame([next(rows) for _ in range(options.seeds)])
        print(f"\n{rig}\n{pd.concat([runs, runs.agg(['min', 'median', 'max'])]).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
