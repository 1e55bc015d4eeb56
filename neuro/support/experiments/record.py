"""What it takes to repeat an experiment: its command and the versions."""

import platform
import shlex
from importlib.metadata import version
from typing import Any

import pandas as pd

from neuro.support.experiments.page import Section

_LIBRARIES = ("numpy", "scipy", "pandas", "numba")


def command_line(program: str, context: Any) -> str:
    """From a Typer context, since `sys.argv` is another program's when the command is called from Python."""
    words = [program, context.info_name]
    for parameter in context.command.params:
        value = context.params[parameter.name]
        if context.get_parameter_source(parameter.name).name == "DEFAULT":
            continue
        option = parameter.opts[:1] if parameter.param_type_name == "option" else []
        for item in value if isinstance(value, list | tuple) else [value]:
            words += option if item is True else [*option, str(item)]
    return shlex.join(words)


def record(command: str, *libraries: str) -> Section:
    versions = {name: version(name) for name in ("rip-neuro", *libraries, *_LIBRARIES)}
    versions |= {"Python": platform.python_version(), "system": f"{platform.system()} {platform.machine()}"}
    return Section("Command and versions", table=pd.DataFrame(versions, ["version"]), code=command)
