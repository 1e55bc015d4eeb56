"""Checked, frozen dataclasses, and clear messages when a user's file does not fit one."""

import dataclasses
import difflib
import functools
import typing
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from neuro.errors import InputError

T = TypeVar("T")


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {str(value).lower()}")
    return value


CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False)
Finite = Annotated[float, BeforeValidator(_not_boolean)]
Positive = Annotated[Finite, Field(gt=0)]
NonNegative = Annotated[Finite, Field(ge=0)]
Share = Annotated[Finite, Field(ge=0, le=1)]
Natural = Annotated[int, Field(ge=0), BeforeValidator(_not_boolean)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_not_boolean)]

_MOST_PROBLEMS = 8
_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def parse(kind: type[T], data: object, source: object) -> T:
    """Build a `kind` from nested dicts, or raise an InputError that names `source` and each bad key."""
    try:
        return _adapter(kind).validate_python(data)
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda problem: problem["type"] == "missing")
        lines = [f"{source}: {_describe(kind, problem)}" for problem in problems[:_MOST_PROBLEMS]]
        raise InputError("\n".join(lines)) from None


def override(config: T, changes: Mapping[str, Any], source: object) -> T:
    """A copy of `config` with the nested keys in `changes` replaced."""

    def merge(old: Any, new: Any) -> Any:
        if isinstance(old, dict) and isinstance(new, Mapping):
            return old | {key: merge(old.get(key), value) for key, value in new.items()}
        return new

    return parse(type(config), merge(to_dict(config), changes), source)


def choose(what: str, value: object, options: Collection[str]) -> str:
    """The option that `value` names, in any letter case."""
    name = str(value).strip().lower()
    if name not in options:
        raise InputError(f"{what} is {value!r:.60}; choose from {', '.join(options)}")
    return name


def to_dict(config: Any) -> dict[str, Any]:
    """The inverse of `parse`, in JSON's types."""
    return _adapter(type(config)).dump_python(config, mode="json")


def _describe(kind: type, problem: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "missing":
        return f"'{key}' is missing; add it"
    if problem["type"] == "unexpected_keyword_argument":
        known = _keys(kind, problem["loc"][:-1])
        close = difflib.get_close_matches(str(problem["loc"][-1]), known, n=1)
        if close:
            return f"unknown key '{key}'; did you mean '{close[0]}'?"
        return f"unknown key '{key}'; " + (f"the keys here are {', '.join(known)}" if known else "remove it")
    if problem["type"] == "dataclass_type":
        return f"'{key}' should be a table of keys, not {problem['input']!r:.60}"
    if problem["type"] == "value_error":
        return f"'{key}': {problem['ctx']['error']}" if key else str(problem["ctx"]["error"])
    return f"'{key}' is {problem['input']!r:.60}: {problem['msg'].replace('Input should', 'it should')}"


def _keys(kind: Any, path: tuple[Any, ...]) -> list[str]:
    for part in path:
        kind = typing.get_type_hints(kind).get(part) if dataclasses.is_dataclass(kind) else None
    tables = filter(dataclasses.is_dataclass, typing.get_args(kind) or [kind])  # of a union, all its members
    return list({field.name: None for table in tables for field in dataclasses.fields(table)})
