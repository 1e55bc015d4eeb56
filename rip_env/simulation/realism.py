"""The ways in which a simulation can be made more like a real rig."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.io.config import CHECKED, Count, Finite, choose, parse
from rip_env.physics import family
from rip_env.physics.drives import Counts, NonNegative, Positive, Stepper
from rip_env.physics.plant import ACCURATE, Factors, Parts, Plant
from rip_env.physics.rig import ANY, DelaySteps, Play, Rig, RigLike, check_arm_limit, delay_in_periods, load_rig
from rip_env.physics.unknown import central_rig
from rip_env.simulation.draws import ERRORS, RATIOS, Distribution, Generators, draw_worlds
from rip_env.simulation.ranges import Ranges, none
from rip_env.simulation.rates import weight_at
from rip_env.simulation.world import Effects, Load, World

TRIAL_VARIATION, TRIAL_SPRING = 0.1, 2e-3  # N·m/rad
WIDTHS = {"narrow": 0.0, "typical": 0.5, "wide": 1.0}  # of `Ranges.of`; "narrow" has its own lines
UNCERTAINTIES = (*WIDTHS, ANY)
_PLAY_STEP, _ROUGH_PLAY_STEP = 0.001, 0.0025  # s, at most, since backlash's impacts are only of first order
_FAMILY_STEP = 0.002  # s: its backlash is small, and half of this step holds the same share of its trials
_DRAWN_FOR_ANY_RIG = (
    *("encoder_counts", "arm_counts", "pendulum_counts", "delay_steps", "delay", "dead_zone", "backlash"),
    *("variation", "spring", "zero_error", "gain_error", "max_torque"),
)
_REPLACES = {  # what would otherwise override an option
    "delay": ("delay_steps",),
    "delay_steps": ("delay",),
    "encoder_counts": ("arm_counts", "pendulum_counts"),
    "variation": tuple(f"ranges.{name}" for name in Factors._fields),
    "spring": ("ranges.spring",),
    "zero_error": ("ranges.zero_error",),
    "gain_error": ("ranges.gain",),
}
_Small = Annotated[Finite, Field(ge=0, le=100)]


@dataclass(frozen=True, config=CHECKED)
class Realism:
    """The ways in which a simulation is made more like a real rig. Each is off by default.

    Parameters
    ----------
    encoder_counts : int, optional
        Both angles are rounded to so many steps a turn.
    estimated_rates : bool, default False
        Whether rates are estimated from the measured angles.
    angle_noise, rate_noise : float, default 0
        Standard deviations of normal noise, in rad and rad/s.
    delay_steps : int, default 0
        Periods from a command to the drive.
    dead_zone : float, default 0
        Taken off the size of every command, in the drive's unit.
    arm_limit : float, optional
        End stops, in rad either side. Passing one ends the episode.
    pushes : float, default 0
        Taps on the pendulum a second, on average.
    push_size : float, default 2
        The most that one tap changes its rate, in rad/s.
    variation : float, default 0
        Each parameter is redrawn for each episode, within ± this share.
    spring : float, default 0
        The cable spring is redrawn too, from the rig's own up to this many N·m/rad.
    delay : float, optional
        Seconds from a command to the drive, in place of `delay_steps`. It may be any fraction of a period.
    arm_counts, pendulum_counts : float, optional
        One joint's steps a turn, in place of `encoder_counts`.
    zero_error : float, default 0
        The pendulum's reading is off by an angle that is drawn for each episode, within ± this many rad.
    gain_error : float, default 0
        The drive's gain is redrawn for each episode, within ± this share.
    jitter : float, default 0
        Each tick of the loop is early or late by up to this many seconds, which is at most half a period.
    ranges : dict, optional
        The lowest and highest value of errors that are drawn for each episode, in place of the options above. Factors
        multiply "arm_inertia", "mass", "center_of_mass", "pendulum_inertia", "arm_damping", "pendulum_damping",
        "resistance" and "gain". Amounts are added to "delay" (s), "dead_zone", the arm's "friction" (N·m), "spring"
        (N·m/rad), "zero_error", "backlash" and the base's "tilt" (all in rad).
    max_torque : float, optional
        A stepper that needs more N·m than this stalls, and stands still until the episode ends.
    backlash : float, default 0
        The whole play between the motor and the arm, in rad. The arm's encoder is on the motor's side of it.
    any_rig : bool, default False
        Each episode has a new rig from the family of all rigs, with its own sensors, delay, dead zone, zero, backlash
        and tilt, so the options for those are refused. Only the drive's limit and the period stay the given rig's.

    Notes
    -----
    Until it stalls, a stepper follows its command exactly, so it gets no dead zone, friction, spring, backlash or error
    of gain.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.simulate(lambda observation: 1.0, realism=rip_env.Realism(arm_limit=1.0)).hit_stop
    True
    """

    encoder_counts: Count | None = None
    estimated_rates: bool = False
    angle_noise: _Small = 0.0
    rate_noise: _Small = 0.0
    delay_steps: DelaySteps = 0
    dead_zone: NonNegative = 0.0
    arm_limit: Positive | None = None
    pushes: _Small = 0.0
    push_size: _Small = 2.0
    variation: Annotated[Finite, Field(ge=0, le=0.9)] = 0.0
    spring: NonNegative = 0.0
    delay: NonNegative | None = None
    arm_counts: Counts | None = None
    pendulum_counts: Counts | None = None
    zero_error: Annotated[Finite, Field(ge=0, le=0.5)] = 0.0
    gain_error: Annotated[Finite, Field(ge=0, le=0.9)] = 0.0
    jitter: NonNegative = 0.0
    ranges: Ranges = dataclasses.field(default_factory=Ranges)
    max_torque: Positive | None = None
    backlash: Play = 0.0
    any_rig: bool = False

    def __post_init__(self) -> None:
        if self.any_rig and (given := [name for name in _DRAWN_FOR_ANY_RIG if getattr(self, name)]):
            raise ValueError(f"any_rig draws all of a rig anew; leave out {given[0]}")
        if self.any_rig and self.ranges.given():
            raise ValueError("any_rig draws all of a rig anew; leave out ranges")
        if self.delay is not None and self.delay_steps:
            raise ValueError("it has both delay and delay_steps; keep one")

    @classmethod
    def of(cls, rig: RigLike, uncertainty: str = "narrow") -> Self:
        """Give the hardware trials' realism: the rig's ``[hardware]`` table, estimated rates and redrawn parameters.

        Parameters
        ----------
        rig : Rig, str or path
            The rig, its built-in name or its file.
        uncertainty : {"narrow", "typical", "wide", "any"}, default "narrow"
            How roughly the rig is known. "any" is a new rig for each episode.

        Returns
        -------
        Realism
            What ``realism="hardware"``, "typical", "wide" or "any" stands for.
        """
        rig, uncertainty = load_rig(rig), choose("uncertainty", uncertainty, UNCERTAINTIES)
        if uncertainty == ANY:
            jitter = family.JITTER * rig.period
            return cls(estimated_rates=True, arm_limit=family.ARM_LIMIT, jitter=jitter, any_rig=True)
        width = WIDTHS[uncertainty]
        table, steps = rig.hardware, rig.motor.steps if isinstance(rig.motor, Stepper) else None
        return cls(
            encoder_counts=table.encoder_counts,
            arm_counts=table.arm_counts or (None if table.encoder_counts else steps),
            pendulum_counts=table.pendulum_counts,
            estimated_rates=True,
            angle_noise=table.angle_noise,
            max_torque=rig.motor.max_torque if isinstance(rig.motor, Stepper) else None,
            delay_steps=table.delay_steps or 0,
            delay=table.delay,
            dead_zone=table.dead_zone,
            backlash=table.backlash,
            arm_limit=table.arm_limit,
            variation=0 if width else TRIAL_VARIATION,
            spring=0 if width else TRIAL_SPRING,
            ranges=Ranges.of(rig, width) if width else Ranges(),
        )

    def effects(self, rig: Rig, step_limit: float = ACCURATE) -> Effects:
        """What the kernels take. Only an accurate simulation splits a period where the command changes."""
        added = family.SPANS.delay[:2] if self.any_rig else self.ranges.delay or (0, 0)
        period, delays = rig.period, [self._delay(rig, each) for each in added]
        delay_in_periods(delays[1] * period, period)  # which refuses too long a one
        if self.jitter > period / 2:
            raise InputError(f"realism: jitter is {self.jitter:g}; give seconds, up to half the period of {period:g}")
        arm, pendulum = (
            counts or self.encoder_counts or math.inf for counts in (self.arm_counts, self.pendulum_counts)
        )
        return Effects(
            encoder_steps=(2 * math.pi / arm, 2 * math.pi / pendulum),
            rate_filter=weight_at(period) if self.estimated_rates else 0.0,
            angle_noise=self.angle_noise,
            rate_noise=self.rate_noise,
            push_odds=self.pushes * period,
            push_size=self.push_size,
            jitter=self.jitter,
            delay_steps=math.ceil(delays[1]),
            split=bool(delays[0] % 1 or delays[0] < delays[1]) and step_limit <= ACCURATE,
            period=period,
            load=self._load(rig),
            has_play=self._has_play(rig),
            is_tilted=self.any_rig or any(self.ranges.tilt or ()),
            is_any_rig=self.any_rig,
        )

    def _has_play(self, rig: Rig) -> bool:
        has_play = self.backlash + max(self.ranges.backlash or (0,)) > 0 and not isinstance(rig.motor, Stepper)
        return has_play or self.any_rig

    def _load(self, rig: Rig) -> Load:
        arm = rig.arm
        if not self.max_torque:
            return Load()
        if not isinstance(rig.motor, Stepper) or arm.inertia_about_axis is None:
            raise InputError("realism: max_torque is for a stepper whose rig has arm.inertia_about_axis")
        return Load.of(rig, self.max_torque)

    def inside_stops(self, starts: NDArray[np.float64]) -> NDArray[np.float64]:
        """Scenarios' starts, with the arm's range of ±π/2 shrunk to two thirds of the way to the stops if need be."""
        return starts * [min(1, (self.arm_limit or math.inf) * (2 / 3) / (math.pi / 2)), 1, 1, 1]

    def plant(self, rig: Rig, step_limit: float = ACCURATE) -> Plant:
        """The rig's own, with enough sub-steps for the lightest and most damped rig that can be drawn."""
        if self.any_rig:
            return _plant_of_the_family(rig, step_limit)
        limits = dict.fromkeys(Factors._fields, (1 - self.variation, 1 + self.variation)) | self.ranges.given()
        factors = Factors(*(limits[name][name.endswith("damping")] for name in Factors._fields))
        stiffest, own = Plant.scaled(rig, factors, self._springs(rig)[1]), Plant.of(rig)
        sticks = own.sticks or (any(self.ranges.friction or ()) and not own.max_speed)
        substeps = stiffest._replace(sticks=sticks).with_substeps(step_limit, rig).substeps
        if self._has_play(rig):
            substeps = max(substeps, _substeps_with_play(rig, step_limit, _PLAY_STEP))
        return own._replace(substeps=substeps, sticks=sticks)

    def draw(self, rig: Rig, rng: np.random.Generator, count: int) -> World:
        """The worlds of `count` episodes."""
        worlds, streams = np.empty((len(World._fields), count)), Generators([rng])
        draw_worlds(_recipe(self, rig), streams.addresses, np.empty((len(ERRORS), count)), worlds)
        return World(*worlds)

    @property
    def drawn(self) -> tuple[str, ...]:
        """The names of what is drawn for an episode, in the order of its rows."""
        return RATIOS if self.any_rig else ERRORS

    def distribution(self, rig: Rig) -> Distribution:
        """What the kernels draw a world by."""
        if self.any_rig:
            spans = np.array(family.SPANS, float)
            return Distribution(Parts.of(rig), spans, 0.0, 0.0, 0.0, rig.period, float(rig.command_limit))
        sizes = {"zero_error": self.zero_error, "gain": self.gain_error}
        # An option that is off takes no random number, so a seed's other draws stay as they are. A factor always does.
        sizes = {name: size for name, size in sizes.items() if size} | dict.fromkeys(Factors._fields, self.variation)
        limits = {name: (none(name), size, -1.0) for name, size in sizes.items()}
        ranges = self.ranges.given() | {"spring": self._springs(rig)}
        limits |= {name: (low, high - low, 0.0) for name, (low, high) in ranges.items()}
        rows = [limits.get(name, (none(name), 0.0, 1.0)) for name in ERRORS]
        delay = float(self._delay(rig, 0.0))
        return Distribution(Parts.of(rig), np.array(rows), delay, self.dead_zone, self.backlash, rig.period)

    def _delay(self, rig: Rig, added: Any) -> Any:
        """In periods."""
        own = self.delay_steps if self.delay is None else delay_in_periods(self.delay, rig.period)
        return max(own + added / rig.period, 0.0) if added else own

    def _springs(self, rig: Rig) -> tuple[float, float]:
        if self.ranges.spring:
            return rig.arm.spring + self.ranges.spring[0], rig.arm.spring + self.ranges.spring[1]
        return rig.arm.spring * (1 - self.variation), max(rig.arm.spring * (1 + self.variation), self.spring)


