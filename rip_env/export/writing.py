"""Writing a controller's source to a file."""

import os
from pathlib import Path

from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.io.outputs import check_output, write_derived
from neuro.symbolic.languages import Language
from rip_env.controllers.neural import Controller
from rip_env.controllers.traced import TracedController
from rip_env.evaluation.trials import Trials
from rip_env.evaluation.verdict import Verdict
from rip_env.export.program import BY_SUFFIX, HEADER, MATLAB
from rip_env.export.source import check_function_name, source

Exportable = TracedController | PathLike


def export_c(controller: Exportable, path: PathLike, *, force: bool = False, overwrite: bool = False) -> Trials:
    """Write a controller as one header, valid as C99 and as C++.

    It defines ``rip_controller_step``, which takes the two angles and gives the command, and ``rip_guard_step``, which
    stops the drive on a fault. Its opening comment says how the controller does in its hardware trials, and
    gives its margins.

    Parameters
    ----------
    controller : Controller, LQR, EnergySwingUp, str or path
        A controller, its file or its run's folder.
    path : str or path
        The header to write.
    force : bool, default False
        Write it even if the controller fails its verdict.
    overwrite : bool, default False
        Whether to replace a file that is not an unedited export.

    Returns
    -------
    Trials
        The header's record in the hardware trials that the controller was made for.

    Raises
    ------
    InputError
        If the controller fails its verdict. Nothing is written.
    """
    return export(controller, path, HEADER, force, overwrite).trials


def export_controller(
    controller: Exportable, path: PathLike, *, force: bool = False, overwrite: bool = False
) -> Trials:
    """Write a controller and its guard in the language that the file's name ends in.

    Parameters
    ----------
    controller : Controller, LQR, EnergySwingUp, str or path
        A controller, its file or its run's folder.
    path : str or path
        It ends in .h for C, in .py for Python and MicroPython, or in .m for MATLAB and Octave.
    force : bool, default False
        Write it even if the controller fails its verdict.
    overwrite : bool, default False
        Whether to replace a file that is not an unedited export.

    Returns
    -------
    Trials
        As from `export_c`.
    """
    return export(controller, path, language_for(Path(path)), force, overwrite).trials


def language_for(path: Path) -> Language:
    if not (language := BY_SUFFIX.get(path.suffix.lower())):
        raise InputError(f"{path}: end the name in .h, .py or .m")
    if language is MATLAB:
        check_function_name(path)
    return language


def export(controller: Exportable, path: PathLike, language: Language, force: bool, overwrite: bool) -> Verdict:
    check_output(path, overwrite)
    if isinstance(controller, str | os.PathLike):
        controller = Controller.load(controller)
    text, verdict = source(controller, language, force, function=Path(path).stem)
    write_derived(path, text, overwrite)
    return verdict
