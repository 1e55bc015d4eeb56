"""A network as a wiring diagram. Each signal has a row and each node a column, so that no two labels meet."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from neuro.io.plots import NEGATIVE, POSITIVE, axes_grid, plain
from neuro.network.graph import Network, Node

MOST_LINKS = 150  # that are shown
MEMORY, _LEAKY, _OUTPUT, _WIRE = "#00795A", "#B7E4D3", "#FFE9A8", "0.6"
_POINTS, _SMALLEST = 9.5, 4.0  # of the text at its full size, and of a weight that is still written
_ROW, _COLUMN, _LETTER = 0.3, 1.05, 0.09  # inches at that size
_KEY = "A node sums its column, and sends its value along its row.\nBlue is positive, orange negative and green memory."
_LONGEST_NAME, _BOX_ROWS = 28, 1.6


class _Signal(NamedTuple):
    delayed: bool  # whether it is the value's last
    value: int


def plot_network(
    network: Network,
    inputs: Sequence[str],
    outputs: Sequence[str],
    ax: Axes | None = None,
    *,
    period: float | None = None,
    scales: Sequence[float] | None = None,
    remembered: Sequence[int] = (),
    note: str = "",
) -> Figure:
    """A weight stands where its signal's row crosses its node's column.

    With a `period`, time constants are in seconds. Weights are written times their inputs' `scales`, and the
    `remembered` inputs are marked as memory.
    """
    every, nodes = _unfolded(network)
    links = dict(sorted(every.items(), key=lambda link: abs(link[1]))[-MOST_LINKS:])
    names = [_short(name) for name in (*inputs, "bias", *network.topology.node_names(outputs))]
    linked = {end for signal, target in links for end in (signal.value, target)}
    linked |= {node.gate for node in nodes.values() if node.gate is not None}
    columns = [value for value in nodes if value in linked or value in network.outputs]
    left = sorted({signal for signal, _ in links if signal.delayed or signal.value <= network.n_inputs})
    labels = {signal: names[signal.value] + " [k−1]" * signal.delayed for signal in left}
    rows = {signal: float(row) for row, signal in enumerate(left)}
    rows |= {_Signal(False, value): len(left) + 0.5 + _BOX_ROWS * i for i, value in enumerate(columns)}
    boxes = [_box_text(names[value], nodes[value], names, period) for value in columns]
    # The boxes form a staircase, so a wide one has room on its left.
    halves = [max(0.47 * _COLUMN, _LETTER * (1 + max(map(len, box.split("\n"))) / 2)) for box in boxes]
    overhang = max(2 * half - _COLUMN * (i + 1) for i, half in enumerate(halves))
    margin = max(_LETTER * (2 + max(map(len, labels.values()), default=0)), overhang)
    width, height = margin + _COLUMN * (len(columns) + 0.2), _ROW * (max(rows.values()) + 2)
    shrink = min(1.0, 16 / width, 16 / height)
    room = max(shrink * width, 6.0), shrink * height
    figure, ((axes,),) = axes_grid(ax, 1, 1, (room[0] + 0.2, room[1] + 1))
    if ax is not None:  # a layout engine may yet take some of it
        room = tuple(axes.get_window_extent().size / figure.dpi * (0.95, 0.85))
        shrink = min(1.0, room[0] / width, room[1] / height)
    style: dict[str, Any] = {"fontsize": _POINTS * shrink, "va": "center", "in_layout": False}
    across = {value: _COLUMN * (i + 0.6) for i, value in enumerate(columns)}  # in inches

    for signal, label in labels.items():
        is_memory = signal.delayed or signal.value in remembered
        axes.text(-_LETTER, rows[signal], plain(label), ha="right", color=MEMORY if is_memory else "k", **style)
    for signal, row in rows.items():
        ends = [across[target] for source, target in links if source == signal]
        start, is_memory = 0 if signal in labels else across[signal.value], signal.delayed or signal.value in remembered
        line = {"colors": MEMORY, "linestyles": "dashed"} if is_memory else {"colors": _WIRE}
        axes.add_collection(
            LineCollection([[(start, row), (end, row)] for end in sorted(ends)[-1:]], **line, linewidths=0.9, zorder=1)
        )
    for value, text, half in zip(columns, boxes, halves, strict=True):
        x, row = across[value], rows[_Signal(False, value)]
        if sources := [rows[signal] for signal, target in links if target == value]:
            axes.plot([x, x], [min(sources), row], color=_WIRE, linewidth=0.9, zorder=1)
            axes.plot(x, row - 0.87, "v", color="0.3", markersize=5 * shrink)
        fill = _LEAKY if nodes[value].time_constant > 1 else _OUTPUT if value in network.outputs else "white"
        middle = x + 0.47 * _COLUMN - half
        axes.add_collection(PolyCollection([_cell(middle, row, half, 0.75)], fc=fill, ec="0.3", zorder=2))
        axes.text(middle, row, plain(text), ha="center", **style)

    largest: dict[int, float] = defaultdict(lambda: 1e-300)
    for (_, target), weight in links.items():
        largest[target] = max(largest[target], abs(weight))
    cells = [_cell(across[target], rows[signal], 0.4, 0.42) for signal, target in links]
    shades = [_shade(weight / largest[target]) for (_, target), weight in links.items()]
    axes.add_collection(PolyCollection(cells, fc=shades, ec="none", zorder=2))
    for (signal, target), weight in links.items() if _POINTS * shrink >= _SMALLEST else ():
        scale = scales[signal.value] if scales and signal.value < network.n_inputs else 1.0
        axes.text(across[target], rows[signal], _written(weight * scale), ha="center", **style)

    shown = f" (the {MOST_LINKS} strongest are shown)" if len(every) > MOST_LINKS else ""
    gates = sum(node.gate is not None for node in nodes.values())
    if gates or network.integrators:
        note = f"A node is multiplied by what follows its ×, and one with ∫ integrates.\n{note}"
    axes.set_title(
        f"Connections: {len(every) + gates}{shown}. Hidden nodes: {len(nodes) - len(network.outputs)}", fontsize=11
    )
    axes.set_xlabel(f"{_KEY}\n{note}".strip(), fontsize=9, color="0.25")
    spare = (room[0] / shrink - width) / 2
    axes.set(xlim=(-margin - spare, width - margin + spare), ylim=(max(rows.values()) + 1, -1))
    axes.set(xticks=[], yticks=[], frame_on=False)
    return figure


def _unfolded(network: Network) -> tuple[dict[tuple[_Signal, int], float], dict[int, Node]]:
    """Each weight by its signal and its node, and the nodes. A delay node's links go straight to its readers."""
    last, nodes = max(network.outputs), dict(network.numbered)
    delays = {
        value: nodes.pop(value)
        for value, node in list(nodes.items())
        if value > last and node == Node("linear", node.links) and all(source <= last for source, _ in node.links)
    }
    links: dict[tuple[_Signal, int], float] = defaultdict(float)
    for target, node in nodes.items():
        for source, weight in node.links:
            for before, each in delays[source].links if source in delays else [(source, 1.0)]:
                links[_Signal(source >= target or source in delays, before), target] += weight * each
    return links, nodes


