"""An evolved controller as difference equations, in the signals' own units."""

from dataclasses import replace

from neuro.network.equations import page
from neuro.network.mirror import ending_in_a_sum, without_cancelled
from neuro.symbolic import Memory, Tape
from rip_env.controllers.network_law import NetworkLaw
from rip_env.physics.dynamics import State
from rip_env.physics.rig import Rig


def shown_law(law: NetworkLaw) -> NetworkLaw:
    """With no link that has no effect. Its output is in the drive's unit, if that changes nothing else."""
    network, wiring = law.networks.network(0), law.wiring
    scaled = ending_in_a_sum(network, wiring.gain)
    if scaled.output_gate == network.output_gate:  # which divides the past commands
        network, wiring = scaled, wiring._replace(gain=1.0)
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
