"""What every figure needs: its axes, its colours and its file."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.io.outputs import derived
from neuro.io.text import printable

FORMATS = ("png", "svg", "pdf")
POSITIVE, NEGATIVE = "#0072B2", "#D55E00"  # distinct to colour-blind eyes


class ShownOnce(Figure):
    """A notebook shows a cell's value, and then every figure that is still open."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        if "inline" in plt.get_backend():
            plt.close(self)
        return {}


def plain(text: str) -> str:
    """A user's text, safe from being read as mathematics."""
    return printable(text).replace("$", r"\$")


def axes_grid(
    ax: Any, rows: int, columns: int, size: tuple[float, float], **options: Any
) -> tuple[Figure, NDArray[Any]]:
    """The caller's axes as a (rows, columns) array, or those of a new figure."""
    if ax is None:
        return plt.subplots(
            rows, columns, figsize=size, squeeze=False, layout="constrained", FigureClass=ShownOnce, **options
        )
    grid = np.array(ax, object)
    if grid.size != rows * columns:
        raise InputError(f"this plot takes {rows} × {columns} axes, and ax has {grid.size}")
    return grid.flat[0].figure, grid.reshape(rows, columns)


def log_costs(axes: Axes) -> None:
    """A logarithmic y axis, marked in plain numbers."""
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(NullFormatter())


def picture_format(path: PathLike) -> str:
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise InputError(f"{path}: end a picture's name in one of .{', .'.join(FORMATS)}")
    return kind


def as_image(figure: Figure) -> str:
    """Close it, and give the address of an SVG image, in which a browser runs no script.

    Its text stays text, so the browser's fonts draw any alphabet.
    """
    svg = io.BytesIO()
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rip-neuro"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    plt.close(figure)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def save_figure(figure: Figure, path: PathLike, overwrite: bool) -> None:
    """Write a figure in the format of the path's ending, and close it."""
    try:
        with derived(path, overwrite) as file:
            figure.set_dpi(110)
            if engine := figure.get_layout_engine():  # savefig would draw the whole figure once more to lay it out
                engine.execute(figure)
                figure.set_layout_engine(None)
            figure.savefig(file, format=picture_format(path), dpi="figure")
    finally:
        plt.close(figure)
