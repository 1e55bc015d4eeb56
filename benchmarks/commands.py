"""Every command and public function, on a small and a large input. It takes about ten minutes on two idle cores.

python benchmarks/commands.py [WORD ...] > benchmarks/commands.md

With words, it times only the rows that have one of them.
"""

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

import classifiers
import rip_env
from neuro import Evaluation, Loop, neat
from neuro.bais import BAIS
from neuro.clonal import Clonal
from neuro.cma import CMA
from neuro.ga import GA
from rip_env import plots

ROOT = Path(__file__).resolve().parents[1]
DEVICE = f"--device {ROOT}/examples/own_device.py:SimulatedRig"
RIGS = "srv02", "stepper-200hz"
RUNS = "small", "large"
CONTROLLERS = "small", "any-rig --rig stepper-200hz"
TABLES = "small.csv", "large.csv"
KINDS = "trajectories", "phase", "recovery", "step", "tolerance", "adaptation", "network"
METHODS = "neat", "bais", "gap-elm"
# Each command, with what stands for {} in its small and its large case. Later ones read what earlier ones wrote.
COMMANDS = {
    "rip-env evolve {}": ("--rig srv02 --out small", "--rig stepper-200hz --preset robust --out large"),
    "rip-env evaluate {}": CONTROLLERS,
    "rip-env report {} --out report.html": RUNS,
    "rip-env play {}": ("small", "large large lqr energy-swing-up --rig stepper-200hz --hardware"),
    **{f"rip-env plot {{}} --kind {kind}": CONTROLLERS for kind in KINDS},
    "rip-env compare {}": RUNS,
    "rip-env animate {}": ("small", "large --until 10 --size 960"),
    "rip-env identify {} --rig srv02 --out fitted.toml": ("small-log.csv", "large-log.csv"),
    "rip-env export {} --out controller.h": CONTROLLERS,
    "rip-env firmware --board teensy {}": ("small --out desk", "any-rig --rig stepper-200hz --out other-desk"),
    f"rip-env record qube-servo-2 {DEVICE} --seconds {{}} --out log.csv": ("2", "20"),
    f"rip-env tune {DEVICE} --limit 10 --arm-limit 2.4 --out {{}}": ("tuned",),
    "rip-env study ideal {}": ("--runs 1 --out study", "no-dbm --preset ideal --runs 3 --out larger-study"),
    **{f"neuro-classify fit {{0}} --method {each} --out {each}-{{0}}.npz": TABLES for each in METHODS},
    "neuro-classify predict bais-{0}.npz {0} --probabilities": TABLES,
    "neuro-classify predict bais-{0}.npz {0} --explain": TABLES,
    "neuro-classify export neat-{}.npz --out model.h": TABLES,
    "neuro-classify benchmark {0} --methods gap-elm,random-forest --runs 2 --out {0}-benchmark": TABLES,
}
INTRODUCTION = """# The time of every command and function

`python benchmarks/commands.py` writes this table. The unit is the peer's time, which is that of a Python that only
imports NumPy, Gymnasium and Matplotlib's pyplot: {peer:.2f} s in this run. A function's time leaves out the imports.

The small controller is `default` for `srv02`, and the large one is `robust` or `any-rig` for `stepper-200hz`. The logs
last 20 s and 20 minutes. The tables have 500 rows of 8 columns, and 50,000 of 40.
The rows of `record`, `tune` and `evolve_policy` include the wait for a rig, or for Gymnasium's own environments.

| what | small | large |
| --- | --- | --- |"""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def run(line: str) -> None:
    program, *arguments = shlex.split(line)
    command = [Path(sys.executable).with_name(program), *arguments, *["--overwrite"] * ("--out" in line)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"{line} gave {done.returncode}: {done.stderr[-500:]}", file=sys.stderr)


