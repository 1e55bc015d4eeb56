"""A run as a GIF."""

from pathlib import Path

import numpy as np
from PIL import Image

from neuro.errors import InputError
from neuro.support.files import PathLike, atomic
from rip_env.drawing.scene import SIZE, Scene
from rip_env.drawing.time_series import time_shown
from rip_env.evaluation.trajectory import Trajectory
from rip_env.physics.plant import DT

_FRAME = 0.04  # s; viewers do not keep up with much shorter frames


def animate(
    run: Trajectory, path: PathLike, *, until: float | None = None, speed: float = 0.5, size: int = SIZE
) -> None:
    """Write a looping GIF, by default up to a second after the run settles. A `speed` of 1 is real time."""
    if Path(path).suffix.lower() != ".gif":
        raise InputError(f"{path}: end an animation's name in .gif")
    if not (0.05 <= speed <= 10 and 100 <= size <= 1000):
        raise InputError(f"the speed is {speed} and the size {size}; give 0.05 to 10, and 100 to 1000 pixels")
    stride = max(1, round(speed * _FRAME / DT))
    rows = np.flatnonzero(run.time <= time_shown([run], until))[::stride]
    scene = Scene(run.rig, size)
    palette = scene.draw(0.5, 2, run.rig.motor.max_voltage / 2, 0).quantize(
        96, Image.Quantize.MAXCOVERAGE
    )  # one for all, or they flicker
    first, *rest = (
        scene.draw(run.states[row, 0], run.states[row, 1], run.volts[row], row * DT).quantize(
            palette=palette, dither=Image.Dither.NONE
        )
        for row in rows
    )
    with atomic(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=round(1000 * stride * DT / speed), loop=0)
