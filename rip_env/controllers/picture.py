"""An evolved controller's network, drawn with the weights that its equations have."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuro.network.picture import plot_network
from rip_env.controllers.equations import own_scales, shown_network
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import COMMANDS, SIGNALS, label


def plot_controller(controller: Controller, ax: Axes | None = None) -> Figure:
    signals, unit = [item.signal for item in controller.inputs], controller.rig.motor.unit
    return plot_network(
        shown_network(controller),
        [label(name) for name in signals],
        [f"f ({unit})" if controller.mirror else f"u ({unit})"],
        ax,
        period=controller.rig.period,
        scales=own_scales(controller),
        remembered=[number for number, name in enumerate(signals) if SIGNALS[name][0] in COMMANDS],
        note="Angles are in rad." + " The command is u = ½ (f(x) − f(−x))." * controller.mirror,
    )
