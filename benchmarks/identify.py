"""`rip-env identify` on simulated logs of rigs that are 40% off their start, and on logs of a real QUBE.

python benchmarks/identify.py [--seeds 3] [--real FOLDER] [RIG ...]

The logs and the errors come from equations.py and SciPy's integrator, not from the package's own.
"""

import argparse
import dataclasses
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w
from equations import mismatch, slope
from scipy.integrate import odeint
from scipy.signal import savgol_filter

from rip_env import Rig, load_rig
from rip_env.physics.linear import lqr_gain

COMMAND = [sys.executable, "-m", "rip_env.cli", "identify"]
RIGS = ["qube-servo-2", "srv02", *map(str, sorted((Path(__file__).parent / "rigs").glob("*.toml")))]
EXCITATIONS, RATES = ("hanging", "balancing", "swinging"), (50, 100, 1000, 200, 500)  # Hz
WRONG = {
    "arm": ("length", "inertia_about_axis", "damping"),
    "pendulum": ("mass", "center_of_mass", "inertia_about_com", "damping"),
    "motor": ("resistance",),
}


def record(rig: Rig, excitation: str, rate: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """20 s as the encoders report it, and the true states."""
    limit, quantum = rig.motor.max_voltage, 2 * np.pi / (rig.hardware.encoder_counts or 2048)
    times, gain = np.arange(20 * rate) / rate, lqr_gain(rig, (1.0, 0.5, 5.0, 5.0)) * (1 if rate > 50 else 0.8)
    noise = rng.uniform(-1, 1, 200)[(times * 10).astype(int)]
    x = np.array([0, 0.02 if excitation == "balancing" else np.pi, 0, 0])
    rows, states = [], []
    for now, push in zip(times, noise, strict=True):
        seen = np.round(x[:2] / quantum) * quantum
        if excitation == "balancing":
            volts = 0.15 * limit * push - gain @ [*seen, *x[2:]]
        elif excitation == "swinging":
            volts = limit * (0.3 * push + 0.4 * np.sign(x[3] * np.cos(x[1])) * (now % 5 < 3) - 0.1 * seen[0])
        else:
            volts = 0.25 * limit * push
        volts = np.clip(volts, -limit, limit)
        rows.append((now, volts, *seen))
        states.append(x)
        x = odeint(slope, x, [0, 1 / rate], (rig, volts), rtol=1e-8, atol=1e-9)[-1]
    return pd.DataFrame(rows, columns=["time", "volts", "arm", "pendulum"]), np.transpose(states)


def write_start(truth: Rig, rng: np.random.Generator, path: Path) -> None:
    """Each true value is 40% above or below the start's, and the start has no spring or dry friction."""
    tables = dataclasses.asdict(truth)
    del tables["hardware"]
    for table, keys in WRONG.items():
        for key in keys:
            tables[table][key] /= rng.choice([0.6, 1.4])
    tables["arm"] |= {"spring": 0, "friction": 0}
    tables["pendulum"]["friction"] = 0
    path.write_text(tomli_w.dumps(tables))


def identify(log: Path, start: object, out: Path, *flags: str) -> tuple[Rig | None, float]:
    began = time.perf_counter()
    command = [*COMMAND, str(log), "--rig", str(start), "--out", str(out), *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stderr, file=sys.stderr)
    return None if done.returncode else load_rig(out), time.perf_counter() - began


def acceleration_error(rig: Rig | None, truth: Rig, states: np.ndarray, volts: np.ndarray) -> float:
    """In percent; infinite for a log that was refused."""
    return np.inf if rig is None else 100 * mismatch(rig, truth, states, volts)


def simulated(truth: Rig, excitation: str, rate: int, seed: int, folder: Path) -> dict[str, object]:
    rng = np.random.default_rng([seed, rate, *truth.name.encode(), *excitation.encode()])
    log, states = record(truth, excitation, rate, rng)
    log.to_csv(folder / "log.csv", index=False)
    write_start(truth, rng, folder / "start.toml")
    fitted, seconds = identify(folder / "log.csv", folder / "start.toml", folder / "fitted.toml")
    anywhere = (rng.uniform(-1, 1, (5000, 4)) * [np.pi / 2, np.pi, 10, 15]).T
    volts = rng.uniform(-1, 1, 5000) * truth.motor.max_voltage
    return {
        "rig": truth.name,
        "excitation": excitation,
        "hz": rate,
        "start_percent": acceleration_error(load_rig(folder / "start.toml"), truth, anywhere, volts),
        "on_log_percent": acceleration_error(fitted, truth, states, log["volts"].to_numpy()),
        "anywhere_percent": acceleration_error(fitted, truth, anywhere, volts),
        "seconds": seconds,
    }


def error_ahead(rig: Rig, path: Path) -> np.ndarray:
    """RMS error in mrad 0.1 s ahead, from states that a Savitzky-Golay filter gives, after the first second."""
    log = pd.read_csv(path, skipinitialspace=True)
    angles, volts, period = np.array([log["theta"], -log["alpha"]]), log["plant_input"].to_numpy(), 0.002
    first = np.arange(500, len(log) - 60, 10)
    x = np.vstack([savgol_filter(angles, 21, 3, deriv=order, delta=period)[:, first] for order in (0, 1)])

    def flat(y, _, held):
        return np.ravel(slope(y.reshape(-1, 4).T, 0, rig, held), "F")

    for step in range(50):
        x = odeint(flat, x.ravel("F"), [0, period], (volts[first + step],), ml=3, mu=3)[-1].reshape(-1, 4).T
    return 1000 * np.sqrt(np.mean((x[:2] - angles[:, first + 50]) ** 2, axis=1))


def real(logs: Path, folder: Path) -> None:
    columns = "--time", "t", "--volts", "plant_input", "--arm", "theta", "--pendulum", "alpha"
    fitted, seconds = identify(logs / "qube-balance-1.csv.gz", "qube-servo-2", folder / "real.toml", *columns)
    if fitted is None:
        sys.exit("The real log was refused.")
    before, after = (error_ahead(rig, logs / "qube-balance-2.csv.gz") for rig in (load_rig("qube-servo-2"), fitted))
    table = pd.DataFrame([before, after, after / before], ["data sheet", "fitted", "ratio"], ["arm", "pendulum"])
    print(f"Fitted to episode 1 in {seconds:.1f} s. Error 0.1 s ahead on episode 2, in mrad:\n{table.round(3)}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*", default=RIGS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--real", type=Path, help="the folder of qube-balance-1.csv.gz and qube-balance-2.csv.gz")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.real:
            real(options.real, Path(name))
        cases = zip(itertools.product(range(options.seeds), options.rigs, EXCITATIONS), itertools.cycle(RATES))
        runs = [simulated(load_rig(rig), kind, rate, seed, Path(name)) for (seed, rig, kind), rate in cases]
    if runs:
        table = pd.DataFrame(runs)
        print(f"Error of the accelerations:\n{table.round(2).to_string(index=False)}\n")
        print(table.iloc[:, 3:].agg(["median", "max"]).round(2))


if __name__ == "__main__":
    main()