def write_log(path: str, steps: int) -> None:
    """Of random steps, with a pull to the centre."""
    env = gymnasium.make("rip_env:RotaryPendulum-v0", rig="srv02", scenario="swing-up", max_episode_steps=steps)
    state, rows = env.reset(seed=0)[1]["state"], []
    for step, push in enumerate(np.random.default_rng(0).uniform(-0.15, 0.15, steps // 20).repeat(20)):
        action = push - 0.1 * state[0]
        rows.append([0.01 * step, 10 * action, *state[:2].round(3)])
        state = env.step([action])[4]["state"]
    pd.DataFrame(rows, columns=["time", "command", "arm", "pendulum"]).to_csv(path, index=False)


def write_table(path: str, rows: int, columns: int) -> None:
    X, y = make_classification(rows, columns, n_informative=columns // 2, n_classes=3, random_state=7)
    pd.DataFrame(X).add_prefix("x").assign(label=y).round(4).to_csv(path, index=False)


def functions() -> dict[str, tuple[Callable[..., object], tuple[object, object]]]:
    """Each function, with its small and its large argument."""
    controllers = tuple(rip_env.Controller.load(run) for run in RUNS)
    runs = tuple(rip_env.simulate(each, scenario="swing-up") for each in controllers)
    tables = tuple(pd.read_csv(path) for path in TABLES)
    histories = tuple(pd.read_csv(f"{run}/history.csv") for run in RUNS)
    inputs = np.random.default_rng(0).normal(size=(100, 50))

    def fitted(kind: type) -> Callable[[pd.DataFrame], object]:
        return lambda table: kind(random_state=0).fit(table.iloc[:, :-1], table["label"]).predict(table.iloc[:, :-1])

    def searched(optimizer: Callable[[int], object]) -> Callable[[int], object]:
        return lambda size: Loop(optimizer(size), lambda rows: Evaluation(abs(rows).sum(axis=1))).run(100)

    def regress(size: int) -> object:
        def cost(network: neat.Phenotype) -> float:
            return np.mean((network(inputs[:, :size])[:, 0] - inputs[:, 0] * inputs[:, 1]) ** 2)

        return neat.evolve(cost, n_inputs=size, n_outputs=1, generations=100)

    def step(count: int) -> None:
        envs = gymnasium.make_vec("rip_env:RotaryPendulumAnyRig-v0", count)
        envs.reset(seed=0)
        for _ in range(100):
            envs.step(np.zeros((count, 1)))

    estimators = {name: getattr(classifiers, name) for name in classifiers.__all__ if name.endswith("Classifier")}
    return {
        "load_rig, linearize": (lambda rig: rip_env.linearize(rip_env.load_rig(rig)), RIGS),
        "Controller.load": (rip_env.Controller.load, RUNS),
        "Controller.act, 10,000 times": (lambda it: [it.act([0, 0.1, 0, 0]) for _ in range(10_000)], controllers),
        "Controller.equations": (rip_env.Controller.equations, controllers),
        "LQR": (rip_env.LQR, RIGS),
        "EnergySwingUp": (rip_env.EnergySwingUp, RIGS),
        "EnergySwingUp at wide": (lambda rig: rip_env.EnergySwingUp(rig, "wide"), RIGS),
        "simulate": (rip_env.simulate, controllers),
        "evaluate, on 100 and 100,000 starts": (lambda n: rip_env.evaluate(controllers[0], starts=n), (100, 100_000)),
        "analyze": (rip_env.analyze, controllers),
        "plot_learning": (plots.plot_learning, histories),
        "plot_overlay": (lambda each: plots.plot_overlay({"one": each}), runs),
        "100 steps of 16 and 65,536 environments": (step, (16, 65_536)),
        "evolve_policy": (lambda env: rip_env.evolve_policy(env, generations=20), ("CartPole-v1", "Acrobot-v1")),
        "neat.evolve, on 2 and 50 inputs": (regress, (2, 50)),
        "GA, on 10 and 100 genes": (searched(lambda size: GA(size, seed=0)), (10, 100)),
        "CMA": (searched(lambda size: CMA(np.ones(size), 1.0, 30, seed=0)), (10, 100)),
        "BAIS": (searched(lambda size: BAIS(size, seed=0)), (10, 100)),
        "Clonal": (searched(lambda size: Clonal(size, seed=0)), (10, 100)),
        **{f"{name}: fit, predict": (fitted(kind), tables) for name, kind in estimators.items()},
    }


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    words = sys.argv[1:] or [""]
    imports = [sys.executable, "-c", "import numpy, gymnasium, matplotlib.pyplot"]
    peer = float(np.median([seconds(subprocess.check_call, imports) for _ in range(5)]))
    print(INTRODUCTION.format(peer=peer))

    def show(name: str, times: list[float]) -> None:
        cells = [f"{each / peer:.2f}" for each in times] + [""] * (2 - len(times))
        print(f"| {' | '.join([name, *cells])} |", flush=True)

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_log("small-log.csv", 2000)
        write_log("large-log.csv", 120_000)
        write_table("small.csv", 500, 8)
        write_table("large.csv", 50_000, 40)
        for line, cases in COMMANDS.items():
            if " evolve " in line or any(word in line for word in words):
                name = line.replace(DEVICE, "--device …").replace("{0}", "…").replace("{}", "…").split(" --out")[0]
                show(f"`{name}`", [seconds(run, line.format(case)) for case in cases])
        for name, (function, cases) in functions().items():
            if any(word in name for word in words):
                show(name, [seconds(function, case) for case in cases])


if __name__ == "__main__":
    main()
