"""`analyze` beside python-control, and beside the gain and the delay at which a simulated loop diverges.

python benchmarks/margins.py CONTROLLER ...
"""

import dataclasses
import sys
import warnings
from collections.abc import Callable

import control
import numpy as np
import pandas as pd
from scipy.signal import cont2discrete

import rip_env

LEAN, SECONDS = 1e-6, 60.0


def diverges(controller: rip_env.Controller | rip_env.LQR, gain: float = 1.0, delay: float = 0.0) -> bool:
    """From a tiny lean, stepping the controller itself through `act`, on rates that are estimated here."""
    rig, controller = controller.rig, controller.for_ideal_drive()
    if isinstance(controller, rip_env.Controller):
        controller = dataclasses.replace(controller, rate_filter=controller.rate_filter or 0.7)
    period, system = rig.period, (*rip_env.linearize(rig), np.eye(4), np.zeros((4, 1)))
    whole, part = divmod(round((rig.delay + delay) / period, 9), 1)
    (early_A, early_B), (late_A, late_B) = (cont2discrete(system, share * period)[:2] for share in (part, 1 - part))
    A, older, newer = late_A @ early_A, gain * (late_A @ early_B)[:, 0], gain * late_B[:, 0]
    controller.reset()
    for _ in range(round(30 / period)):  # until a leaky node with a bias has come to rest
        controller.act(np.zeros(4))
    x, seen, sent = np.array([0, LEAN, 0, 0]), np.zeros(4), [0.0] * int(whole + 1)
    weight, steps = 1 - 0.3 ** (period / 0.01), round(SECONDS / period)
    for step in range(steps):
        seen = np.append(x[:2], seen[2:] + weight * ((x[:2] - seen[:2]) / period - seen[2:]))
        sent.append(controller.act(seen))
        x = A @ x + older * sent[-2 - int(whole)] + newer * sent[-1 - int(whole)]
        if abs(x[1]) > (1e3 if step < 0.8 * steps else 10) * LEAN:
            return True
    return False


def edge(fails: Callable[[float], bool], inside: float, outside: float) -> float:
    for _ in range(10):
        middle = (inside + outside) / 2
        inside, outside = (inside, middle) if fails(middle) else (middle, outside)
    return (inside + outside) / 2


def by_python_control(loop: control.StateSpace) -> tuple[float, float, float]:
    """The least and the most gain, and the phase margin."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        response = control.frequency_response(loop, np.geomspace(1e-3, np.pi / loop.dt * 0.9999, 4000))
        gains, phases, *_ = control.stability_margins(
            (response.magnitude, np.degrees(response.phase), response.omega), returnall=True
        )
    if (at_nyquist := loop(-1).real) < 0:  # which a frequency response ends at, and does not cross
        gains = np.append(gains, -1 / at_nyquist)
    return gains[gains < 1].max(), gains[gains > 1].min(), np.abs(phases).min()


def measure(path: str) -> dict[str, float]:
    controller = rip_env.Controller.load(path)
    found = rip_env.analyze(controller)
    (least, most), delay = found.gain_margins, found.delay_margin
    simulated = (
        edge(lambda gain: diverges(controller, gain), 1, 0),
        edge(lambda gain: diverges(controller, gain), 1, 2 * most),
        edge(lambda added: diverges(controller, delay=added), 0, 2 * delay),
    )
    peer = by_python_control(found.to_control())
    return {
        "least": least,
        "most": most,
        "periods": delay / controller.rig.period,
        "phase": found.phase_margin,
        "% off python-control": 100 * np.abs(np.divide((least, most, found.phase_margin), peer) - 1).max(),
        "% off simulation": 100 * np.abs(np.divide((least, most, delay), simulated) - 1).max(),
    }


if __name__ == "__main__":
    rows = pd.DataFrame({path: measure(path) for path in sys.argv[1:]}).T
    print(pd.concat([rows, rows.agg(["min", "median", "max"])]).round(2).to_string())
