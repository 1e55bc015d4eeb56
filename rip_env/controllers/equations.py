"""An evolved controller as difference equations, in the signals' own units."""

import re
from typing import TYPE_CHECKING

from neuro.network import Network
from neuro.network.equations import Reading, node_lines, node_names, number, page
from neuro.network.mirror import ending_in_a_sum, unmirrored, without_cancelled
from rip_env.controllers.wiring import COMMANDS, SIGNALS, STEEPNESS

if TYPE_CHECKING:
    from rip_env.controllers.neural import Controller

_SIGNALS = {
    "arm": "arm[k]",
    "pendulum": "wrap(alpha[k])",
    "arm_rate": "theta_rate[k]",
    "pendulum_rate": "alpha_rate[k]",
    "sin_pendulum": "sin(alpha[k])",
    "cos_pendulum": "cos(alpha[k])",
    "energy": "energy[k]",
} | {name: f"u[k-{age}]" for age, name in enumerate(COMMANDS, start=1)}


def shown_network(controller: "Controller", limit: float | None = None) -> Network:
    """With no link that has no effect. It gives the drive's unit, or one in which the drive has this `limit`."""
    network = ending_in_a_sum(controller.network, controller.output_scale * (limit or controller.rig.command_limit))
    return without_cancelled(network, controller.law.wiring.negated) if controller.mirror else network.without_unread()


def plain_network(controller: "Controller", limit: float | None = None) -> tuple[Network, list[str]]:
    """The same with its mirror written out as nodes, and the nodes' names."""
    network = shown_network(controller, limit)
    names = node_names(network, ["total"])
    return unmirrored(network, controller.law.wiring.negated, names) if controller.mirror else (network, names)


def own_scales(controller: "Controller") -> list[float]:
    """Each input over its signal in SI units. The network reads a past command as a share of the limit."""
    limit = controller.rig.command_limit
    return [item.scale / (limit if SIGNALS[item.signal][0] in COMMANDS else 1) for item in controller.inputs]


def controller_page(controller: "Controller", digits: int) -> str:
    rig = controller.rig
    network, names = plain_network(controller)
    parts = [SIGNALS[item.signal] for item in controller.inputs]
    readings = [
        Reading(_SIGNALS[plain], scale, f"{zone.removeprefix('when_')}[k]" if zone else "")
        for (plain, zone), scale in zip(parts, own_scales(controller), strict=True)
    ]
    limit = number(rig.command_limit, digits)
    lines = ["", *node_lines(network, readings, names, "[k]", digits), "", f"u[k] = clip(total[k], {limit})"]
    if controller.dead_zone:
        boost = f"clip({STEEPNESS:g}*u[k], {number(controller.dead_zone, digits)})"
        lines.append(f"command[k] = clip(u[k] + {boost}, {limit})  # cancels the dead zone")
    else:
        lines.append("command[k] = u[k]")
    for name, line in reversed(_preparation(controller, digits).items()):  # only those that a later line reads
        if re.search(rf"\b{name}\[", "\n".join(lines)):
            lines.insert(0, line)
    rates = "" if controller.rate_filter else ", and their rates theta_rate and alpha_rate in rad/s"
    heading = [
        f"Step k comes every {1000 * rig.period:g} ms. The inputs are the arm's angle theta, its set-point target "
        f"and the pendulum's angle alpha, which is 0 upright, all in rad{rates}. The output is command, the drive's "
        f"{rig.motor.quantity} in {rig.motor.unit}."
    ]
    if any(name.endswith("_mirror") for name in names):
        heading.append("A node's _mirror twin sees the rig's mirror image, so that left and right are treated alike.")
    return page(lines, "[k]", heading)


def _preparation(controller: "Controller", digits: int) -> dict[str, str]:
    """The equations of the signals that are made from the inputs, by name."""
    wiring, lines = controller.law.wiring, {"arm": "theta[k] - target[k]"}
    if wiring.rate_filter:
        kept, gain = number(1 - wiring.rate_filter, digits), number(wiring.rate_filter / wiring.period, digits)
        for angle in ("theta", "alpha"):
            lines[f"{angle}_rate"] = f"{kept}*{angle}_rate[k-1] + {gain}*wrap({angle}[k] - {angle}[k-1]) if k else 0"
    lines["energy"] = f"{number(wiring.kinetic, digits)}*alpha_rate[k]**2 + cos(alpha[k]) - 1  # over m g l"
    lines |= {"up": "max(cos(alpha[k]), 0)", "level": "1 - abs(cos(alpha[k]))", "down": "max(-cos(alpha[k]), 0)"}
    return {name: f"{name}[k] = {line}" for name, line in lines.items()}
