"""A controller for any rig, judged through its exported header and its guard in the simulator of bench.c.

python benchmarks/any_rig.py [any-rig|RUN ...] [--trials 2000] [--long 200] [--seed 72]
"""

import argparse
from pathlib import Path

import pandas as pd
from bench import Bench
from joblib import Parallel, delayed

import rip_env
from rip_env.physics.rig import built_in_rigs

RIGS = [*built_in_rigs(), Path(__file__).parents[1] / "examples/real-qube.toml"]


def on_the_family(name: str, trials: int, long: int, seed: int) -> dict[str, float]:
    with Bench(rip_env.Controller.load(name)) as bench:
        bench.seed, change = seed, {"seconds": 16.0, "change_time": 10.0}
        row = {"the family": bench.trials("any", count=trials)[0]}
        row["of those, after the supply falls by 25%"] = bench.still_held("any", trials // 4, sag=0.25, **change)
        row["of those, with a mass at the tip"] = bench.still_held("any", trials // 4, tip=0.5, **change)
        if long:
            row["of those, after ten minutes"] = bench.still_held("any", long, seconds=600.0)
    return row


def on_a_rig(name: str, rig: str | Path, trials: int, seed: int) -> dict[str, float]:
    with Bench(rip_env.Controller.load(name).on(rig)) as bench:
        bench.seed = seed
        row = {bench.rig.name: bench.trials("narrow", count=trials)[0]}
        for push in (4, 7) if rig == "qube-servo-2" else ():
            pushed = bench.still_held("typical", trials, seconds=16.0, push=push, push_time=6.0)
            row[f"{rig} at typical, after a push of {push} rad/s"] = pushed
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("controllers", nargs="*", default=["any-rig"])
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--long", type=int, default=200, help="trials of ten minutes")
    parser.add_argument("--seed", type=int, default=72)
    options = parser.parse_args()
    table = {}
    for name in options.controllers:
        jobs = [delayed(on_the_family)(name, options.trials, options.long, options.seed)]
        jobs += [delayed(on_a_rig)(name, rig, options.trials // 8, options.seed) for rig in RIGS]
        table[name] = {key: share for row in Parallel(-1)(jobs) for key, share in row.items()}
    print((100 * pd.DataFrame(table)).round(1).to_string())


if __name__ == "__main__":
    main()
