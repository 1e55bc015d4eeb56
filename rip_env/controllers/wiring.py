"""How a network is joined to the pendulum: the signals it reads, and the command it gives."""

from collections.abc import Sequence
from typing import NamedTuple

from neuro.network.step import Output
from neuro.symbolic import Memory, Real, clip, dot, is_zero, maximum, minimum, named, where, wrap
from rip_env.controllers.traced import STEEPNESS, cancel_dead_zone, once_caught, past_commands, remember_command
from rip_env.physics.dynamics import State
from rip_env.simulation.linear_loop import BALANCED, COMMANDS
from rip_env.simulation.rates import estimate_rates
from rip_env.simulation.task import energy_error

STATE = ("arm", "pendulum", "arm_rate", "pendulum_rate", "sin_pendulum", "cos_pendulum")
PLAIN = (*STATE, "energy", *COMMANDS)
NEWNESS, _NEWNESS_TIME = "newness", 1.0  # it falls from 1 to 0 after a reset, with this time constant in s
EVEN = ("cos_pendulum", "energy", NEWNESS)  # they keep their sign in a mirror
# A zone's weight is max(cos α, 0), 1 − |cos α| or max(−cos α, 0). They add up to 1.
ZONES = ("when_up", "when_level", "when_down")
ZONED = tuple(f"{name}_{zone}" for zone in ZONES for name in ("arm", "sin_pendulum", "arm_rate", "pendulum_rate"))
# For hardware. While the arm overruns, weight moves from the first to the second: such a chase ends at an end stop.
STAND_INS = {"when_up": "when_catchable", "when_level": "when_swinging"}
CATCHABLE, SWINGING = STAND_INS.values()
OVERRUN = "overrun"  # how much too fast the arm heads for an end stop
_LOOK_AHEAD = 1.4  # in units of the pendulum's time of falling
# Shares of the arm's room, for where it would be by then.
_FREE_REACH = 0.6  # up to here nothing overruns
_FULL_OVERRUN = 0.35  # so much further is an overrun of 1
_FREE_MOVE = 0.03  # so short a move is none either, so that the arm can balance near a stop
_HASTE = 4.0  # the most overrun for a move beyond that, over its length
_APPROACH = 0.8  # 1/s: such a controller follows a step of its target at this times the room that is left
_LEAST_LEFT = 0.2  # of the room
# What a rule of adaptation reads. Each is odd, and fades out while the pendulum is balanced, or the rule would drift.
LEARNING = "while_learning"
_MOTIONS = ("arm_acceleration", "sideways_acceleration", "sideways_rate", "sin_cos_pendulum")
LEARNING_SIGNALS = {f"{name}_{LEARNING}": (name, LEARNING) for name in (*COMMANDS, "arm_rate", *_MOTIONS)}
_FADING_TIME = 3.0  # s of balancing
_UPRIGHT, _FALL_TIME = 0.97, 0.01  # below this cos α learning comes back, within so many s over the shortfall
_STRAIN, _STRAIN_TIME = 0.6, 0.2  # so it does beyond this share of the largest command, which ends a loop's shaking
_LEAST_GAIN, _MOST_UNGAINED = 0.02, 3.0  # by which a past command is divided, and its size then in limits
# Each signal's plain signal and zone, where it has one.
SIGNALS: dict[str, tuple[str, str | None]] = {name: (name, None) for name in PLAIN} | {
    f"{name}_{zone}": (name, zone)
    for zone in (*ZONES, CATCHABLE, SWINGING)
    for name in PLAIN
    if name not in ("pendulum", "cos_pendulum")
}
SIGNALS |= LEARNING_SIGNALS | {name: (name, None) for name in (OVERRUN, NEWNESS)}
_SYMBOLS = ("θ", "α", "dθ/dt", "dα/dt", "sin α", "cos α", "energy", "u[k−1]", "u[k−2]", "u[k−3]")
_MOTION_SYMBOLS = ("d²θ/dt²", "cos α d²α/dt²", "cos α dα/dt", "sin α cos α")


def label(name: str) -> str:
    """A signal's name in a picture."""
    plain, zone = SIGNALS[name]
    symbol = dict(zip(PLAIN + _MOTIONS, _SYMBOLS + _MOTION_SYMBOLS, strict=True)).get(plain, plain)
    return f"{symbol} {zone.replace('_', ' ')}" if zone else symbol


def check_signals(names: Sequence[str]) -> None:
    if not names or len(set(names)) < len(names) or not set(names) <= set(SIGNALS):
        raise ValueError(f"the inputs are {list(names)}; choose one or more of {', '.join(SIGNALS)}, each once")


