"""A report as one HTML file that needs no other. All text is escaped."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuro.support.files import PathLike, atomic
from neuro.support.plots import NEGATIVE, plain


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    table: pd.DataFrame | None = None  # of text, with its index as the first column
    strong: pd.DataFrame | None = None  # which of its cells are bold
    figure: Figure | None = None
    prose: Sequence[str] = ()  # the table's columns that hold words, and may wrap
    code: str = ""


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def box_plot(axes: Axes, samples: Mapping[str, pd.Series]) -> None:
    """A row for each, the first on top."""
    places = range(len(samples), 0, -1)
    values = [sample.to_numpy(float) for sample in samples.values()]
    style: dict[str, Any] = {"medianprops": {"color": NEGATIVE, "linewidth": 2}, "flierprops": {"markersize": 3}}
    axes.boxplot(values, orientation="horizontal", positions=places, widths=0.6, manage_ticks=False, **style)
    axes.set_yticks(places, [plain(name) for name in samples])
    axes.grid(axis="x", alpha=0.25)


def write_page(path: PathLike, title: str, sections: Sequence[Section]) -> None:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("neuro.support", "experiments"), autoescape=True)
    page = templates.get_template("page.html.jinja").render(title=title, sections=sections, picture=_picture)
    with atomic(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def _picture(figure: Figure) -> str:
    """As an image, in which a browser runs no script. Its text stays text, so the browser's fonts draw any alphabet."""
    svg = io.BytesIO()
    with plt.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(svg, format="svg")
    plt.close(figure)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