def _substeps_with_play(rig: Rig, step_limit: float, accurate: float) -> int:
    return math.ceil(rig.period / (accurate if step_limit <= ACCURATE else _ROUGH_PLAY_STEP) - 1e-9)


def _plant_of_the_family(rig: Rig, step_limit: float) -> Plant:
    """All of the arm's damping is the motor's."""
    return Plant.of(central_rig())._replace(
        command_limit=rig.command_limit,
        period=rig.period,
        substeps=_substeps_with_play(rig, step_limit, _FAMILY_STEP),
        sticks=True,
        motor_damping_share=1.0,
    )


_recipe = functools.lru_cache(64)(Realism.distribution)  # a search draws in every generation
RealismLike = Realism | Mapping[str, Any] | str | None


def uncertainty_named(realism: RealismLike) -> str | None:
    """That of the hardware trials, where the realism is given by their name."""
    if not isinstance(realism, str):
        return None
    return choose("realism", realism, ("hardware", *UNCERTAINTIES)).replace("hardware", "narrow")


def load_realism(realism: RealismLike, rig: Rig) -> Realism | None:
    """From a `Realism`, a dict of its fields, or the name of a hardware trial's. None if everything is off."""
    if uncertainty := uncertainty_named(realism):
        return Realism.of(rig, uncertainty)
    if isinstance(realism, Mapping):
        realism = parse(Realism, dict(realism), "realism")
    if realism is not None and not isinstance(realism, Realism):
        raise InputError(
            f'realism is {realism!r:.60}; give "hardware", "typical", "wide", "any", a Realism, '
            'or a dict like {"delay": 0.01}'
        )
    if realism and realism.arm_limit != rig.hardware.arm_limit:
        check_arm_limit(realism.arm_limit, "realism")
    return None if realism == Realism() else realism


def uncertainty_with(faults: Realism, uncertainty: str) -> str:
    """Give that of trials which can have these faults. The family draws all of a rig, and so takes no others."""
    if faults.any_rig:
        return ANY
    return "narrow" if uncertainty == ANY else uncertainty


def trials_with(faults: Realism, rig: Rig, uncertainty: str) -> Realism:
    """Give the hardware trials' realism, with each fault that is given in place of their own."""
    trials, off = Realism.of(rig, uncertainty), Realism()
    given = {name: value for name, value in vars(faults).items() if value != getattr(off, name)}
    replaced = {name for option in given for name in _REPLACES.get(option, ())}
    ranges = {name: each for name, each in trials.ranges.given().items() if f"ranges.{name}" not in replaced}
    cleared = {name: getattr(off, name) for name in replaced if hasattr(off, name)}
    given["ranges"] = Ranges(**ranges | faults.ranges.given())
    return dataclasses.replace(trials, **cleared | given)


def stated_realism(rig: Rig) -> Realism:
    """Give the faults of the rig's [hardware] table, with no parameter redrawn."""
    return dataclasses.replace(Realism.of(rig), variation=0, spring=0)
