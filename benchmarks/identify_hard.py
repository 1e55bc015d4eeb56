"""`identify` on logs that show too little or have a fault that it does not model. It may refuse, but must not err.

python benchmarks/identify_hard.py [KIND ...] [--seeds 100] [--first-seed 0]

With `backlash` the arm's encoder has play, and with `gears` the drive has. Each seed makes one log of each kind,
and the drives take turns. The simulators are those of identify.py and gears.py.
"""

import argparse

import numpy as np
import pandas as pd
from gears import with_gears
from identify import RIGS, acceleration_error, advance, changed, draw, quanta, record
from joblib import Parallel, delayed

from rip_env import InputError, Rig, identify, load_rig

KINDS = ("backlash", "gears", "counts", "no-command", "magnet", "pulses", "weak", "brief")
SECONDS = 15


def replayed(rig: Rig, commands: np.ndarray) -> pd.DataFrame:
    """From rest, with these commands."""
    late, dead_zone = round(rig.delay / rig.period), rig.hardware.dead_zone
    acting = np.r_[np.zeros(late), np.sign(commands) * np.maximum(np.abs(commands) - dead_zone, 0)]
    if rig.hardware.backlash:
        arm, pendulum, _ = with_gears(rig, acting[: len(commands)])
    else:
        states = [np.array([0, np.pi, 0, 0])]
        for command in acting[: len(commands) - 1]:
            states.append(advance(rig, states[-1], command, rig.period))
        arm, pendulum = np.transpose(states)[:2]
    time = np.arange(len(commands)) * rig.period
    return pd.DataFrame({"time": time, "command": commands, "arm": arm, "pendulum": pendulum})


def with_play(angle: np.ndarray, gap: float) -> np.ndarray:
    read = angle.copy()
    for i in range(1, len(read)):
        read[i] = np.clip(read[i - 1], angle[i] - gap / 2, angle[i] + gap / 2)
    return read


def make_log(kind: str, truth: Rig, rng: np.random.Generator) -> pd.DataFrame:
    excitation = (
        rng.choice(["hanging", "swinging"]) if kind in ("backlash", "counts", "no-command", "magnet") else "hanging"
    )
    log, states = record(
        truth, excitation, rng, seconds=SECONDS, vigour=rng.uniform(0.03, 0.3) if kind == "weak" else 1
    )
    log[["arm", "pendulum"]] = states[:2].T
    commands, time = log["command"].to_numpy(), log["time"].to_numpy()
    if kind == "gears":
        play = {"hardware.backlash": rng.uniform(0.003, 0.04), "hardware.motor_share": rng.uniform(0.1, 0.7)}
        log = replayed(changed(truth, play), commands)
    elif kind == "brief":
        log = replayed(truth, commands * (time < rng.uniform(0.3, 4)))
    elif kind == "pulses":
        size, pulses, varied = np.abs(commands).max(), np.zeros(len(time)), rng.random() < 0.5
        for number, start in enumerate(np.linspace(0.2, SECONDS, rng.integers(1, 9), endpoint=False)):
            height, width = (-1) ** number * size * (rng.uniform(0.5, 1) if varied else 1), rng.uniform(0.05, 0.2)
            pulses[(start <= time) & (time < start + width)] = height
            if truth.motor.kind != "voltage":  # or nothing would stop the arm
                pulses[(start + width <= time) & (time < start + 2 * width)] = -height
        log = replayed(truth, pulses)
    if kind == "magnet":
        for joint in ("arm", "pendulum")[rng.integers(2) :]:
            log[joint] += np.radians(rng.uniform(1, 3)) * np.sin(log[joint] + rng.uniform(0, 2 * np.pi))
    elif kind == "backlash" or (kind != "gears" and rng.random() < 0.5):
        log["arm"] = with_play(log["arm"].to_numpy(), rng.uniform(0.002, 0.02 if kind == "backlash" else 0.006))
    log[["arm", "pendulum"]] = np.round(log[["arm", "pendulum"]] / quanta(truth)) * quanta(truth)
    if kind == "counts":
        joint, zero = (("arm", 0), ("pendulum", np.pi), ("pendulum", np.pi))[rng.integers(3)]
        log[joint] = zero + (log[joint] - zero) * np.exp(rng.choice([-1, 1]) * rng.uniform(0.02, 0.4))
    return log.drop(columns="command") if kind == "no-command" else log


def trial(kind: str, seed: int) -> dict[str, object]:
    rng, names = np.random.default_rng([seed, *kind.encode()]), [*RIGS, "srv02"]
    names = [name for name in names if kind != "gears" or "stepper" not in name]
    truth, start = draw(load_rig(names[seed % len(names)]), rng.choice([0.005, 0.01]), rng)
    case: dict[str, object] = {"kind": kind, "seed": seed, "rig": truth.name}
    try:
        result = identify(make_log(kind, truth, rng), start)
    except InputError as error:
        return case | {"refusal": str(error)}
    *states, commands = (rng.uniform(-1, 1, (5000, 5)) * [np.pi / 2, np.pi, 10, 15, truth.command_limit]).T
    return case | {"error": acceleration_error(result.rig, truth, np.array(states), commands)}


def main() -> pd.DataFrame:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    table = pd.DataFrame(Parallel(-1)(delayed(trial)(kind, seed) for kind in options.kinds for seed in seeds))
    table = table.reindex(columns=["kind", "seed", "rig", "refusal", "error"])
    print("Error of the accelerations over all states, in percent, where a rig was fitted:")
    summary = {"logs": "size", "fitted": "count", "median": "median", "worst": "max", "over_10": lambda e: sum(e > 10)}
    print(table.groupby("kind", sort=False)["error"].agg(**summary).round(1))
    print(table[table["error"] > 10].drop(columns="refusal", errors="ignore").round(1).to_string(index=False))
    return table


if __name__ == "__main__":
    main()
