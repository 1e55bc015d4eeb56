"""From what a user typed to controllers, starts and pushes."""

import inspect
import math
import re
from pathlib import Path
from typing import Any

from neuro.errors import InputError
from neuro.io.callables import imported
from neuro.io.config import choose
from rip_env.cli.basics import Basics
from rip_env.controllers import Actor
from rip_env.controllers.agent import on_rig
from rip_env.controllers.neural import CONTROLLER_FILE, Controller, names_any_rig
from rip_env.controllers.own import made_for
from rip_env.controllers.traced import TracedController
from rip_env.evaluation.comparison import shared_uncertainty
from rip_env.evaluation.trajectory import rig_for
from rip_env.physics.rig import DEFAULT_RIG, Rig, RigLike, built_in_rigs, load_rig
from rip_env.physics.unknown import central_rig
from rip_env.simulation.realism import UNCERTAINTIES
from rip_env.simulation.scenarios import check_scenario, check_state
from rip_env.training.baselines import LQR, EnergySwingUp

Subject = TracedController | Rig
_BASELINES = {"lqr": LQR, "energyswingup": EnergySwingUp}
_PI = re.compile(r"([+-]?)(?:pi|π)(?:/([1-9]\d*))?", re.IGNORECASE)
PUSH_AT, PUSH_RATE = 3.0, 2.0  # s and rad/s, where only the other is given


def baseline_named(text: str) -> type[LQR] | None:
    """A file of that name comes first."""
    return None if Path(text).exists() else _BASELINES.get(re.sub("[-_ ]", "", text.lower()))


def load_controller(
    text: str, rig: RigLike | None, generation: int | None = None, uncertainty: str | None = None
) -> Actor:
    """The energy swing-up is tuned for faults, since the one for an ideal rig fails on a real one."""
    baseline, is_code = baseline_named(text), names_code(text)
    if (baseline or is_code) and generation is not None:
        raise InputError(f"{text} was not evolved, and has no generations; leave out --generation")
    if is_code:
        return _written_in(text, load_rig(rig or DEFAULT_RIG))
    if baseline is EnergySwingUp:
        return EnergySwingUp(rig, uncertainty or "typical")
    if baseline:
        return LQR(rig or DEFAULT_RIG)
    loaded = _evolved(text, generation)
    return loaded.on(rig) if rig and loaded.suits_any_rig else loaded


def names_code(text: str) -> bool:
    """Like mine.py:Mine."""
    return bool(re.search(r"\.py(:\w*)?$", text))


def _written_in(text: str, rig: Rig) -> Actor:
    """A controller, or its class, which is given the rig if it has an argument of that name."""
    if not re.search(r":\w+$", text):
        raise InputError(f"{text}: add the controller's name in that file, as in mine.py:Mine")
    found = imported(text)
    try:
        if isinstance(found, type):
            found = found(rig=rig) if "rig" in inspect.signature(found).parameters else found()
    except Exception as error:
        raise InputError(f"{text}: cannot make one ({type(error).__name__}: {error})") from None
    if not isinstance(found, Actor):
        raise InputError(f"{text} is no controller; name a class or an object with reset() and act(state)")
    return found


def _evolved(text: str, generation: int | None) -> Controller:
    earlier = re.fullmatch(r"(.+)@(\d+)", text)
    if earlier and not Path(text).exists():
        if generation is not None:
            raise InputError(f"{text} already names a generation; leave out --generation")
        return Controller.load(earlier[1], int(earlier[2]))
    return Controller.load(text, generation)


def load_for_hardware(
    text: str, rig: str | None, generation: int | None = None, uncertainty: str | None = None
) -> TracedController:
    """On its own rig."""
    baseline = baseline_named(text)
    if baseline and not rig:
        raise InputError(f"{text} will drive a motor, so it must be designed for your rig; name that with --rig")
    if uncertainty and baseline is not EnergySwingUp:
        raise InputError(f"only energy-swing-up is tuned here, and {text} is not; leave out --uncertainty")
    loaded = load_controller(text, rig, generation, uncertainty)
    if not rig and names_code(text) and not isinstance(loaded, TracedController):
        raise InputError(f"{text} will drive a motor; name its rig with --rig")
    return made_for(loaded, rig)


