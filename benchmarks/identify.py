"""`identify` on simulated logs of each drive, from starts that are 40% off, and on logs of a real QUBE.

python benchmarks/identify.py [--seeds 5] [--first-seed 0] [--real FOLDER] [RIG ...]

Nothing of the package's physics makes the logs or scores the fits. `advance` here is a quick form of that in
equations.py, which has events, and the tests compare the two.
"""

import argparse
import contextlib
import itertools
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from equations import slope
from scipy.integrate import odeint
from scipy.signal import savgol_filter

from neuro.io.config import override
from rip_env import InputError, Rig, identify, load_rig
from rip_env.identification.model import value_of
from rip_env.physics.linear import lqr_gain

RIGS = ["qube-servo-2", "geared-50hz", "current-200hz", "stepper-200hz"]
EXCITATIONS, PERIODS = ("hanging", "balancing", "swinging"), (0.002, 0.004, 0.005, 0.01, 0.02)
WRONG = ("arm.length", "arm.inertia_about_axis", "arm.damping", "pendulum.inertia_about_com", "pendulum.damping")
GAINS = {"voltage": "motor.resistance", "current": "motor.torque_constant"}
COLUMNS = {"time": "t", "volts": "plant_input", "arm": "theta", "pendulum": "alpha"}


@numba.njit
def _steps(x, seconds, torque, inertia, B, C, G, damping, spring, friction, swing_damping, swing_friction, top_speed):
    """Leapfrog steps of 10 µs, with friction as bounded impulses. For a stepper, `torque` is the acceleration."""
    theta, alpha, theta_dot, alpha_dot = x
    count = max(int(seconds / 1e-5), 1)
    h, first, second = seconds / count, 0.0, 0.0
    for _ in range(count):
        theta, alpha = theta + h / 2 * theta_dot, alpha + h / 2 * alpha_dot
        s, c = np.sin(alpha), np.cos(alpha)
        A, coupling = inertia + B * s * s, C * c
        arm = torque - damping * theta_dot - spring * theta - (2 * B * c * theta_dot + C * alpha_dot) * s * alpha_dot
        pendulum = G * s - swing_damping * alpha_dot + B * s * c * theta_dot**2
        if top_speed:
            speed = min(max(theta_dot + h * torque, -top_speed), top_speed)
            momentum = B * alpha_dot + h * pendulum + coupling * (speed - theta_dot)
            theta_dot, alpha_dot = speed, np.sign(momentum) * max(abs(momentum) - h * swing_friction, 0) / B
        else:
            arm = A * theta_dot - coupling * alpha_dot + h * arm
            pendulum = B * alpha_dot - coupling * theta_dot + h * pendulum
            for _ in range(3):  # Gauss-Seidel, from the last step's impulses
                first = min(max(arm + coupling / B * (pendulum - second), -h * friction), h * friction)
                second = min(max(pendulum + coupling / A * (arm - first), -h * swing_friction), h * swing_friction)
            arm, pendulum, determinant = arm - first, pendulum - second, A * B - coupling**2
            theta_dot = (B * arm + coupling * pendulum) / determinant
            alpha_dot = (coupling * arm + A * pendulum) / determinant
        theta, alpha = theta + h / 2 * theta_dot, alpha + h / 2 * alpha_dot
    return np.array([theta, alpha, theta_dot, alpha_dot])


def advance(rig: Rig, x: np.ndarray, command: float, seconds: float) -> np.ndarray:
    arm, pendulum, motor = rig.arm, rig.pendulum, rig.motor
    m, r, length = pendulum.mass, arm.length, pendulum.center_of_mass
    shape = pendulum.inertia_about_com + m * length**2, m * r * length, m * 9.81 * length
    swing = float(pendulum.damping), float(pendulum.friction)
    if motor.kind == "stepper":
        return _steps(x, seconds, float(command), 0.0, *shape, 0.0, 0.0, 0.0, *swing, float(motor.max_speed))
    gain, damping = motor.efficiency * motor.gear_ratio * motor.torque_constant, arm.damping
    if motor.kind == "voltage":
        gain /= motor.resistance
        damping += gain * motor.gear_ratio * motor.back_emf_constant
    losses = float(damping), float(arm.spring), float(arm.friction)
    return _steps(x, seconds, gain * command, arm.inertia_about_axis + m * r * r, *shape, *losses, *swing, 0.0)


def changed(rig: Rig, values: dict[str, float | None]) -> Rig:
    tables: dict[str, dict] = {}
    for key, value in values.items():
        tables.setdefault(key.split(".")[0], {})[key.split(".")[1]] = value
    return override(rig, tables, "the benchmark")


def quanta(rig: Rig) -> np.ndarray:
    hardware = rig.hardware
    arm = hardware.arm_counts or getattr(rig.motor, "steps", hardware.encoder_counts)
    return 2 * np.pi / np.array([arm or 2048, hardware.pendulum_counts or hardware.encoder_counts or 2048])


