"""A controller and its guard as one file: a C header, or its twin in Python."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Any

import jinja2

from neuro.errors import InputError
from neuro.support.files import PathLike, atomic
from rip_env.controllers.network_law import HUGE_WEIGHT
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import STEEPNESS
from rip_env.evaluation.trials import Trials, run_trials
from rip_env.evaluation.verdict import NEEDED, own_uncertainty
from rip_env.export.functions import ACTIVATIONS, polynomials
from rip_env.export.guard import FAULTS, Limits
from rip_env.export.program import PYTHON, C, Language, program
from rip_env.physics.drives import Stepper
from rip_env.physics.rig import Rig
from rip_env.simulation.rates import RATE_FILTER, weight_at
from rip_env.simulation.realism import Realism

_UNSAFE = re.compile(r"[^\w .,:;#&'()+=-]")  # so no comment mark, trigraph, backslash or line break is left
_SPIKE = 60.0  # rad/s that a joint cannot reach in one period from under a third of that
_SIGNATURE = b"by rip-neuro"  # in the first line of all that is generated


def as_exported(controller: Controller) -> Controller:
    """The controller that the header equals. Firmware has only angles, so it always estimates rates."""
    return dataclasses.replace(controller, rate_filter=controller.rate_filter or RATE_FILTER)


def export_c(controller: Controller | PathLike, path: PathLike) -> Trials:
    """Write a controller as one header, valid as C99 and as C++.

    It defines ``rip_controller_step``, which takes the two angles and gives the command, and ``rip_guard_step``, which
    stops the drive on a fault. Its opening comment says how the controller does in its hardware trials.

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
    return export(controller, path, C)


def export(controller: Controller | PathLike, path: PathLike, language: Language) -> Trials:
    if isinstance(controller, str | os.PathLike):
        controller = Controller.load(controller)
    text, trials = source(controller, language)
    with atomic(path) as file:
        file.write(text.encode())
    return trials


def source(controller: Controller, language: Language, rig: Rig | None = None) -> tuple[str, Trials]:
    """`rig` gives the guard its limits, where the firmware's sensors are not those of the controller's own."""
    if not isinstance(controller, Controller):
        raise InputError(
            f"a {type(controller).__name__} cannot be exported. Give a Controller or its path: the .controller of a "
            "result of evolve_controller or evolve_policy, or rip_env.sb3.to_controller(model)"
        )
    if controller.law.unusable[0] or any(abs(item.scale) > HUGE_WEIGHT for item in controller.inputs):
        raise InputError(f"the controller has a weight or scale beyond {HUGE_WEIGHT:g}, which would overflow a C float")
    exported, uncertainty = as_exported(controller), own_uncertainty(controller)
    trials = run_trials(exported, controller.rig, realism=Realism.of(controller.rig, uncertainty))
    needed = f"in simulation, where {NEEDED[uncertainty]:.0%} of the trials must be held."
    passes, fails = "It has not been tried on hardware.", "Do not rely on it on a real rig."
    wiring, nodes = exported.law.wiring, controller.network.nodes
    template = templates("export", language).get_template(f"controller.{'py' if language is PYTHON else 'h'}.jinja")
    text = template.render(
        **guard_values(rig or controller.rig, wiring.rate_filter),
        **polynomials(),
        verdict=f"it passes {needed} {passes}" if trials.held >= NEEDED[uncertainty] else f"IT FAILS {needed} {fails}",
        record=trials.describe(controller.rig, uncertainty).replace("²", "^2"),
        wiring=wiring,
        steepness=STEEPNESS,
        mirror=controller.mirror,
        network=controller.network,
        spike=max(0.6, _SPIKE * wiring.period) * any(node.time_constant > 1 for node in nodes),
        program=program(controller, language),
        activations=ACTIVATIONS,
        used={"linear", *(node.activation for node in nodes)},
    )
    return text, trials


def guard_values(rig: Rig, rate_filter: float | None = None) -> dict[str, Any]:
    """What the guard's templates read."""
    return {
        "name": _UNSAFE.sub("_", rig.name),
        "period": rig.period,
        "motor": rig.motor,
        "stepper": isinstance(rig.motor, Stepper),
        "faults": FAULTS,
        "limits": Limits.of(rig, rate_filter or weight_at(rig.period)),
    }


def templates(package: str, language: Language = C) -> jinja2.Environment:
    loaders = [jinja2.PackageLoader(f"rip_env.{name}") for name in (package, "export")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["number"] = language.number
    return environment


def check_generated(path: Path) -> None:
    """Refuse to replace a file that somebody else wrote."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if _SIGNATURE not in file.readline(2000):
                raise InputError(f"{path}: rip-neuro did not write this file; move it, or choose another --out")
