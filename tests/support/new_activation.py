"""Run by test_new_activation.py, on a copy of the packages that has the activation "softsign"."""

import shutil
import sys
from pathlib import Path

import numpy as np
from exported import Firmware, Twin, in_octave

import rip_env
from neuro.compiled.threads import Threads
from neuro.network import Network, Node
from rip_env.controllers.interpreted import InterpretedLaw
from rip_env.controllers.neural import Input
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout
from rip_env.simulation.scenarios import upright_starts

folder, rig = Path(sys.argv[1]), rip_env.load_rig()
assert Path(rip_env.__file__).is_relative_to(folder)


def controller_with(activation):
    network = Network(2, (Node(activation, ((0, 0.2), (1, 3.0))),), (3,))
    return rip_env.Controller(rig, (Input("arm", 1.0), Input("pendulum", 1.0)), True, network, 0.5)


controller = controller_with("softsign")
angles = np.array([np.linspace(0.2, -0.1, 50), np.linspace(-0.5, 0.5, 50)]).T
total = angles @ [0.2, 3.0]
expected = 10 * total / (1 + np.abs(total))

np.testing.assert_allclose([controller.act([*pair, 0, 0]) for pair in angles], expected, atol=1e-12)
for export in (Twin(controller, folder), Firmware(controller, folder)):
    np.testing.assert_allclose([export.act(pair) for pair in angles], expected, atol=1e-4)
if shutil.which("octave-cli"):
    rows = np.c_[angles, np.zeros((len(angles), 2))]
    np.testing.assert_allclose(in_octave(controller, folder, rows)[2], expected, atol=1e-12)
assert "softsign(" in controller.equations()

# Its slope at 0 is 1, so its loop is that of a linear node.
np.testing.assert_allclose(rip_env.analyze(controller).poles, rip_env.analyze(controller_with("linear")).poles)

law, starts = controller.law, upright_starts(np.random.default_rng(0), 8)
conditions = Conditions.of(rig)
conditions = conditions._replace(task=conditions.task.shortened(0.3))
interpreted = InterpretedLaw(law.wiring, law.scales, law.networks)
np.testing.assert_allclose(*(rollout(each, conditions, starts, Threads(1)).cost for each in (law, interpreted)))
