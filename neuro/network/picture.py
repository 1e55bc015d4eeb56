"""A network as a diagram."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, FancyArrowPatch
from matplotlib.transforms import ScaledTranslation

from neuro.network.graph import Network
from neuro.support.plots import NEGATIVE, POSITIVE, axes_grid, plain

MOST_LINKS = 150  # that are shown
BACKWARD = "#009E73"  # distinct from the other two to colour-blind eyes
LEAKY = "#B7E4D3"


def plot_network(
    network: Network, inputs: Sequence[str], outputs: Sequence[str], ax: Axes | None = None, period: float | None = None
) -> Figure:
    """Inputs on the left and outputs on the right. Width shows a weight's size, and colour its sign.

    With a `period`, time constants are shown in seconds.
    """
    figure, ((axes,),) = axes_grid(ax, 1, 1, (12, 7))
    every, delays = _unfolded(network)
    links = sorted(every, key=lambda link: abs(link[2]))[-MOST_LINKS:]
    places = _layout(network, {link[0] for link in links}, delays)
    hidden = len(network.nodes) - len(network.outputs) - len(delays)
    # Nodes shrink when there are many.
    diameter = float(np.clip(420 / max(len(network.outputs), hidden), 14, 36))
    names = dict(enumerate([*inputs, "bias"]))
    left = {"ha": "right", "va": "center", "fontsize": min(10, 400 / sum(value in places for value in names))}
    for value, (x, y) in places.items():
        if value in names:
            axes.plot(x, y, "s", color="0.25", markersize=8, zorder=3)
            axes.annotate(plain(names[value]), (x, y), (-9, 0), textcoords="offset points", **left)
            continue
        is_output, node = value in network.outputs, network.nodes[value - len(names)]
        label = outputs[network.outputs.index(value)] if is_output else node.activation
        fill = LEAKY if node.time_constant > 1 else "#FFE9A8" if is_output else "white"
        axes.plot(x, y, "o", markersize=diameter, mfc=fill, mec="0.25", zorder=3)
        if node.time_constant > 1:
            text = f"τ = {node.time_constant * (period or 1):.3g} {'s' if period else 'steps'}"
            box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
            axes.annotate(text, (x, y), (0, diameter / 2 + 4), textcoords="offset points", ha="center", bbox=box)
        if is_output and len(label) > diameter / 6:
            axes.annotate(plain(label), (x, y), (diameter / 2 + 3, 0), textcoords="offset points", va="center")
        else:
            axes.text(x, y, plain(label), ha="center", va="center", fontsize=max(diameter / 4, 6), zorder=4)
    largest = max((abs(link[2]) for link in links), default=0) or 1
    drawn: dict[tuple[int, int], int] = defaultdict(int)
    for source, target, weight, delayed in links:
        size, twin = np.sqrt(abs(weight) / largest), drawn[source, target]
        drawn[source, target] += 1
        if delayed:
            style = {"color": BACKWARD, "ls": (0, (3, 1.5)), "lw": 1.2 + 2 * size, "alpha": 1, "zorder": 2}
        else:
            colour = POSITIVE if weight >= 0 else NEGATIVE
            style = {"color": colour, "lw": 0.4 + 3 * size, "alpha": 0.35 + 0.55 * size}
        if source == target:
            centre = figure.dpi_scale_trans + ScaledTranslation(*places[source], axes.transData)
            axes.add_patch(Ellipse((0, 0.3), 0.3 + 0.1 * twin, 0.4 + 0.1 * twin, fill=False, transform=centre, **style))
            continue
        bend = _bend(places, source, target) + 0.06 * twin
        gaps: dict[str, Any] = {"shrinkA": 4 if source in names else diameter / 2, "shrinkB": diameter / 2}
        arrow: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 10, "connectionstyle": f"arc3,rad={bend}"}
        # It lies between its nodes, so neither the limits nor the layout need to measure it.
        axes.add_artist(FancyArrowPatch(places[source], places[target], in_layout=False, **arrow, **gaps, **style))
    keys: dict[str, Any] = {"positive weight": (POSITIVE, "-"), "negative weight": (NEGATIVE, "-")}
    if any(link[3] for link in links):
        keys["backward or delayed link (reads the last step)"] = (BACKWARD, "--")
    handles = [Line2D([], [], color=colour, linestyle=line, label=name) for name, (colour, line) in keys.items()]
    if any(node.time_constant > 1 for node in network.nodes):
        handles.append(Line2D([], [], ls="", marker="o", markersize=12, mfc=LEAKY, mec="0.25", label="leaky node"))
    axes.legend(handles=handles, loc="lower center", ncols=4, frameon=False)
    axes.set(xlim=(-0.16, 1.06), ylim=(-0.13, 1.09))
    shown = f" (the {MOST_LINKS} strongest shown)" if len(every) > MOST_LINKS else ""
    axes.set_title(f"Connections: {len(every)}{shown}. Hidden nodes: {hidden}. Widest line: a weight of {largest:.3g}")
    axes.set_axis_off()
    return figure


def _unfolded(network: Network) -> tuple[list[tuple[int, int, float, bool]], set[int]]:
    """Each link with whether it reads the last step, and the delay nodes, whose links are drawn to their readers."""
    last, first = max(network.outputs), network.n_inputs + 1
    delays = {
        value
        for value, node in enumerate(network.nodes[last + 1 - first :], start=last + 1)
        if (node.activation, node.time_constant) == ("linear", 1) and all(source <= last for source, _ in node.links)
    }
    links = []
    for source, target, weight in network.links:
        if source in delays:
            links += [(before, target, weight * each, True) for before, each in network.nodes[source - first].links]
        elif target not in delays:
            links.append((source, target, weight, source >= target))
    return links, delays


def _bend(places: dict[int, tuple[float, float]], source: int, target: int) -> float:
    """The gentlest arc that passes behind no other node, where it would seem to end."""
    points = {value: complex(10.5 * x, 5.3 * y) for value, (x, y) in places.items()}  # about inches
    start, end = points.pop(source), points.pop(target)
    least = 0.2 if source > target else 0.0  # a backward link stands clear of its forward twin
    bends, t = np.outer(least + 0.02 * np.arange(14), (1, -1)).ravel(), np.linspace(0, 1, 60)[:, None]
    controls = (start + end) / 2 - 1j * bends * (end - start)
    arcs = (1 - t) ** 2 * start + 2 * t * (1 - t) * controls + t**2 * end
    return bends[np.abs(arcs[..., None] - list(points.values())).min(axis=(0, 2), initial=0.33).argmax()]


def _layout(network: Network, used: set[int], delays: set[int]) -> dict[int, tuple[float, float]]:
    """Columns by longest forward path. Each hidden node has a height of its own, so few lines cross one."""
    sources = range(network.n_inputs + 1)
    depth = dict.fromkeys(sources, 0)
    for value, node in enumerate(network.nodes, start=len(sources)):
        depth[value] = 1 + max((depth[source] for source, _ in node.links if source < value), default=0)
    hidden = [value for value in depth if depth[value] and value not in (*network.outputs, *delays)]
    deepest = max((depth[value] for value in hidden), default=0)
    shown = [value for value in sources if value in used or len(sources) <= 25]
    places = {value: (0.0, 1 - rank / max(len(shown) - 1, 1)) for rank, value in enumerate(shown)}
    for rank, value in enumerate(hidden):
        across = 0.55 if deepest == 1 else 0.4 + 0.42 * (depth[value] - 1) / (deepest - 1)
        places[value] = (across, 1 - (rank + 0.3) / (len(hidden) - 0.4) if len(hidden) > 1 else 0.9)
    for rank, value in enumerate(network.outputs):
        places[value] = (1.0, 1 - (rank + 0.5) / len(network.outputs))
    return places
