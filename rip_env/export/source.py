"""A controller and its guard as the text of one file, in C, Python or MATLAB."""

import re
import textwrap
from pathlib import Path
from typing import Any

import jinja2

from neuro.errors import InputError, Refusal
from neuro.network import code
from neuro.symbolic.languages import Language
from neuro.symbolic.printing import definitions
from rip_env.controllers.flashed import limits_for
from rip_env.controllers.guard import FAULTS
from rip_env.controllers.limits import Limits
from rip_env.controllers.network_law import HUGE_WEIGHT
from rip_env.controllers.neural import Controller
from rip_env.controllers.own import OwnController
from rip_env.controllers.traced import TracedController, only_balances
from rip_env.evaluation.verdict import Verdict, advice, verdict_of
from rip_env.export.program import HEADER, avr_tables, printed_controller, printed_guard
from rip_env.physics.drives import Stepper
from rip_env.physics.rig import Rig, check_arm_limit
from rip_env.simulation.rates import weight_at
from rip_env.training.baselines import LQR

_UNSAFE = re.compile(r"[^\w .,:;#&'()+=-]")  # so no comment mark, trigraph, backslash or line break is left
# MATLAB's keywords, and the names that the file itself calls.
_TAKEN = """break case catch classdef continue else elseif end for function global if otherwise parfor persistent
    return spmd switch try while abs cos double either exp false floor isempty max min nargin pi sin struct tanh true
    zeros atan2 log round sqrt"""


def source(
    controller: TracedController, language: Language, force: bool, rig: Rig | None = None, function: str = "controller"
) -> tuple[str, Verdict]:
    """`rig` gives the guard its limits, where the firmware's sensors are not those of the controller's own."""
    _check(controller)
    verdict = verdict_of(controller)
    if not (verdict.passes or force):
        raise Refusal(
            f"the controller fails its verdict, so nothing was written. {verdict.reasons} "
            f"{advice(controller, verdict)} To write it anyway, add --force, or force=True in Python"
        )
    template = templates("export", language).get_template(f"controller.{language.suffix}.jinja")
    text = template.render(
        template_values(rig or controller.rig, language, controller),
        function=function,
        made=_how_made(controller),
        record=[line for paragraph in _record(controller, verdict) for line in textwrap.wrap(paragraph, 116)],
    )
    return text, verdict


def _how_made(controller: TracedController) -> str:
    if isinstance(controller, Controller) and controller.swings_up:
        return "evolved"
    return "designed" if isinstance(controller, LQR) else "written out"


def _check(controller: TracedController) -> None:
    scales = [abs(item.scale) for item in controller.inputs] if isinstance(controller, Controller) else []
    if controller.law.unusable[0] or max(scales, default=0) > HUGE_WEIGHT:
        raise InputError(f"the controller has a weight or scale beyond {HUGE_WEIGHT:g}, which would overflow a C float")
    check_arm_limit(controller.rig.hardware.arm_limit, "the controller's rig")  # or the guard would never trip


def check_function_name(path: Path) -> None:
    """A MATLAB function has its file's name."""
    is_name = re.fullmatch(r"(?!rip_)[A-Za-z]\w{0,62}", path.stem, re.ASCII) and path.stem not in _TAKEN.split()
    if not is_name or path.suffix != ".m":
        raise InputError(
            f"{path}: MATLAB could not call a function of this name; use letters, digits and _, like controller.m"
        )


def _record(controller: TracedController, verdict: Verdict) -> list[str]:
    """The paragraphs of the opening comment."""
    needed = f"must {verdict.describe_needs()}"
    outcome = "it passes" if verdict.passes else "IT FAILS"
    caution = "It has not been tried on hardware." if verdict.passes else "Do not rely on it on a real rig."
    paragraphs = [
        f"Verdict: {outcome} in simulation, where it {needed}. {caution} {verdict.reasons}",
        f"{verdict.describe_trials()}.",
        *(f"{line}." for line in verdict.describe_further_trials()),
        f"{verdict.analysis.margins.describe()}.",
        *verdict.analysis.notes,
    ]
    if isinstance(controller, OwnController) or getattr(controller, "balance", None):
        paragraphs.append(f"It is a trace of {_UNSAFE.sub('_', controller.name)}.")
    elif isinstance(controller, LQR):
        gain = ", ".join(f"{each:.6g}" for each in controller.gain)
        paragraphs.append(f"It is the {controller.name}, with K = [{gain}] on the two angles and their rates.")
    if controller.suits_any_rig:
        paragraphs.append("It learns its rig as it swings up, so start it with the pendulum hanging.")
    if only_balances(controller):
        paragraphs.append("It does not swing up, so the guard keeps the drive off until you lift the pendulum upright.")
    return [paragraph.replace("²", "^2") for paragraph in paragraphs]


def template_values(rig: Rig, language: Language, controller: TracedController | None = None) -> dict[str, Any]:
    """What the templates of the guard read, and those of a controller if there is one."""
    if controller:
        limits = limits_for(controller, rig)
        steps = {"law": printed_controller(controller, language)}
    else:
        limits, steps = Limits.of(rig, weight_at(rig.period)), {}
    steps["guard"] = printed_guard(limits, language)
    return {
        "name": _UNSAFE.sub("_", rig.name),
        "period": rig.period,
        "motor": rig.motor,
        "stepper": isinstance(rig.motor, Stepper),
        "faults": FAULTS,
        "limits": limits,
        "definitions": definitions(language, steps.values()),
        **steps,
        **avr_tables(),
    }


def templates(package: str, language: Language = HEADER) -> jinja2.Environment:
    environment = code.templates(f"rip_env.{package}", "rip_env.export")
    environment.filters["number"] = language.number
    return environment