def load_several(
    names: list[str], rig: str | None, uncertainty: str | None
) -> tuple[dict[str, Actor], Rig, str | None]:
    """Also the rig and the uncertainty that they share, which by default are those of the first that has one."""
    saved = {name: load_controller(name, rig) for name in names if not baseline_named(name)}
    shared = rig_for(next(iter(saved.values()), None), rig)
    uncertainty = shared_uncertainty((on_rig(each, shared) for each in saved.values()), uncertainty)
    made = {
        name: load_controller(name, shared, None, uncertainty)
        for name in names
        if baseline_named(name) or names_code(name)
    }
    loaded = {name: (saved | made)[name] for name in names}
    return loaded, shared, shared_uncertainty((on_rig(each, shared) for each in loaded.values()), uncertainty)


def load_subject(text: str, rig: str | None, uncertainty: str | None, known: Basics, *needed: str) -> Subject:
    """What is to run on a real rig: a controller, or for a rig the logger. `needed` is for a rig that has no file."""
    subject = _subject(text, rig, uncertainty)
    suits_any_rig = isinstance(subject, Controller) and subject.suits_any_rig
    if known.flags and (rig or not suits_any_rig):
        raise InputError(f"{known.flags[0]} is for any-rig with no --rig, and {rig or text} has a rig; leave it out")
    if isinstance(subject, Controller) and suits_any_rig and (known.flags or subject.rig == central_rig()):
        return subject.on(known.rig(*needed))
    return subject


def names_rig(text: str) -> bool:
    """A run's folder of a built-in rig's name comes first."""
    is_built_in = text.lower() in built_in_rigs() and not Path(text, CONTROLLER_FILE).is_file()
    return is_built_in or Path(text).suffix.lower() == ".toml"


def load_rig_of(text: str, rig: str | None) -> Rig:
    """A rig, or that of a controller."""
    if rig and names_rig(text):
        raise InputError(f"{text} is a rig already; leave out --rig")
    subject = _subject(text, rig, None)
    return subject if isinstance(subject, Rig) else subject.rig


def _subject(text: str, rig: str | None, uncertainty: str | None) -> Subject:
    path, named = Path(text), text.lower() in built_in_rigs()
    if named and (path / CONTROLLER_FILE).is_file():
        raise InputError(
            f"{text} is both a built-in rig and a run's folder; give {path / CONTROLLER_FILE} for the run, "
            "or rename the folder"
        )
    is_controller = baseline_named(text) or names_any_rig(text) or path.exists() or path.suffix or "@" in text
    if is_controller and not named and path.suffix.lower() != ".toml":
        return load_for_hardware(text, rig, None, uncertainty)
    if rig or uncertainty:
        raise InputError(f"{text} is a rig, which gives the logger; leave out --rig and --uncertainty")
    return load_rig(text)


def check_outputs(picture: Path, csv: Path | None, overwrite: bool) -> None:
    """Before any work, and so that a slip cannot write one kind of file over another."""
    from neuro.io.outputs import check_output
    from neuro.io.plots import picture_format

    picture_format(picture)
    if csv and csv.suffix.lower() != ".csv":
        raise InputError(f"{csv}: end the name after --csv in .csv")
    for path in filter(None, (picture, csv)):
        check_output(path, overwrite)


def parse_start(text: str) -> str | list[float]:
    """Numbers are parted by commas, by spaces, or by semicolons, which allow decimal commas."""
    text = text.strip(" []()").replace("−", "-")
    if not re.search(r"[\d,;]", text):
        return check_scenario(text)
    parts = text.replace(",", ".").split(";") if ";" in text else text.split("," if "," in text else None)
    try:
        return check_state([_number(part.strip()) for part in parts]).tolist()
    except ValueError:
        raise InputError(
            f'--start is {text!r}; give a scenario\'s name or four numbers within ±1000, like "0, 3.14, 0, 0": '
            "arm and pendulum angles in rad, then their rates in rad/s"
        ) from None


def _number(text: str) -> float:
    pi = _PI.fullmatch(text)
    return float(f"{pi[1]}1") * math.pi / int(pi[2] or 1) if pi else float(text)


def parse_push(rate: float | None, seconds: float | None) -> tuple[float, float] | None:
    if rate is None and seconds is None:
        return None
    return PUSH_AT if seconds is None else seconds, PUSH_RATE if rate is None else rate


def parse_target(target: float | None, seconds: float | None) -> dict[str, Any]:
    if target is None and seconds is not None:
        raise InputError("--target-at needs --target, the angle that the arm should go to")
    return {"target": target, "target_at": seconds or 0.0}


def trial_realism(hardware: bool, uncertainty: str | None) -> str | None:
    return choose("uncertainty", uncertainty or "narrow", UNCERTAINTIES) if hardware else None
