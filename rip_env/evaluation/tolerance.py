"""How much of each fault a controller can take: hardware trials in which one fault has a set size."""

import dataclasses
import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rip_env.controllers import Actor
from rip_env.controllers.agent import ControllerLike
from rip_env.controllers.own import quickest
from rip_env.controllers.traced import only_balances
from rip_env.evaluation.trajectory import rig_for
from rip_env.evaluation.trials import run_trials, stated_uncertainty
from rip_env.physics.rig import MAX_DELAY_STEPS, Rig, RigLike
from rip_env.simulation.ranges import Ranges, none
from rip_env.simulation.realism import WIDTHS, Realism
from rip_env.simulation.recording import NAMES, errors_of, unit_of
from rip_env.training.baselines import EnergySwingUp

Array = NDArray[np.float64]
OURS = "this controller"
_TRIALS, _SIZES = 48, 13
_UNSWEPT = "pendulum_damping", "resistance"  # the first hardly matters, and the second acts as the gain
_UNRANGED = {"backlash": 3.0, "tilt": 6.0}  # the most degrees of faults that the uncertainties need not have
_ENOUGH = 0.9  # the share held, for a size to count as tolerated


class Sweep(NamedTuple):
    key: str  # of `Ranges`, or "encoder" or "jitter"
    title: str
    unit: str
    shown: float  # the factor from the units of `Ranges` to `unit`
    sizes: Array
    ranges: Mapping[str, tuple[float, float]]  # by uncertainty
    held: Mapping[str, Array] = {}  # the share at each size, by controller

    def tolerated(self, name: str) -> tuple[float, float] | None:
        """The unbroken run of tolerated sizes around no fault at all."""
        good, centre = self.held[name] >= _ENOUGH, np.abs(self.sizes - none(self.key)).argmin()
        run = np.cumsum(~good)
        sizes = self.sizes[good & (run == run[centre])]
        return (sizes[0], sizes[-1]) if good[centre] else None

    def span(self, ends: tuple[float, float] | None) -> str:
        return "{:z.3g} to {:z.3g}".format(*self.shown * np.array(ends)) if ends else "-"

    @property
    def margin(self) -> float:
        """The tolerated size over the "wide" one, on the worse side. A side that never fails does not count."""
        limits, centre = self.tolerated(OURS), none(self.key)
        if not limits or not self.ranges:
            return np.inf if limits else 0.0
        sides = zip(limits, self.ranges["wide"], self.sizes[[0, -1]], strict=True)
        return min((abs((size - centre) / (wide - centre)) for size, wide, end in sides if size != end), default=np.inf)


class Tolerance(NamedTuple):
    rig: Rig
    sweeps: list[Sweep]  # with the least margin first
    from_upright: bool

    @classmethod
    def of(cls, controller: ControllerLike, rig: RigLike | None = None, uncertainty: str | None = None) -> Self:
        """Beside the energy swing-up that is tuned for `uncertainty`, or else for the controller's own."""
        rig, lifted = rig_for(controller, rig), only_balances(controller)
        actors = {OURS: quickest(controller, rig)}
        baseline = EnergySwingUp(rig, uncertainty or stated_uncertainty(actors[OURS]) or "typical")
        actors[baseline.name] = baseline
        swept = (each._replace(held=_shares_held(actors, rig, each, lifted)) for each in _sweeps(rig))
        return cls(rig, sorted(swept, key=lambda sweep: sweep.margin), lifted)

    @property
    def method(self) -> str:
        start = " from near upright" * self.from_upright
        return (
            f"One fault at a time is given a set size, in the same {_TRIALS} narrow hardware trials{start} (seed 0). "
            f"A size is tolerated if {_ENOUGH:.0%} are held."
        )

    @property
    def of_the_gain(self) -> str | None:
        """Whole trials may stand far less than the loop at upright does. A stepper has no such error."""
        if not (sweep := next((each for each in self.sweeps if each.key == "gain"), None)):
            return None
        trials = "Whole narrow trials" + (", from near upright," if self.from_upright else ", with their swing-up,")
        if not (ends := sweep.tolerated(OURS)):
            return f"{trials} are held in under {_ENOUGH:.0%} even at the drive's own gain"
        tried = sweep.span((sweep.sizes[0], sweep.sizes[-1]))
        return f"{trials} are held from {sweep.span(ends)} times the drive's gain, of the {tried} that were tried"

    @property
    def columns(self) -> list[str]:
        return ["fault (unit)", *self.sweeps[0].held, "typical range", "sizes tried"]

    @property
    def rows(self) -> list[list[str]]:
        return [
            [
                f"{each.title} ({each.unit})",
                *(each.span(each.tolerated(name)) for name in each.held),
                each.span(each.ranges.get("typical")),
                each.span((each.sizes[0], each.sizes[-1])),
            ]
            for each in self.sweeps
        ]


def _sweeps(rig: Rig) -> list[Sweep]:
    """Those of the faults that the rig's drive can have. The added ones go to about three times the "wide" range."""
    ranges = {name: Ranges.of(rig, WIDTHS[name]).given() for name in ("typical", "wide")}
    sizes = {
        key: np.geomspace(0.4, 2.5, _SIZES) if none(key) else np.linspace(0, 3 * ranges["wide"][key][1], _SIZES)
        for key in errors_of(rig)
        if key not in (*_UNSWEPT, *_UNRANGED)
    }
    delays = np.linspace(-min(rig.delay, sizes["delay"][-1]), sizes["delay"][-1], _SIZES)
    sizes["delay"] = delays[rig.delay + delays <= MAX_DELAY_STEPS * rig.period]
    if "arm_damping" in sizes:
        sizes["arm_damping"] = np.linspace(0, 3, _SIZES)
    steps = np.radians(np.linspace(0.1, 3.7, _SIZES))
    unranged = {key: np.radians(np.linspace(0, _UNRANGED[key], _SIZES)) for key in errors_of(rig) if key in _UNRANGED}
    return [
        *(Sweep(key, NAMES[key], *unit_of(key, rig), sizes[key], {n: ranges[n][key] for n in ranges}) for key in sizes),
        Sweep("encoder", "both encoders' step", "degrees", 180 / math.pi, steps, {}),
        *(Sweep(key, NAMES[key], *unit_of(key, rig), each, {}) for key, each in unranged.items()),
        Sweep("jitter", "timing jitter", "ms either way", 1e3, np.linspace(0, rig.period / 2, _SIZES), {}),
    ]


def _shares_held(actors: Mapping[str, Actor], rig: Rig, sweep: Sweep, from_upright: bool) -> dict[str, Array]:
    narrow = Realism.of(rig)

    def held(actor: Actor, size: float) -> float:
        if sweep.key == "encoder":
            realism = dataclasses.replace(narrow, arm_counts=2 * math.pi / size, pendulum_counts=2 * math.pi / size)
        elif sweep.key == "jitter":
            realism = dataclasses.replace(narrow, jitter=size)
        else:
            realism = dataclasses.replace(narrow, ranges=Ranges(**{sweep.key: (size, size)}))
        return run_trials(actor, rig, _TRIALS, realism=realism, from_upright=from_upright).held

    return {name: np.array([held(actor, size) for size in sweep.sizes]) for name, actor in actors.items()}
