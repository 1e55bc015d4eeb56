"""A report as one HTML file that needs no other. All text is escaped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuro.io.files import PathLike
from neuro.io.outputs import write_derived
from neuro.io.plots import NEGATIVE, as_image, plain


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
    templates = jinja2.Environment(loader=jinja2.PackageLoader("neuro", "experiments"), autoescape=True)
    page = templates.get_template("page.html.jinja").render(title=title, sections=sections, picture=as_image)
    write_derived(path, page, overwrite=False)
