"""A run as a GIF."""

import base64
import io
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.io.outputs import derived
from rip_env.env.scene import SIZE, Scene
from rip_env.plots.time_series import time_shown
from rip_env.simulation.recording import Recording

_FRAME = 0.04  # s; viewers do not keep up with much shorter frames


@dataclass(frozen=True)
class Animation:
    gif: bytes = field(repr=False)

    def _repr_html_(self) -> str:
        return f'<img alt="The run" src="data:image/gif;base64,{base64.b64encode(self.gif).decode()}">'


def animate(
    run: Recording,
    path: PathLike | None = None,
    *,
    until: float | None = None,
    speed: float = 0.5,
    size: int = SIZE,
    overwrite: bool = False,
) -> Animation:
    """Make a looping GIF of a run.

    Parameters
    ----------
    run : Trajectory
        What `simulate` gave.
    path : str or path, optional
        The file to write, ending in .gif.
    until : float, optional
        Seconds to show. By default a second past settling, or all if a run does not settle.
    speed : float, default 0.5
        1 is real time.
    size : int, default 480
        The width and the height, in pixels.
    overwrite : bool, default False
        Whether to replace a file that is not an unedited animation.

    Returns
    -------
    Animation
        A notebook shows it. Its ``gif`` is the file's bytes.
    """
    if path is not None and Path(path).suffix.lower() != ".gif":
        raise InputError(f"{path}: end an animation's name in .gif")
    if not (0.05 <= speed <= 10 and 100 <= size <= 1000):
        raise InputError(f"the speed is {speed} and the size {size}; give 0.05 to 10, and 100 to 1000 pixels")
    if path is None:
        return Animation(_gif(run, until, speed, size))
    with derived(path, overwrite) as file:
        file.write(gif := _gif(run, until, speed, size))
    return Animation(gif)


def _gif(run: Recording, until: float | None, speed: float, size: int) -> bytes:
    period = run.rig.period
    stride = max(1, round(speed * _FRAME / period))
    rows = np.flatnonzero(run.time <= time_shown([run], until))[::stride]
    scene, targets = Scene(run.rig, size), run.targets if run.task.has_target else np.full(len(run.states), None)
    # One palette for all frames, or they flicker.
    palette = scene.draw(0.5, 2, run.rig.command_limit / 2, 0, targets[-1]).quantize(96, Image.Quantize.MAXCOVERAGE)
    first, *rest = (
        scene.draw(run.states[row, 0], run.states[row, 1], run.volts[row], row * period, targets[row]).quantize(
            palette=palette, dither=Image.Dither.NONE
        )
        for row in rows
    )
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=round(1000 * stride * period / speed), loop=0)
    return file.getvalue()
