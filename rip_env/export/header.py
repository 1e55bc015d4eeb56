"""A controller as one C header."""

import dataclasses
import os
import re

import jinja2
import numpy as np

from neuro.errors import InputError
from neuro.network import VALUE_LIMIT
from neuro.support.files import PathLike, atomic
from rip_env.controllers.network_law import HUGE_WEIGHT
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import COMMANDS, EVEN, SIGNALS, STEEPNESS
from rip_env.evaluation.trials import Trials, run_trials
from rip_env.evaluation.verdict import NEEDED, own_uncertainty
from rip_env.simulation.rates import RATE_FILTER
from rip_env.simulation.realism import Realism

_ACTIVATIONS = {
    "linear": "x",
    "step": "x > 0.0f ? 1.0f : 0.0f",
    "sin": "sinf(3.1415927f * x)",
    "gauss": "expf(-0.5f * x * x)",
    "tanh": "tanhf(x)",
    "logistic": "0.5f + 0.5f * tanhf(0.5f * x)",
    "negate": "-x",
    "abs": "fabsf(x)",
    "relu": "x > 0.0f ? x : 0.0f",
    "cos": "cosf(3.1415927f * x)",
    "square": "x * x",
}
_PLAIN = {
    "arm": "(arm - c->target)",
    "pendulum": "pendulum",
    "arm_rate": "c->arm_rate",
    "pendulum_rate": "c->pendulum_rate",
    "sin_pendulum": "sine",
    "cos_pendulum": "cosine",
    "energy": "energy",
} | {name: f"c->actions[{age}]" for age, name in enumerate(COMMANDS)}
_UNSAFE = re.compile(r"[^\w .,:;#&'()+=-]")  # so no comment mark, trigraph, backslash or line break is left


def as_exported(controller: Controller) -> Controller:
    """The controller that the header equals. Firmware has only angles, so it always estimates rates."""
    return dataclasses.replace(controller, rate_filter=controller.rate_filter or RATE_FILTER)


def export_c(controller: Controller | PathLike, path: PathLike) -> Trials:
    """Write a controller as one header, valid as C99 and as C++.

    It defines ``rip_controller_reset`` and ``rip_controller_step``, which takes the two angles and gives the command.
    Its opening comment says how the controller does in its hardware trials.

    Parameters
    ----------
    controller : Controller, str or path
        A controller, its file or its run's folder.
    path : str or path
        The header to write.

    Returns
    -------
    Trials
        The header's record in the hardware trials that the controller was evolved for.
    """
    if isinstance(controller, str | os.PathLike):
        controller = Controller.load(controller)
    if not isinstance(controller, Controller):
        raise InputError(
            f"a {type(controller).__name__} cannot be exported. Give a Controller or its path: the .controller of a "
            "result of evolve_controller or evolve_policy, or rip_env.sb3.to_controller(model)"
        )
    if controller.law.unusable[0] or any(abs(item.scale) > HUGE_WEIGHT for item in controller.inputs):
        raise InputError(f"the controller has a weight or scale beyond {HUGE_WEIGHT:g}, which would overflow a C float")
    rig, uncertainty = controller.rig, own_uncertainty(controller)
    trials = run_trials(as_exported(controller), rig, realism=Realism.of(rig, uncertainty))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rip_env", "export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["float32"] = lambda value: f"{np.float32(value)!s}f"
    network = controller.network
    header = templates.get_template("controller.h.jinja").render(
        name=_UNSAFE.sub("_", rig.name),
        record=trials.describe(rig, uncertainty).replace("²", "^2"),
        holds=trials.held >= NEEDED[uncertainty],
        needed=NEEDED[uncertainty],
        period=rig.period,
        motor=rig.motor,
        rate_filter=as_exported(controller).law.wiring.rate_filter,
        wiring=controller.law.wiring,
        even=[name for name, (plain, _) in SIGNALS.items() if plain in EVEN],
        steepness=STEEPNESS,
        mirror=controller.mirror,
        inputs=controller.inputs,
        nodes=network.nodes,
        n_values=network.n_values,
        output=network.outputs[0],
        value_limit=VALUE_LIMIT,
        activations=_ACTIVATIONS,
        signals={name: _PLAIN[plain] + (f" * {zone}" if zone else "") for name, (plain, zone) in SIGNALS.items()},
    )
    with atomic(path) as file:
        file.write(header.encode())
    return trials
