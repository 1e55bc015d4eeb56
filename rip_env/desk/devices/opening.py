"""From the text after --device to that device's rig, and to something that opens it."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError, Refusal
from neuro.io.callables import imported
from rip_env.controllers.traced import TracedController
from rip_env.desk.devices import Device, qube
from rip_env.evaluation.trials import run_trials
from rip_env.evaluation.verdict import NEEDED
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig, built_in_rigs, load_rig

_ALIKE = 1.3, 1.4, 2.5  # the most by which a fit differs in the rate of falling, the arm's reach and the drive's gain


def built_in(name: str) -> str | None:
    """As it is spelt here. A built-in device has a rig of the same name."""
    spelt = name.strip().lower().replace("_", "-")
    return spelt if spelt in qube.CARDS else None


def rig_on_device(name: str, subject: TracedController | Rig, force: bool) -> Rig:
    """The rig that a controller or the logger will meet. On a built-in device, one that does not suit it is refused."""
    stated = subject if isinstance(subject, Rig) else subject.rig
    if not (model := built_in(name)):
        return stated
    qube.check_rig(model, stated)
    device, table = load_rig(model), stated.hardware
    stop = min(table.arm_limit or math.inf, device.hardware.arm_limit or math.inf)
    if stated.is_unknown:
        return replace(stated, hardware=replace(table, arm_limit=stop))
    is_like = _is_like(stated, device)
    if is_like and (stated.name == model or stated.name not in built_in_rigs()):  # a fit knows more than a data sheet
        rig = replace(stated, hardware=replace(table, arm_limit=stop))
    else:
        rig = replace(
            device, hardware=replace(device.hardware, arm_limit=stop, period=table.period, delay=stated.delay)
        )
    if rig == stated or force:
        return rig
    reason, is_sound = "" if is_like else f", which does not move as a {model} does", is_like
    if not isinstance(subject, Rig):
        trials = run_trials(subject, rig, guarded_as=rig)
        reason += f". On the {model} it holds {trials.held:.0%} of its trials in simulation"
        is_sound &= trials.held >= NEEDED
    if not is_sound:
        raise Refusal(
            f"this was made for rig {stated.name}{reason}, so nothing was moved. Give a run or a rig that was made "
            f"from {model}, or add --force"
        )
    return rig


def _is_like(rig: Rig, device: Rig) -> bool:
    """Whether it could be a fit of the device."""

    def ratios(p: Plant) -> NDArray[np.float64]:
        return np.array([math.sqrt(p.G / p.B), p.C / p.B, p.torque_per_unit / p.lightest])

    return bool((np.abs(np.log(ratios(Plant.of(rig)) / ratios(Plant.of(device)))) < np.log(_ALIKE)).all())


def opener(name: str, rig: Rig, card: str | None = None) -> Callable[[], Device]:
    """Nothing is switched on until it is called."""
    if model := built_in(name):
        return functools.partial(qube.Qube, model, rig.period, card or "0")
    if card:
        raise InputError("--card is the identifier of a QUBE; leave it out for a device of your own")
    module, _, attribute = name.rpartition(":")
    if not (module and attribute):
        raise InputError(
            f"--device is {name!r}; give {' or '.join(qube.CARDS)}, or a class of your own as MODULE:CLASS"
        )
    kind = imported(name, "--device ")
    if missing := [method for method in ("read", "write", "close") if not callable(getattr(kind, method, None))]:
        raise InputError(
            f"--device {name}: it has no {missing[0]}(); a device needs read(), write(command) and close()"
        )
    return kind
