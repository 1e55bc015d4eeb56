"""What a controller's slow nodes learn while it swings a rig up."""

import dataclasses
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rip_env.controllers.equations import effective_law
from rip_env.controllers.network_law import NetworkLaw
from rip_env.controllers.neural import Controller
from rip_env.controllers.traced import Stepper
from rip_env.evaluation.trajectory import Trajectory, simulate
from rip_env.physics.rig import Rig
from rip_env.simulation.ranges import Ranges
from rip_env.simulation.realism import stated_realism
from rip_env.simulation.scenarios import NEAR_HANGING


class Learning(NamedTuple):
    """Each series has a value for every command of the run. Nodes have the names that the equations give them."""

    run: Trajectory
    slow: dict[str, NDArray[np.float64]]
    gain: NDArray[np.float64] | None  # the output's gate
    settled: NetworkLaw  # with the slow nodes held at their last values


class _Watched:
    """A law that records some of its nodes."""

    def __init__(self, law: NetworkLaw, names: list[str]) -> None:
        self._stepper = Stepper(law.rule, law.parameters[0], tuple(names))
        self.rows: list[list[float]] = []

    def reset(self) -> None:
        """It serves for one run."""

    def act(self, state: ArrayLike) -> float:
        command = self._stepper.step(np.asarray(state), 0.0)
        self.rows.append(self._stepper.watched)
        return command


def learning_of(controller: Controller, rig: Rig, strength: float = 1.0) -> Learning:
    """Swing up the rig as its file has it, but with its drive's gain times `strength`, and with no end stops."""
    law = effective_law(controller.law)
    network = law.networks.network(0)
    names = dict(zip((value for value, _ in network.numbered), network.topology.node_names(["total"]), strict=True))
    slow, gate = law.slow_nodes, network.output_gate
    watched = _Watched(law, [names[value] for value in (*slow, *([gate] if gate in names else []))])
    ranges = Ranges(gain=(strength, strength))
    realism = dataclasses.replace(stated_realism(rig), arm_limit=None, ranges=ranges)
    run = simulate(watched, rig, NEAR_HANGING, realism=realism)
    series = np.array(watched.rows)[: len(run.time)].T
    last = {value: series[place, -1] for place, value in enumerate(slow)}
    by_name = {names[value]: series[place] for place, value in enumerate(slow)}
    return Learning(run, by_name, series[-1] if gate in names else None, law.with_network(network.with_constants(last)))
