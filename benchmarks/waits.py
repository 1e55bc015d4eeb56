"""What a user waits for, beside an earlier commit, in one run. It takes about 15 minutes, and needs two idle cores.

pip install ".[benchmarks]"; python benchmarks/waits.py DATA_FOLDER [PART ...] [--commit c8ef2e1]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from estimators import splits
from release import ROOT, checked_out, probe

SEEDS, CORES = range(5), 16
# The whole command on one thread, with a clock around the work that threads would share.
SERIAL = """
import time; began = time.perf_counter()
import contextlib, json, sys, tempfile
from neuro.compiled.threads import Threads
from rip_env.cli import app
shared, split = [], Threads.split
def timed(self, work, items):
    start = time.perf_counter()
    split(self, work, items)
    shared.append((time.perf_counter() - start) * (items > 1))
Threads.split = timed
with tempfile.TemporaryDirectory() as out, contextlib.redirect_stdout(None), contextlib.redirect_stderr(None):
    app(["evolve", "--preset", sys.argv[1], "--threads", "1", "--out", out], standalone_mode=False)
print(json.dumps({"seconds": time.perf_counter() - began, "shared": sum(shared)}))
"""
FIT = """
import json, sys, time, numpy as np
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits
from classifiers import NEATClassifier
threadpool_limits(1)
X, y, test_X, test_y = np.load(sys.argv[1]).values()
NEATClassifier(generations=1).fit(X[:200], y[:200])  # loads the kernels
result = {}
for name, kind in ("forest", RandomForestClassifier), ("NEAT", NEATClassifier):
    began = time.perf_counter()
    model = kind(random_state=0).fit(X, y)
    result |= {f"{name}, s": time.perf_counter() - began, f"{name}, %": 100 * model.score(test_X, test_y)}
print(json.dumps(result))
"""
SIZE = """
import json, resource, sys, time, rip_env
from neuro.support.config import override
population, starts, hertz = map(int, sys.argv[1:])
rig, times = override(rip_env.load_rig(), {"hardware": {"period": 1 / hertz}}, "the rate"), []
config = {"starts": starts, "neat": {"population": population}}
rip_env.evolve_controller(rig, generations=100, threads=1, config=config, callback=lambda _: times.append(time.time()))
print(json.dumps({"time": times[-1] - times[0], "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}))
"""


def evolve(tree: Path, *flags: object, **variables: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "rip_env.cli", "evolve", "--out", out, *map(str, flags)]
        began, environment = time.perf_counter(), os.environ | variables | {"PYTHONPATH": str(tree)}
        subprocess.run(command, cwd=tree, env=environment, capture_output=True, check=False)
        seconds, summary = time.perf_counter() - began, json.loads(Path(out, "summary.json").read_text())
    scores = {"cost": summary["cost"], "unseen cost": summary["unseen"]["mean_cost"]}
    return {"seconds": seconds, **scores, "held": summary["hardware"]["held"]}


def beside(rows: list[dict], *keys: str) -> pd.DataFrame:
    return pd.DataFrame(rows).groupby([*keys, "tree"], sort=False).median()


def cold(trees: dict[str, Path], _: Path) -> Iterator[object]:
    rows = []
    for seed in SEEDS[:2]:
        for name, tree in trees.items():  # they take turns, so that a busy moment slows them alike
            with tempfile.TemporaryDirectory() as cache:
                rows.append({"tree": name} | evolve(tree, "--seed", seed, NUMBA_CACHE_DIR=cache))
    yield beside(rows)["seconds"]


def warm(trees: dict[str, Path], _: Path) -> Iterator[object]:
    rows = [
        {"rig": rig, "tree": name} | evolve(tree, "--rig", rig, "--seed", seed)
        for rig in ("qube-servo-2", "srv02")
        for seed in SEEDS
        for name, tree in trees.items()
    ]
    yield beside(rows, "rig").drop(columns="held")


def robust(trees: dict[str, Path], _: Path) -> Iterator[object]:
    """The release's `robust` had no `typical`."""
    evolve(ROOT, "--preset", "robust", "--generations", 30)
    yield pd.DataFrame([evolve(ROOT, "--preset", "robust", "--seed", seed) for seed in SEEDS])[["seconds", "held"]]


def paper(trees: dict[str, Path], _: Path) -> Iterator[object]:
    for name, tree in trees.items():
        command, environment = [sys.executable, "benchmarks/generation.py"], os.environ | {"PYTHONPATH": str(tree)}
        yield f"{name}\n{subprocess.check_output(command, cwd=tree, env=environment, text=True)}"


def threads(trees: dict[str, Path], _: Path) -> Iterator[object]:
    rows = []
    for seed in SEEDS[:3]:
        for name, tree in trees.items():
            one, two = (evolve(tree, "--seed", seed, "--threads", count)["seconds"] for count in (1, 2))
            with ThreadPoolExecutor(2) as pool:
                runs = [pool.submit(evolve, tree, "--seed", seed, "--threads", 1) for _ in range(2)]
            pair = max(run.result()["seconds"] for run in runs)
            rows.append({"tree": name, "two threads": one / two, "two runs": 2 * one / pair, "share": pair / two / 2})
    yield beside(rows)


def serial(trees: dict[str, Path], _: Path) -> Iterator[object]:
    runs = pd.DataFrame({preset: probe(ROOT, SERIAL, preset) for preset in ("default", "robust")}).T
    share = 1 - runs.pop("shared") / runs["seconds"]
    yield runs.assign(serial=share, **{f"gain of {CORES} cores, by Amdahl": 1 / (share + (1 - share) / CORES)})


def classifier(trees: dict[str, Path], data: Path) -> Iterator[object]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in ("phoneme", "satellite", "page-blocks"):
            for train, test in splits(data, name, 2):
                np.savez(f"{folder}/split.npz", *train, *test)
                rows += [
                    {"set": name, "tree": k} | probe(tree, FIT, f"{folder}/split.npz") for k, tree in trees.items()
                ]
    yield beside(rows, "set").assign(ratio=lambda table: table["NEAT, s"] / table["forest, s"])


def sizes(trees: dict[str, Path], _: Path) -> Iterator[object]:
    cases = {"population": (1000, 32, 100), "starts": (100, 320, 100), "control rate": (100, 32, 1000)}
    base = pd.DataFrame([probe(ROOT, SIZE, 100, 32, 100) for _ in range(3)]).median()
    yield pd.DataFrame({f"ten times the {name}": probe(ROOT, SIZE, *size) for name, size in cases.items()}).T / base


PARTS = {part.__name__: part for part in (cold, warm, robust, paper, threads, serial, classifier, sizes)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds phoneme.csv, satellite.csv and page-blocks.csv")
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--commit", default="c8ef2e1")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    pd.set_option("display.precision", 3, "display.width", 120, "display.max_columns", None)
    with checked_out(options.commit) as earlier:
        trees = {options.commit: earlier, "now": ROOT}
        for tree in trees.values():
            evolve(tree, "--generations", 30)  # fills the kernels' cache, and Python's
        for part in options.parts:
            print(f"\n{part}", *PARTS[part](trees, options.data.resolve()), sep="\n", flush=True)


if __name__ == "__main__":
    main()
