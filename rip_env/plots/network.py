"""The network of a controller or a policy."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuro.errors import InputError
from neuro.network import picture
from rip_env.controllers.equations import shown_law
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import COMMANDS, SIGNALS, label
from rip_env.policy.network import Policy


def plot_controller(controller: Controller, ax: Axes | None = None) -> Figure:
    signals, unit = [item.signal for item in controller.inputs], controller.rig.motor.unit
    return picture.plot_network(
        shown_law(controller.law).networks.network(0),
        [label(name) for name in signals],
        [f"f ({unit})" if controller.mirror else f"u ({unit})"],
        ax,
        period=controller.rig.period,
        scales=controller.law.scales.tolist(),
        remembered=[number for number, name in enumerate(signals) if SIGNALS[name][0] in COMMANDS],
        note="Angles are in rad." + " The command is u = ½ (f(x) − f(−x))." * controller.mirror,
    )


def plot_network(controller: object, ax: Axes | None = None) -> Figure:
    """Draw the nodes and links of an evolved network.

    Parameters
    ----------
    controller : Controller or Policy
        The owner of the network.
    ax : Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that holds the axes.
    """
    if isinstance(controller, Policy):
        inputs = [f"observation {i}" for i in range(controller.network.n_inputs)]
        return picture.plot_network(controller.network, inputs, [f"out {i}" for i in range(controller.actions.n)], ax)
    if not isinstance(controller, Controller):
        raise InputError(f"{controller!r:.60} has no network to draw; give an evolved controller")
    return plot_controller(controller, ax)
