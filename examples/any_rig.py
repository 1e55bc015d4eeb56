"""One controller, with one set of weights, swings up five rigs that it is told nothing about."""

import matplotlib.pyplot as plt
import numpy as np

import rip_env

RIGS = {
    "qube-servo-2": "a direct DC motor",
    "srv02-geared": "gears of 70 to 1",
    "geared-50hz": "a toy motor with a dead zone",
    "current-200hz": "a current drive",
    "stepper-200hz": "a stepper",
}
SECONDS = 6

controller = rip_env.Controller.load("any-rig")
figure, grid = plt.subplots(3, len(RIGS), figsize=(13, 6), height_ratios=(2, 1, 1), layout="constrained")
for (name, drive), (side, angles, command) in zip(RIGS.items(), grid.T, strict=True):
    run = rip_env.simulate(controller, name, realism="hardware")
    rig, shown = run.rig, run.time <= SECONDS
    arm, pendulum = run.states[shown, :2].T

    # The arm's circle is unrolled, and every rig has the same scale.
    pivots, length = 100 * rig.arm.length * arm, 200 * rig.pendulum.center_of_mass
    for pivot, lean in zip(pivots[::3], pendulum[::3], strict=True):
        side.plot([pivot, pivot - length * np.sin(lean)], [0, length * np.cos(lean)], "C1", alpha=0.15)
    side.plot([pivots[-1]] * 2, [0, length], "k", linewidth=2.5)
    side.set(xlim=(-45, 45), ylim=(-35, 35), aspect="equal", xlabel="cm")
    side.set_title(f"{name}\n{drive}, {1000 * rig.pendulum.mass:.0f} g", fontsize=10)

    angles.plot(run.time[shown], arm, label="arm")
    angles.plot(run.time[shown], np.arccos(np.cos(pendulum)), label="from upright")
    angles.set(xlim=(0, SECONDS), ylim=(-2, 3.3), xticklabels=[])
    command.plot(run.time[shown], run.volts[shown], "0.3", linewidth=0.8)
    command.set(xlim=(0, SECONDS), xlabel="time (s)", ylabel=f"command ({rig.motor.unit})")
grid[1, 0].set_ylabel("angle (rad)")
grid[1, 0].legend(fontsize=8, loc="upper right")
figure.savefig("any-rig.png", dpi=100)