def _short(name: str) -> str:
    name = " ".join(str(name).split())
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 9]}…{name[-8:]}"


def _box_text(name: str, node: Node, names: Sequence[str], period: float | None) -> str:
    head = name if node.activation == "linear" else f"{name}: {node.activation}"
    if node.gate is not None:
        head += f" × {names[node.gate]}"
    if node.time_constant == 1:
        return head
    kind = "∫, " if node.integrates else ""
    return f"{head}\n{kind}τ = {node.time_constant * (period or 1):.3g} {'s' if period else 'steps'}"


def _cell(x: float, y: float, half_width: float, half_height: float) -> list[tuple[float, float]]:
    return [(x + i * half_width, y + j * half_height) for i, j in ((-1, -1), (1, -1), (1, 1), (-1, 1))]


def _shade(share: float) -> tuple[float, ...]:
    """Deeper for a stronger link, and never too dark for black text."""
    colour = np.array(to_rgb(POSITIVE if share >= 0 else NEGATIVE))
    return tuple(1 - (0.15 + 0.45 * abs(share)) * (1 - colour))


def _written(weight: float) -> str:
    return (f"{weight:.3g}" if 1e-3 <= abs(weight) < 1e3 else f"{weight:.1e}").replace("e-0", "e-").replace("-", "−")
