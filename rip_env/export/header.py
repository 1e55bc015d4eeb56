"""A controller and its guard as one file: a C header, or its twin in Python."""

import os
import re
from pathlib import Path
from typing import Any

import jinja2

from neuro.errors import InputError, Refusal
from neuro.support.files import PathLike, atomic
from rip_env.controllers.network_law import HUGE_WEIGHT
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import STEEPNESS
from rip_env.evaluation.trials import Trials
from rip_env.evaluation.verdict import NEEDED, Verdict, advice, as_exported, judge
from rip_env.export.functions import ACTIVATIONS, polynomials
from rip_env.export.guard import FAULTS, Limits
from rip_env.export.program import PYTHON, C, Language, program
from rip_env.physics.drives import Stepper
from rip_env.physics.rig import Rig, check_arm_limit
from rip_env.simulation.rates import weight_at

_UNSAFE = re.compile(r"[^\w .,:;#&'()+=-]")  # so no comment mark, trigraph, backslash or line break is left
_SPIKE = 60.0  # rad/s that a joint cannot reach in one period from under a third of that
_SIGNATURE = b"by rip-neuro"  # in the first line of all that is generated


def export_c(controller: Controller | PathLike, path: PathLike, *, force: bool = False) -> Trials:
    """Write a controller as one header, valid as C99 and as C++.

    It defines ``rip_controller_step``, which takes the two angles and gives the command, and ``rip_guard_step``, which
    stops the drive on a fault. Its opening comment says how the controller does in its hardware trials.

    Parameters
    ----------
    controller : Controller, str or path
        A controller, its file or its run's folder.
    path : str or path
        The header to write.
    force : bool, default False
        Write it even if the controller fails its verdict.

    Returns
    -------
    Trials
        The header's record in the hardware trials that the controller was evolved for.

    Raises
    ------
    InputError
        If the controller fails its verdict. Nothing is written.
    """
    return export(controller, path, C, force).trials


def export(controller: Controller | PathLike, path: PathLike, language: Language, force: bool) -> Verdict:
    if isinstance(controller, str | os.PathLike):
        controller = Controller.load(controller)
    text, verdict = source(controller, language, force)
    with atomic(path) as file:
        file.write(text.encode())
    return verdict


def source(controller: Controller, language: Language, force: bool, rig: Rig | None = None) -> tuple[str, Verdict]:
    """`rig` gives the guard its limits, where the firmware's sensors are not those of the controller's own."""
    if not isinstance(controller, Controller):
        raise InputError(
            f"a {type(controller).__name__} cannot be exported. Give a Controller or its path: the .controller of a "
            "result of evolve_controller or evolve_policy, or rip_env.sb3.to_controller(model)"
        )
    if controller.law.unusable[0] or any(abs(item.scale) > HUGE_WEIGHT for item in controller.inputs):
        raise InputError(f"the controller has a weight or scale beyond {HUGE_WEIGHT:g}, which would overflow a C float")
    check_arm_limit(controller.rig.hardware.arm_limit, "the controller's rig")  # or the guard would never trip
    exported, verdict = as_exported(controller), judge(controller)
    if not (verdict.passes or force):
        raise Refusal(
            f"the controller fails its verdict, so nothing was written. {verdict.reasons} "
            f"{advice(controller, verdict)} To write it anyway, add --force, or force=True in Python"
        )
    needed = (
        f"in simulation, where it must hold {NEEDED[verdict.uncertainty]:.0%} of the trials and solve four scenarios."
    )
    passes, fails = "It has not been tried on hardware.", f"Do not rely on it on a real rig. {verdict.reasons}"
    wiring, nodes = exported.law.wiring, controller.network.nodes
    template = templates("export", language).get_template(f"controller.{'py' if language is PYTHON else 'h'}.jinja")
    text = template.render(
        **guard_values(rig or controller.rig, wiring.rate_filter),
        **polynomials(),
        verdict=f"it passes {needed} {passes}" if verdict.passes else f"IT FAILS {needed} {fails}",
        record=verdict.trials.describe(controller.rig, verdict.uncertainty).replace("²", "^2"),
        wiring=wiring,
        steepness=STEEPNESS,
        mirror=controller.mirror,
        network=controller.network,
        spike=max(0.6, _SPIKE * wiring.period) * any(node.time_constant > 1 for node in nodes),
        program=program(controller, language),
        activations=ACTIVATIONS,
        used={"linear", *(node.activation for node in nodes)},
    )
    return text, verdict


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