def record(
    rig: Rig, excitation: str, rng: np.random.Generator, zero: float = 0.0, seconds: float = 20, vigour: float = 1
) -> tuple[pd.DataFrame, np.ndarray]:
    """The log as the encoders report it, and the true states. The rig's delay and dead zone act."""
    limit, period, dead_zone, quantum = rig.command_limit, rig.period, rig.hardware.dead_zone, quanta(rig)
    whole, part = divmod(rig.hardware.delay or 0.0, period)
    times, gain = np.arange(round(seconds / period)) * period, lqr_gain(rig, (1.0, 0.5, 5.0, 5.0))
    noise = vigour * rng.uniform(-1, 1, int(10 * seconds) + 1)[(times * 10).astype(int)]
    # The command that gives the arm 50 rad/s², and what a drive without back-EMF needs to keep its arm slow.
    rest = np.array([0, np.pi, 0, 0])
    strong = min(50 / (slope(rest, 0, rig, 1.0)[2] - slope(rest, 0, rig, 0.0)[2]), limit / 2)
    strong += 0.3 * dead_zone  # the rest of it is made up for below
    strong = max(strong, 0.25 * limit * (rig.motor.kind == "voltage"))
    brake = strong * 0.05 * (rig.motor.kind != "voltage")
    x = np.array([0, {"balancing": 0.02, "free": 1.5}.get(excitation, np.pi), 0, 0])
    rows, states, queue = [], [], [0.0] * (int(whole) + 1)
    for now, push in zip(times, noise, strict=True):
        seen = np.round((x[:2] + np.array([0, zero])) / quantum) * quantum
        if excitation == "balancing":  # on the state that the command will meet, so that any delay is borne
            ahead = x
            for waiting, span in zip(queue, [part] + [period] * int(whole), strict=True):
                ahead = ahead + span * np.array(slope(ahead, 0, rig, waiting))
            command = 0.6 * strong * push - gain @ [*(seen + ahead[:2] - x[:2]), *ahead[2:]]
        elif excitation == "swinging":
            pump = np.sign(x[3] * np.cos(x[1])) * (now % 5 < 3 and abs(x[3]) < 25)  # not into an endless whirl
            command = strong * (push + pump - 0.3 * seen[0]) - brake * x[2]
        else:
            command = (strong * push - brake * x[2]) * (excitation != "free")
        command = np.clip(command + 0.7 * dead_zone * np.sign(command), -limit, limit)
        if excitation == "balancing" and abs(x[1]) > 1:  # it fell, so the run is repeated more gently
            return record(rig, excitation, rng, zero, seconds, 0.7 * vigour)
        rows.append((now, command, *seen))
        states.append(x)
        queue.append(np.sign(command) * max(abs(command) - dead_zone, 0))
        if part:
            x = advance(rig, x, queue[0], part)
        del queue[0]
        x = advance(rig, x, queue[0], period - part)
    return pd.DataFrame(rows, columns=["time", "command", "arm", "pendulum"]), np.transpose(states)


def draw(base: Rig, period: float, rng: np.random.Generator) -> tuple[Rig, Rig]:
    """A true rig with faults, and a start that knows of none and is 40% off in every key that can be fitted."""
    weight = base.pendulum.mass * 9.81 * base.pendulum.center_of_mass
    faults = {"pendulum.friction": rng.uniform(0, 0.005) * weight, "hardware.delay": rng.uniform(0.001, 0.015)}
    wrong = [key for key in WRONG if value_of(base, key)]
    if base.motor.kind != "stepper":
        faults["arm.friction"] = rng.uniform(0, 0.1) * weight
        faults["hardware.dead_zone"] = rng.uniform(0.01, 0.15) * base.command_limit
        wrong.append(GAINS[base.motor.kind])
    truth = changed(base, faults | {"hardware.period": period, "hardware.delay_steps": None})
    errors = {key: value_of(truth, key) / rng.choice([0.6, 1.4]) for key in wrong}
    return truth, changed(truth, dict.fromkeys(faults, 0.0) | errors)


def acceleration_error(rig: Rig, truth: Rig, states: np.ndarray, commands: np.ndarray) -> float:
    """In percent. Each rig takes its own dead zone off the commands."""

    def accelerations(each: Rig) -> np.ndarray:
        driven = np.sign(commands) * np.maximum(np.abs(commands) - each.hardware.dead_zone, 0)
        return np.array(slope(states, 0, each, driven)[2:])

    true = accelerations(truth)
    return 100 * (np.linalg.norm(accelerations(rig) - true, axis=1) / np.linalg.norm(true, axis=1)).max()


