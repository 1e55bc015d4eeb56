"""What a user waits for. It takes about five minutes, and needs two idle cores.

python benchmarks/waits.py [PART ...]
"""

import argparse
import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import time
import timeit

import numpy as np
import pandas as pd

import rip_env
from neuro.network import Network, Node

CORES = 16
# The whole command on one thread, with a clock around the work that threads would share.
SERIAL = """
import time; began = time.perf_counter()
import contextlib, json, sys, tempfile
from neuro.compiled.threads import Threads
from neuro.search.run import Run
from rip_env.cli import app
shared, split, search, run = [], Threads.split, [], Run.run
def timed_run(*arguments):
    start, champions = time.perf_counter(), run(*arguments)
    search.extend([time.perf_counter() - start, sum(shared)])
    return champions
Run.run = timed_run
def timed(self, work, items):
    start = time.perf_counter()
    split(self, work, items)
    shared.append((time.perf_counter() - start) * (items > 1))
Threads.split = timed
with tempfile.TemporaryDirectory() as out, contextlib.redirect_stdout(None), contextlib.redirect_stderr(None):
    app(["evolve", "--preset", sys.argv[1], "--threads", "1", "--out", out], standalone_mode=False)
print(json.dumps({"seconds": time.perf_counter() - began, "search": search[0], "shared": search[1]}))
"""
SIZE = """
import json, resource, sys, time, rip_env
from neuro.io.config import override
population, starts, hertz = map(int, sys.argv[1:])
rig, times = override(rip_env.load_rig(), {"hardware": {"period": 1 / hertz}}, "the rate"), []
config = {"starts": starts, "neat": {"population": population}}
rip_env.evolve_controller(rig, generations=100, threads=1, config=config, callback=lambda _: times.append(time.time()))
print(json.dumps({"time": times[-1] - times[0], "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}))
"""


def probe(program: str, *arguments: object) -> dict[str, float]:
    return json.loads(subprocess.check_output([sys.executable, "-c", program, *map(str, arguments)]))


def timed(*arguments: object, **variables: str) -> float:
    """A whole command's seconds."""
    command, began = [sys.executable, "-m", "rip_env.cli", *map(str, arguments)], time.perf_counter()
    subprocess.run(command, env=os.environ | variables, capture_output=True, check=False)
    return time.perf_counter() - began


def evolve(*flags: object, **variables: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        return timed("evolve", "--out", out, *flags, **variables)


def cold() -> object:
    with tempfile.TemporaryDirectory() as cache:
        return f"{evolve(NUMBA_CACHE_DIR=cache):.1f} s"


def warm() -> object:
    rows = [{f"{count} threads": evolve("--seed", seed, "--threads", count) for count in (1, 2)} for seed in range(3)]
    return pd.DataFrame(rows).median()


def memory() -> object:
    """The peak of a warm run, in MB."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "rip_env.cli", "evolve", "--out", out]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            return os.wait4(process.pid, 0)[2].ru_maxrss // 1024


def report() -> object:
    """Its seconds over those of the run that it is about."""
    ratios = {}
    for rig in ("qube-servo-2", "geared-50hz", "stepper-200hz"):
        with tempfile.TemporaryDirectory() as out:
            seconds = timed("evolve", "--rig", rig, "--out", out)
            ratios[rig] = [timed("report", out, "--out", f"{out}/report.html") for _ in range(2)][-1] / seconds
    return pd.Series(ratios).round(2)


def serial() -> object:
    run = probe(SERIAL, "default")
    share, of_search = (1 - run["shared"] / run[whole] for whole in ("seconds", "search"))
    gain = 1 / (share + (1 - share) / CORES)
    return f"{of_search:.0%} of the search and {share:.0%} of the command; {CORES} cores could gain {gain:.1f} times"


def sizes() -> object:
    cases = {"population": (1000, 32, 100), "starts": (100, 320, 100), "control rate": (100, 32, 1000)}
    base = pd.DataFrame([probe(SIZE, 100, 32, 100) for _ in range(3)]).median()
    return pd.DataFrame({f"ten times the {name}": probe(SIZE, *size) for name, size in cases.items()}).T / base


def links() -> object:
    """The time of `evaluate` with ten times the links, in random networks whose hidden nodes have ten each."""
    base, rng = rip_env.evolve_controller(generations=1).controller, np.random.default_rng(0)
    inputs = base.network.n_inputs

    def node(activation: str, sources: range) -> Node:
        return Node(activation, tuple((source, rng.normal(0, 0.1)) for source in sources))

    def seconds(hidden: int) -> float:
        output = inputs + 1 + hidden
        nodes = *(node("relu", range(9)) for _ in range(hidden)), node("tanh", range(inputs + 1, output))
        controller = dataclasses.replace(base, network=Network(inputs, nodes, (output,)))
        return min(timeit.repeat(lambda: rip_env.evaluate(controller, starts=10_000, threads=1), number=1, repeat=3))

    return f"{seconds(60) / seconds(6):.1f} times"


PARTS = {part.__name__: part for part in (cold, warm, memory, report, serial, sizes, links)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    evolve("--generations", 30)  # fills the kernels' cache, and Python's
    for part in options.parts:
        print(f"\n{part}\n{PARTS[part]()}", flush=True)


if __name__ == "__main__":
    main()
