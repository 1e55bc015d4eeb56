"""Tracing a user's `act`. Its memory is every number in the object that a step changes."""

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from neuro import symbolic
from neuro.symbolic import Memory, Real, Tape, beyond, clip, is_zero, named
from neuro.symbolic.operands import Operand, Operands, Untraceable, real
from neuro.symbolic.operands import where as where  # rip_env.where
from neuro.symbolic.recorded import Program
from rip_env.controllers import Actor
from rip_env.controllers.attributes import is_number, values_of, with_values
from rip_env.controllers.traced import once_caught
from rip_env.physics.dynamics import State

_STATE = State._fields[:4]
_BEGUN = "begun"
_NO_NUMBER = 1e30


@dataclass(frozen=True)
class OwnRule:
    program: Program  # from the state and the fields, to the command and their next values
    fields: tuple[str, ...]
    limit: float
    period: float

    def step(self, parameters: Sequence[Real], memory: Memory, seen: State, target: Real) -> Real:
        arm = named("arm_error", seen.theta - once_caught(memory, self.period, seen, target), is_shown=False)
        inputs = dict(zip(_STATE, (arm, *seen[1:4]), strict=True)) | {name: memory[name] for name in self.fields}
        command, *following = self.program.run(inputs)
        for name, value in zip(self.fields, following, strict=True):
            memory[name] = value
        command = named("wanted", command)
        return named("u", symbolic.where(beyond(command, _NO_NUMBER), 0.0, clip(command, self.limit)))


def rule_of(actor: Actor, limit: float, period: float) -> OwnRule:
    """Whatever `act` raises is passed on. The actor itself is left as it is."""
    tape, fresh = Tape(), copy.deepcopy(actor)
    fresh.reset()
    start, begun = values_of(fresh), tape.input(_BEGUN) > 0.0
    try:
        names, command, following = _steady(tape, fresh, begun)
    except Untraceable:  # its first step may differ, as with `if self.last is None`
        first_command, first = _stepped(tape, fresh, {})
        names, command, following = _steady(tape, first, None)
        start = values_of(first)
        command = symbolic.where(begun, command, first_command)
        following = {path: symbolic.where(begun, value, real(start[path])) for path, value in following.items()}
    program = Program.of([command, *following.values(), 1.0])
    return OwnRule(program, (*names.values(), _BEGUN), limit, period)


def _stepped(tape: Tape, actor: Actor, replaced: Mapping[str, Real]) -> tuple[Real, Actor]:
    """The command of a copy, and that copy."""
    actor = with_values(actor, lambda path, value: Operand(replaced[path]) if path in replaced else value)
    command = Operands.of(actor.act(Operands.of([Operand(tape.input(name)) for name in _STATE])))
    if command.size != 1 or not is_number(command.item()):
        raise Untraceable("It must return one number, which is the command")
    return real(command.item()), actor


def _steady(tape: Tape, actor: Actor, begun: Real | None) -> tuple[dict[str, str], Real, dict[str, Real]]:
    """Each changing value's field, the command, and their next values. Until it has `begun`, they are the actor's."""
    before = values_of(actor)
    changing = [path for path, value in before.items() if isinstance(value, Operand)]
    while True:
        names = _field_names(changing)
        recalled = {path: tape.input(name) for path, name in names.items()}
        if begun is not None:
            given = {path: real(before[path]) for path in names if not is_zero(before[path])}
            recalled |= {path: symbolic.where(begun, recalled[path], value) for path, value in given.items()}
        command, stepped = _stepped(tape, actor, recalled)
        after = values_of(stepped)
        if grown := sorted(after.keys() ^ before.keys()):
            raise Untraceable(f"{grown[-1]} comes or goes as it runs. Give its memory its whole size in reset()")
        changed = [path for path in before if path not in names and not _is_same(before[path], after[path])]
        if odd := [path for path in (*changed, *names) if not (is_number(before[path]) and is_number(after[path]))]:
            raise Untraceable(f"{odd[0]} changes as it runs, and is no number. Keep its memory in numbers")
        if not changed:
            return names, command, {path: real(after[path]) for path in names}
        changing += changed


def _is_same(before: Any, after: Any) -> bool:
    if isinstance(after, Operand) or not (is_number(before) and is_number(after)):
        return before is after or (isinstance(before, str) and before == after)
    return bool(before == after or (before != before and after != after))


def _field_names(paths: Sequence[str]) -> dict[str, str]:
    """They are names in every language, and clash with none of ours."""
    names: dict[str, str] = {}
    for number, path in enumerate(paths):
        name = "_".join(["own", *re.findall("[A-Za-z0-9]+", path.removeprefix("self"))])[:40]
        names[path] = f"{name}_{number}_" if name == "own" or name in names.values() else name
    return names