class Wiring(NamedTuple):
    """The signals are in SI units and the drive's own, since the inputs' scales are folded into the weights."""

    signals: tuple[str, ...]
    mirror: bool
    gain: float  # the command for an output of 1
    command_limit: float
    period: float  # s
    rate_filter: float  # the weight at this period; 0 takes the rates as they are given
    kinetic: float  # of the energy
    dead_zone: float  # which is added to the size of every command
    falling_time: float  # s; √(B/G)
    room: float  # rad either side that the arm may use
    has_stops: bool  # if not, the room is about the target

    @property
    def negated(self) -> list[int] | None:
        """The inputs that change their sign in the mirror image, if there is one.

        The plant is symmetric under (x, u) → (−x, −u). With a mirror the output is ½ (f(x) − f(−x)), so what is learned
        on one side holds on the other, and upright at rest gets a command of exactly 0.
        """
        if not self.mirror:
            return None
        return [number for number, name in enumerate(self.signals) if SIGNALS[name][0] not in EVEN]

    @property
    def learning_inputs(self) -> frozenset[int]:
        return frozenset(number for number, name in enumerate(self.signals) if name in LEARNING_SIGNALS)

    def inputs(self, memory: Memory, x: State, target: Real) -> list[Real]:
        if self.rate_filter:
            changes = wrap(x.theta - memory.arm), wrap(x.alpha - memory.pendulum)
            theta_dot, alpha_dot = estimate_rates(memory, self.rate_filter, self.period, *changes)
            x = x._replace(theta_dot=theta_dot, alpha_dot=alpha_dot)
            memory.arm = x.theta
            memory.pendulum = x.alpha
        target = once_caught(memory, self.period, x, target)
        if OVERRUN in self.signals and not is_zero(target):
            target = self._approached(memory, target)
        arm = named("arm_error", x.theta - target)
        energy = named("energy", energy_error(self.kinetic, x))
        values = arm, wrap(x.alpha), x.theta_dot, x.alpha_dot, x.sin, x.cos, energy, *past_commands(memory)
        plain = dict(zip(PLAIN, values, strict=True))
        zones = {
            "when_up": named("up", maximum(x.cos, 0.0)),
            "when_level": named("level", 1.0 - abs(x.cos)),
            "when_down": named("down", maximum(-x.cos, 0.0)),
        }
        plain[OVERRUN] = self._overrun(x, target)
        lost = named("lost", zones["when_up"] * minimum(abs(plain[OVERRUN]), 1.0), "Then it lets a fall go on.")
        zones[CATCHABLE] = named("catchable", zones["when_up"] - lost)
        zones[SWINGING] = named("swinging", zones["when_level"] + lost)
        if NEWNESS in self.signals:
            plain[NEWNESS] = named(NEWNESS, 1.0 - memory.age, "A rig that is new may be learned faster.")
            memory.age = named("age", memory.age + (self.period / _NEWNESS_TIME) * plain[NEWNESS])
        if self.learning_inputs:
            plain |= self._motions(memory, x)
            zones[LEARNING] = self._learning(memory, x)
        parts = [SIGNALS[name] for name in self.signals]
        return [named(f"{name}_{zone}", plain[name] * zones[zone]) if zone else plain[name] for name, zone in parts]

    def _approached(self, memory: Memory, target: Real) -> Real:
        """A rush towards a new set-point would overrun, and drop the pendulum."""
        left = maximum(self.room - abs(memory.aim), _LEAST_LEFT * self.room) if self.has_stops else self.room
        nearer = memory.aim + clip(target - memory.aim, (_APPROACH * self.period) * left)
        memory.aim = named(
            "aim", where(memory.has_aim > 0, nearer, target), "It follows the target, and slows near a stop."
        )
        memory.has_aim = 1
        return memory.aim

    def _overrun(self, x: State, target: Real) -> Real:
        """The free reach is the same share of the way from the target to either stop."""
        move = named("move", (_LOOK_AHEAD * self.falling_time) * x.theta_dot)
        shift = _FREE_REACH - 1 if self.has_stops else -1.0
        reach = named("reach", dot([(shift, target)], x.theta + move), "Where the arm will soon be, at this speed.")
        beyond = named("beyond", reach - clip(reach, _FREE_REACH * self.room))
        haste = named("haste", _HASTE * (move - clip(move, _FREE_MOVE * self.room)))
        outwards = minimum(maximum(beyond, minimum(haste, 0.0)), maximum(haste, 0.0))  # between 0 and the haste
        overrun = (1 / (_FULL_OVERRUN * self.room)) * outwards
        return named(OVERRUN, overrun, "How much too fast the arm heads for an end stop.")

    def _motions(self, memory: Memory, x: State) -> dict[str, Real]:
        arm_acceleration = (1 / self.period) * (x.theta_dot - memory.last_arm_rate)
        pendulum_acceleration = (1 / self.period) * (x.alpha_dot - memory.last_pendulum_rate)
        memory.last_arm_rate = x.theta_dot
        memory.last_pendulum_rate = x.alpha_dot
        values = arm_acceleration, pendulum_acceleration * x.cos, x.alpha_dot * x.cos, x.sin * x.cos
        return dict(zip(_MOTIONS, values, strict=True))

    def _learning(self, memory: Memory, x: State) -> Real:
        fall = maximum(_UPRIGHT - x.cos, 0.0)
        strain = maximum(abs(memory.last_command) - _STRAIN * self.command_limit, 0.0)
        setbacks = (-self.period / _FALL_TIME, fall), (-self.period / _STRAIN_TIME / self.command_limit, strain)
        balanced = minimum(maximum(dot(setbacks, memory[BALANCED] + self.period / _FADING_TIME), 0.0), 1.0)
        memory[BALANCED] = named(BALANCED, balanced)
        return named(
            "learning", 1.0 - balanced, "Adaptation fades out in balance, and a fall or a strain brings it back."
        )

    def command(self, memory: Memory, output: Output) -> Real:
        command = named("u", clip(self.gain * output.value, self.command_limit))
        memory.last_command = command
        if isinstance(output.gain, float) and output.gain == 1:
            remember_command(memory, command)
        else:
            ungained = clip(command / maximum(output.gain, _LEAST_GAIN), _MOST_UNGAINED * self.command_limit)
            note = "Past commands are kept without the gain, so that they mean the same on every drive."
            remember_command(memory, named("ungained", ungained, note))
        return cancel_dead_zone(command, STEEPNESS, self.dead_zone, self.command_limit) if self.dead_zone else command
