"""Controllers evolved for each rig and seed, judged through their exported headers in the simulator of bench.c.

python benchmarks/headers.py default|typical|robust|ideal|angles [RIG ...] [--seeds 5] [--keep FOLDER]
"""

import argparse
import time
from pathlib import Path

import pandas as pd
from bench import Bench
from joblib import Parallel, delayed

import rip_env
from rip_env.physics.rig import built_in_rigs

EXAMPLES = Path(__file__).parents[1] / "examples"
SETTINGS = {"angles": {"config": EXAMPLES / "angles.toml"}, "typical": {"uncertainty": "typical"}}


def measure(rig: str, kind: str, seed: int, keep: Path | None) -> dict[str, float]:
    settings = SETTINGS.get(kind, {"preset": kind})
    rip_env.evolve_controller(rig, generations=1, threads=1, **settings)  # loads the kernels
    began = time.process_time()
    result = rip_env.evolve_controller(rig, seed, threads=1, **settings)
    report, uncertainty = result.report, result.controller.uncertainty
    row = {"core_seconds": time.process_time() - began, "attempts": result.history["attempt"].max()}
    row |= {"links": len(result.controller.network.links), "cost": report.cost, "solved": float(report.solved)}
    if keep:
        result.controller.save(keep / f"{report.rig.name}-{kind}-{seed}.json", overwrite=True)
    with Bench(result.controller) as bench:
        row["header_solved"] = bench.scenarios()[0].sum()
        if not uncertainty:
            return row | {
                "quiet": float(report.quiet),
                "unseen": report.unseen_solved,
                "unseen_cost": report.unseen_cost,
            }
        row |= {"own_trials": report.hardware.held, "own_rms": report.hardware.rms_volts}
        row["least_gain"], row["most_gain"] = report.analysis.gain_margins
        row["delay_periods"] = report.analysis.delay_margin / report.rig.period
        row["passes"] = float(result.holds)
        row["held"], row["rms"] = bench.trials(uncertainty)
        row["set_point"] = bench.trials(uncertainty, step=0.5)[0]
        row["held_at_typical"], row["rms_at_typical"] = bench.trials("typical", count=500)
        if rig == "qube-servo-2":
            row["ten_minutes"] = bench.still_held(uncertainty, 50, seconds=600.0)
            for after in (6, 10):
                row[f"pushed_{after}s"] = bench.still_held(uncertainty, 300, seconds=6 + after, push=7, push_time=6)
            row["real"], row["real_rms"] = bench.trials("narrow", rip_env.load_rig(EXAMPLES / "real-qube.toml"))
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["default", "typical", "robust", "ideal", "angles"])
    parser.add_argument("rigs", nargs="*", default=built_in_rigs())
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a folder for the controllers")
    options = parser.parse_args()
    jobs = [(rig, options.kind, seed, options.keep) for rig in options.rigs for seed in range(options.seeds)]
    rows = Parallel(-1, return_as="generator")(delayed(measure)(*job) for job in jobs)
    for rig in options.rigs:
        runs = pd.DataFrame([next(rows) for _ in range(options.seeds)])
        print(f"\n{rig}\n{pd.concat([runs, runs.agg(['min', 'median', 'max'])]).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