def simulated(base: Rig, excitation: str, period: float, seed: int) -> tuple[dict[str, object], list[tuple]]:
    """A fit's errors in acceleration, and each fitted value's distance from the truth in standard errors."""
    rng = np.random.default_rng([seed, *base.name.encode(), *excitation.encode()])
    (truth, start), zero = draw(base, period, rng), rng.uniform(-0.04, 0.04)
    log, states = record(truth, excitation, rng, zero)
    case = {"rig": base.name, "drive": base.motor.kind, "excitation": excitation, "ms": 1000 * period, "seed": seed}
    try:
        result = identify(log, start)
    except InputError as error:
        print(case, error)
        return case | {"on_log": np.inf, "anywhere": np.inf}, []
    *anywhere, commands = (rng.uniform(-1, 1, (5000, 5)) * [np.pi / 2, np.pi, 10, 15, truth.command_limit]).T
    case["on_log"] = acceleration_error(result.rig, truth, states, log["command"].to_numpy())
    case["anywhere"] = acceleration_error(result.rig, truth, np.array(anywhere), commands)
    misses = {key: (value_of(result.rig, key) - value_of(truth, key)) / error for key, error in result.errors.items()}
    if np.isfinite(result.zeros[0][0]):
        misses["the zero"] = (result.zeros[0][0] - zero) / result.zeros[0][1]
    return case, [(base.motor.kind, key, abs(miss)) for key, miss in misses.items()]


def error_ahead(rig: Rig, path: Path) -> np.ndarray:
    """RMS error in mrad 0.1 s ahead, from states that a Savitzky-Golay filter gives, after the first second."""
    log = pd.read_csv(path, skipinitialspace=True)
    angles, volts, period = np.array([log["theta"], -log["alpha"]]), log["plant_input"].to_numpy(), 0.002
    first = np.arange(500, len(log) - 60, 10)
    volts = np.sign(volts) * np.maximum(np.abs(volts) - rig.hardware.dead_zone, 0)
    x = np.vstack([savgol_filter(angles, 21, 3, deriv=order, delta=period)[:, first] for order in (0, 1)])

    def flat(y, _, held):
        return np.ravel(slope(y.reshape(-1, 4).T, 0, rig, held), "F")

    for step in range(50):
        x = odeint(flat, x.ravel("F"), [0, period], (volts[first + step],), ml=3, mu=3)[-1].reshape(-1, 4).T
    return 1000 * np.sqrt(np.mean((x[:2] - angles[:, first + 50]) ** 2, axis=1))


def real(folder: Path) -> None:
    paths = [folder / f"qube-balance-{number}.csv.gz" for number in (1, 2)]
    result = identify(paths[0], "qube-servo-2", **COLUMNS)
    before, after = (error_ahead(rig, paths[1]) for rig in (result.start, result.rig))
    table = pd.DataFrame([before, after, after / before], ["data sheet", "fitted", "ratio"], ["arm", "pendulum"])
    print(f"Fitted to episode 1. Error 0.1 s ahead on episode 2, in mrad:\n{table.round(3)}\n")

    logs = [pd.read_csv(path, skipinitialspace=True)[500:] for path in paths]
    for count in (1, 2, 4):
        parts = [log.iloc[rows] for log in logs for rows in np.array_split(np.arange(len(log)), count)]
        fits = []
        for part in parts:
            with contextlib.suppress(InputError):
                fits.append(identify(part, "qube-servo-2", **COLUMNS))
        print(f"{len(fits)} of {len(parts)} parts show enough for a fit.")
        values = pd.DataFrame([{key: value_of(fit.rig, key) for key in fit.errors} for fit in fits])
        errors = pd.DataFrame([fit.errors for fit in fits])
        apart = pd.DataFrame(
            (values.loc[a] - values.loc[b]).abs() / np.hypot(errors.loc[a], errors.loc[b])
            for a, b in itertools.combinations(values.index, 2)
        )
        table = {"fits": values.count(), "mean": values.mean(), "spread": values.std(), "error": errors.median()}
        print(f"Each episode in {count} parts:\n{pd.DataFrame(table).to_string(float_format='{:.3g}'.format)}")
        agree = f"{(apart <= 2).sum().sum()} of {apart.count().sum()} pairs agree within two standard errors"
        print(f"{agree}, and the median pair within {np.nanmedian(apart):.2f}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*", default=RIGS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--real", type=Path, help="the folder of qube-balance-1.csv.gz and qube-balance-2.csv.gz")
    options = parser.parse_args()
    if options.real:
        real(options.real)
    cases = list(itertools.product(map(load_rig, options.rigs), EXCITATIONS))
    runs = [
        simulated(rig, excitation, PERIODS[(seed + place) % len(PERIODS)], seed)
        for seed in range(options.first_seed, options.first_seed + options.seeds)
        for place, (rig, excitation) in enumerate(cases)
    ]
    if runs:
        table = pd.DataFrame([case for case, _ in runs])
        print(f"Error of the accelerations, in percent:\n{table.round(2).to_string(index=False)}\n")
        print(table.groupby("drive")[["on_log", "anywhere"]].agg(["median", "max"]).round(2))
        misses = pd.DataFrame([miss for _, each in runs for miss in each], columns=["drive", "key", "miss"])
        for by in ("key", "drive"):
            summary = misses.groupby(by)["miss"].agg(
                values="size", within_2=lambda miss: (miss <= 2).mean(), median="median"
            )
            print(f"\nDistance from the truth, in standard errors:\n{summary.round(3)}")
        print(f"\n{(misses['miss'] <= 2).sum()} of {len(misses)} values are within two standard errors.")


if __name__ == "__main__":
    main()
