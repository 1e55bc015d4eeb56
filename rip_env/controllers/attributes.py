"""The numbers that an object holds, however deep in its lists, arrays and parts."""

import copy
import numbers
import types
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from neuro.symbolic.operands import Operand, Operands, Untraceable

Change = Callable[[str, Any], Any]  # from a value's path and that value, to a new one
_MOST_ITEMS = 20_000  # more would take minutes to trace
_SHARED = (type, types.ModuleType, types.FunctionType, types.MethodType)


def is_number(value: Any) -> bool:
    return isinstance(value, Operand | numbers.Real | np.bool_)


def with_values(whole: Any, change: Change) -> Any:
    """A copy in which all that is no container is changed. Its arrays of floats can take symbols."""
    copies: dict[int, Any] = {}

    def visit(value: Any, path: str) -> Any:
        if id(value) in copies:  # what is shared stays so
            return copies[id(value)]
        made: Any
        if isinstance(value, np.ndarray):
            if value.size > _MOST_ITEMS:
                raise Untraceable(f"{path} has {value.size:,} numbers, and an array may have {_MOST_ITEMS:,}")
            items = [visit(item, f"{path}{list(place)}") for place, item in np.ndenumerate(value)]
            is_whole = value.dtype.kind not in "fO" and not any(isinstance(item, Operand) for item in items)
            made = (np.array(items, value.dtype) if is_whole else Operands.of(items)).reshape(value.shape)
        elif isinstance(value, list | tuple | deque):
            items = [visit(item, f"{path}[{place}]") for place, item in enumerate(value)]
            made = (
                deque(items, value.maxlen) if isinstance(value, deque) else getattr(value, "_make", type(value))(items)
            )
        elif isinstance(value, dict):
            made = copy.copy(value)
            made.update({key: visit(item, f"{path}[{key!r}]") for key, item in value.items()})
        elif not is_number(value) and not isinstance(value, _SHARED) and (names := _attributes(value)):
            made = copies[id(value)] = copy.copy(value)
            for name in names:
                object.__setattr__(made, name, visit(getattr(value, name), f"{path}.{name}"))
        else:
            return change(path, value)
        copies[id(value)] = made
        return made

    return visit(whole, "self")


def _attributes(value: Any) -> list[str]:
    slots = [name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ()) if name[:2] != "__"]
    return [*getattr(value, "__dict__", ()), *(name for name in slots if hasattr(value, name))]


def values_of(whole: Any) -> dict[str, Any]:
    """By path, such as "self.past[0]"."""
    found: dict[str, Any] = {}
    with_values(whole, found.setdefault)
    return found
