"""From a start rig to a balancing one, by the five commands, on a simulated Uno whose plant is 30% off that rig.

python benchmarks/five_commands.py FOLDER [RIG ...] [--seed 0]
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
from desk import Desk

import rip_env
from neuro.io.config import override, to_dict

_UNKNOWN = {
    "arm": ("inertia_about_axis", "damping"),
    "pendulum": ("mass", "center_of_mass", "inertia_about_com", "damping"),
    "motor": ("resistance",),
}


def true_rig(start: rip_env.Rig, seed: int) -> rip_env.Rig:
    """Each of the seven parameters is 30% above or below the start's."""
    rng, stated = np.random.default_rng(seed), to_dict(start)
    changes = {
        table: {key: stated[table][key] * rng.choice([0.7, 1.3]) for key in keys if stated[table].get(key)}
        for table, keys in _UNKNOWN.items()
    }
    return override(start, changes, "the true rig")


def five_commands(folder: Path, start: str, seed: int = 0) -> np.ndarray:
    """The true states over the last 2 s of the controller's run."""
    rig = true_rig(rip_env.load_rig(start), seed)

    def run(*arguments: str) -> None:
        print("$ rip-env", *arguments, flush=True)
        subprocess.run([sys.executable, "-m", "rip_env.cli", *arguments], cwd=folder, check=True)

    def record(project: str, *arguments: str) -> np.ndarray:
        desk = Desk(folder / project, "uno", rig)
        with desk.port() as port:
            run("record", "--port", port, *arguments)
        history = np.array(desk.history)
        return history[: np.flatnonzero(np.abs(history[:, 4]) > 1e-2)[-1], :4]

    run("firmware", start, "--board", "uno", "--out", "logger")
    record("logger", "--out", "log.csv")
    run("identify", "log.csv", "--rig", start, "--out", "fitted.toml")
    run("evolve", "--rig", "fitted.toml", "--out", "run")
    run("firmware", "run", "--board", "uno", "--out", "balance")
    states = record("balance", "--out", "balance.csv", "--seconds", "10")
    run("plot", "run", "--log", "balance.csv", "--out", "recorded.png")
    began = np.flatnonzero(np.abs(states[:, 0]) > 1e-3)[0]  # the self-test, some 2 s before the run
    return states[began + 9000 : began + 11_000]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rigs", nargs="*", default=["qube-servo-2", "stepper-200hz"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for rig in options.rigs:
        (folder := options.folder.resolve() / rig).mkdir(parents=True)
        states = five_commands(folder, rig, options.seed)
        arm, pendulum = np.abs(states[:, 0]).max(), np.arccos(np.cos(states[:, 1])).max()
        print(f"{rig}: at the end, the arm stays within {arm:.3f} rad, and the pendulum within {pendulum:.3f}")


if __name__ == "__main__":
    main()
