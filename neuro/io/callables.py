"""Calling a user's function, so that a fault in it is named."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.errors import FunctionError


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
