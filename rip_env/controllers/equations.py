"""An evolved controller as difference equations, in the signals' own units."""

from dataclasses import replace

from neuro.network.equations import page
from neuro.network.mirror import ending_in_a_sum, without_cancelled
from neuro.symbolic import Memory, Tape
from rip_env.controllers.network_law import NetworkLaw
from rip_env.controllers.wiring import Wiring
from rip_env.physics.dynamics import State
from rip_env.physics.rig import Rig


def effective_law(law: NetworkLaw) -> NetworkLaw:
    """With no link that has no effect, and with the nodes that its equations name."""
    return _simplified(law, 1.0, law.wiring)


def shown_law(law: NetworkLaw) -> NetworkLaw:
    """With its output in the drive's unit too. It is only to be read, since that output may pass a node's limit."""
    return _simplified(law, law.wiring.gain, law.wiring._replace(gain=1.0))


def _simplified(law: NetworkLaw, factor: float, wiring: Wiring) -> NetworkLaw:
    network = ending_in_a_sum(original := law.networks.network(0), factor)
    if network.output_gate != original.output_gate:  # which divides the past commands
        network, wiring = original, law.wiring
    network = network.without_unread() if wiring.negated is None else without_cancelled(network, wiring.negated)
    return replace(law.with_network(network), wiring=wiring)


def controller_page(law: NetworkLaw, rig: Rig, digits: int) -> str:
    shown = shown_law(law)
    tape = Tape()
    memory, seen = Memory(tape.memory), State.of(*map(tape.input, ("theta", "alpha", "theta_rate", "alpha_rate")))
    command = shown.rule.step(shown.parameters[0].tolist(), memory, seen, tape.input("target"))
    rates = "" if law.wiring.rate_filter else ", and their rates theta_rate and alpha_rate in rad/s"
    heading = [
        f"Step k comes every {1000 * rig.period:g} ms. The inputs are the arm's angle theta, its set-point target "
        f"and the pendulum's angle alpha, which is 0 upright, all in rad{rates}. The output is command, the drive's "
        f"{rig.motor.quantity} in {rig.motor.unit}."
    ]
    if any(name.endswith("_mirror") for name in memory.written()):
        heading.append("A node's _mirror twin sees the rig's mirror image, so that left and right are treated alike.")
    return page({"command": command}, memory, digits, heading, has_steps=True)
