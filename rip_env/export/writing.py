"""Writing a controller's source to a file."""

from pathlib import Path

from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.io.outputs import check_output, write_derived
from neuro.symbolic.languages import Language
from rip_env.controllers import Actor
from rip_env.controllers.own import made_for
from rip_env.evaluation.trials import Trials
from rip_env.evaluation.verdict import Verdict
from rip_env.export.program import BY_SUFFIX, HEADER, MATLAB
from rip_env.export.source import check_function_name, source
from rip_env.physics.rig import RigLike

Exportable = Actor | PathLike


def export_c(
    controller: Exportable, path: PathLike, *, rig: RigLike | None = None, force: bool = False, overwrite: bool = False
) -> Trials:
    """Write a controller as one header, valid as C99 and as C++.

    It defines ``rip_controller_step``, which takes the two angles and gives the command, and ``rip_guard_step``, which
    stops the drive on a fault. Its opening comment says how the controller does in its hardware trials, and
    gives its margins.

    Parameters
    ----------
    controller : controller, str or path
        One of ours, an object with ``reset()`` and ``act(state)`` that can be traced, a file or a run's folder.
    path : str or path
        The header to write.
    rig : Rig, str or path, optional
        The rig that it will drive, if it has none of its own.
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
    return export(controller, path, HEADER, force, overwrite, rig).trials


def export_controller(
    controller: Exportable, path: PathLike, *, rig: RigLike | None = None, force: bool = False, overwrite: bool = False
) -> Trials:
    """Write a controller and its guard in the language that the file's name ends in.

    Parameters
    ----------
    controller : controller, str or path
        One of ours, an object with ``reset()`` and ``act(state)`` that can be traced, a file or a run's folder.
    path : str or path
        It ends in .h for C, in .py for Python and MicroPython, or in .m for MATLAB and Octave.
    rig : Rig, str or path, optional
        The rig that it will drive, if it has none of its own.
    force : bool, default False
        Write it even if the controller fails its verdict.
    overwrite : bool, default False
        Whether to replace a file that is not an unedited export.

    Returns
    -------
    Trials
        As from `export_c`.
    """
    return export(controller, path, language_for(Path(path)), force, overwrite, rig).trials


def language_for(path: Path) -> Language:
    if not (language := BY_SUFFIX.get(path.suffix.lower())):
        raise InputError(f"{path}: end the name in .h, .py or .m")
    if language is MATLAB:
        check_function_name(path)
    return language


def export(
    controller: Exportable, path: PathLike, language: Language, force: bool, overwrite: bool, rig: RigLike | None = None
) -> Verdict:
    check_output(path, overwrite)
    text, verdict = source(made_for(controller, rig), language, force, function=Path(path).stem)
    write_derived(path, text, overwrite)
    return verdict
