"""Loading and calling a user's code, so that a fault in it is named."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.errors import FunctionError, InputError


def imported(text: str, flag: str = "") -> Any:
    """What MODULE:NAME or FILE.py:NAME names. A file is run by its path, so it may have a library's name."""
    module, _, name = text.rpartition(":")
    file = Path(module).resolve()
    is_file = file.suffix == ".py"
    sys.path.append(str(file.parent if is_file else Path.cwd()))  # last, so that a stray file cannot hide a library
    try:
        return getattr(_run(file) if is_file else importlib.import_module(module), name)
    except Exception as error:
        raise InputError(f"{flag}{text}: cannot load it ({type(error).__name__}: {error})") from None


def _run(file: Path) -> Any:
    spec: Any = importlib.util.spec_from_file_location(f"_users_{file.stem}", file)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def call_for_numbers(
    role: str, function: Callable[..., Any], arguments: Sequence[Any], shape: tuple[int, ...], finite: bool = False
) -> NDArray[np.float64]:
    """Its result, as an array of this shape. Where one number is wanted, an array that holds one will do."""

    def fault(what: str) -> FunctionError:
        return FunctionError(f"the {role} function {getattr(function, '__name__', None) or repr(function):.80} {what}")

    try:
        result = function(*arguments)
    except Exception as error:
        raise fault(f"raised {type(error).__name__}: {error}") from error
    wanted = f"an array of shape {shape}" if shape else "one number"
    try:
        values = np.asarray(result)
    except (ValueError, TypeError, RuntimeError):
        values = np.asarray(None)
    if values.dtype.kind not in "biuf":
        raise fault(f"returned {result!r:.60}; return {wanted}")
    if values.shape != shape and (shape or values.size != 1):
        raise fault(f"returned an array of shape {values.shape}; return {wanted}")
    if finite and not np.isfinite(values).all():
        raise fault("returned NaN or infinity; return finite numbers")
    return values.astype(np.float64).reshape(shape)
