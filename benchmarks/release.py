"""Speed beside an earlier commit, in one run: a `paper` generation and the vector environment.

python benchmarks/release.py [COMMIT]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

ROOT, TURNS = Path(__file__).parents[1], 5
# It uses public names alone, so that it runs on any release.
PROBE = """
import json, time, gymnasium, numpy as np, rip_env

def generation(seed, **settings):
    times = []
    rip_env.evolve_controller(seed=seed, threads=1, callback=lambda _: times.append(time.perf_counter()), **settings)
    return (times[-1] - times[0]) / (len(times) - 1)

def vector_step(**settings):
    envs, actions = gymnasium.make_vec("RotaryPendulum-v0", 4096, **settings), np.full((4096, 1), 0.01)
    envs.reset(seed=0)
    began = time.perf_counter()
    for _ in range(999):
        envs.step(actions)
    return (time.perf_counter() - began) / 999

print(json.dumps({
    "a paper generation": np.mean([generation(seed, preset="paper", generations=200) for seed in range(2)]),
    "a step of 4,096 environments": min(vector_step() for _ in range(3)),
    "the same with realism": min(vector_step(realism="hardware", scenario="swing-up") for _ in range(2)),
}))
"""


def probe(tree: Path) -> dict[str, float]:
    environment = os.environ | {"PYTHONPATH": str(tree)}
    return json.loads(subprocess.check_output([sys.executable, "-c", PROBE], cwd=tree, env=environment))


def main(commit: str = "c8ef2e1") -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=folder, check=True)
        # They take turns, so that a busy moment slows them alike.
        turns = [(probe(Path(folder)), probe(ROOT)) for _ in range(TURNS)]
    then, now = (1e3 * pd.DataFrame(each).median() for each in zip(*turns, strict=True))
    print(pd.DataFrame({f"{commit} (ms)": then, "now (ms)": now, "ratio": now / then}).round(3))


if __name__ == "__main__":
    main(*sys.argv[1:])
