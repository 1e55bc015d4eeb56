"""The cases that a controller for any rig is trained on: the family, its corners, and what may befall a rig."""

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.threads import Threads
from neuro.network import Network, Networks
from neuro.search.problem import Score, Stage
from rip_env.physics.family import ARM_LIMIT, CALM, SPANS, Ratios, strength_of
from rip_env.physics.plant import STABLE
from rip_env.physics.rig import ANY, Rig
from rip_env.simulation.conditions import Conditions, world_in
from rip_env.simulation.draws import SEEDS, world_of
from rip_env.simulation.episodes import TRAINING, rollout
from rip_env.simulation.realism import Realism
from rip_env.simulation.scenarios import hanging_starts
from rip_env.simulation.scoring import Scores
from rip_env.simulation.task import TASK, Upset
from rip_env.training.objective import Objective, Weights
from rip_env.training.problem import FIRST_FAULTS, Cases, FaultyProblem, Laws, Regimen, facts_of

WIDENING = 600  # generations in which the family widens from its centre
HARD_FROM = 3000  # the generation at which corners and upsets begin. Sooner, they would crowd out the other failures
WIDER = 1.05  # than the trials, so that their edge is learned
SUFFICIENT = 0.97  # of the validation trials, to end a run
_CORNER = 0.1  # the share of the rigs in each corner
_CLEAN, _CLEAN_COUNTS = 0.2, 1e5  # the share with nothing to keep a stable loop moving, on which a limit cycle shows
_LEAST_COUPLING = 0.01  # which stands for a stepper
_AT_REST = 0.5  # the share that hangs dead still, as a real one does, so that only the drive can start it
_NUDGED, _NUDGE = 0.15, 0.4  # the share whose arm a self-test has left moving, and how fast, in rates of falling
_UPSET_TIME = 4.0  # s
_UPSETS = {"none": 0.55, "push": 0.2, "sag": 0.1, "tip_mass": 0.15}  # their shares of the cases
_UPSET_SIZES = Upset(push=(0.3, 0.9), sag=(0.2, 0.35), tip_mass=(0.35, 0.6))  # a push's is in rates of falling
_PUSHED_WIDTH = 0.85  # of the family's; further out, a push may leave no way back
_ROOM, _LEAST_STOP = 3.0, 1.3  # rad times the reach; rad. A long arm needs less of a turn, and may be given less
_EXCUSED = 1.3  # times what a dead zone has beyond the family's, of the command
_WEIGHTS = Weights(most_unrest=0.35, most_chatter=0.5, free_travel=0.58)
_TRIALS, _HARD_TRIALS = 2048, 1024  # for validation


class FamilyProblem(FaultyProblem):
    """Each start has a rig of its own. Commands are charged in g, so that they count alike on every drive."""

    review_every = 200

    def __init__(self, rig: Rig, regimen: Regimen, laws: Laws, threads: Threads, rng: np.random.Generator) -> None:
        self._family = Conditions.of(rig, Realism.of(rig, ANY), STABLE)
        super().__init__(rig, regimen, laws, threads, rng)
        self._upset = self._family._replace(task=TASK._replace(has_upsets=True, push_time=_UPSET_TIME))
        plant, effects = self._family.plant, self._family.effects
        assert effects
        # With backlash too, one step a period holds the same share as ten do.
        self.coarse = self._upset._replace(plant=plant._replace(substeps=1), effects=effects._replace(jitter=0.0))
        self.objective = Objective(regimen.chatter, arm_limit=ARM_LIMIT, weights=_WEIGHTS)

    def _length(self, stage: Stage) -> float:
        return 1.0 if stage.phase is None else super()._length(stage)

    def _validation_cases(self, rng: np.random.Generator) -> Cases:
        trials = self._family.cases(hanging_starts(rng, _TRIALS), rng)
        return np.vstack([_undisturbed(trials), self._hard_cases(_HARD_TRIALS, True, rng)])

    def _on_rigs(self, starts: Cases, ratios: Ratios, rng: np.random.Generator) -> Cases:
        plant = self._family.plant
        world = world_of(ratios, plant.command_limit, plant.period, rng.integers(SEEDS, size=len(starts)))
        return np.column_stack([starts, *world])

    def with_faults(self, starts: Cases, n_scenarios: int, share: float, rng: np.random.Generator) -> Cases:
        is_faulty = np.arange(len(starts)) >= n_scenarios
        ratios = _drawn(np.where(is_faulty, share, 0.0), rng)
        faults = {name: getattr(ratios, name) * is_faulty * share for name in ("spring", "friction", "dead_zone")}
        return self._on_rigs(starts, ratios._replace(**faults), rng)

    def _trials(self, ratios: Ratios, rng: np.random.Generator) -> Cases:
        count = len(ratios.reach)
        starts, kind = hanging_starts(rng, count), rng.random(count)
        starts[kind < _AT_REST, 1] = np.pi
        speeds = (kind > 1 - _NUDGED) * rng.uniform(-_NUDGE, _NUDGE, count) * ratios.falling_rate
        starts[:, 2], starts[:, 3] = speeds / ratios.reach, -speeds
        return self._on_rigs(starts, ratios, rng)

    def _hard_cases(self, count: int, is_tuning: bool, rng: np.random.Generator) -> Cases:
        kinds = rng.choice(list(_UPSETS), count, p=list(_UPSETS.values()))
        ratios = _with_corners(_drawn(np.where(kinds == "push", _PUSHED_WIDTH, WIDER), rng), rng)
        ratios = _cleaned(ratios, rng.random(count) < _CLEAN) if is_tuning else ratios
        sizes = _UPSET_SIZES._asdict()
        upset = Upset(*((kinds == kind) * rng.uniform(low, high, count) for kind, (low, high) in sizes.items()))
        return np.column_stack([self._trials(ratios, rng), *upset._replace(push=upset.push * ratios.falling_rate)])

    def _fresh(self, count: int, stage: Stage, rng: np.random.Generator) -> Cases:
        if stage.age >= HARD_FROM:
            return self._hard_cases(count, stage.has_final_structure, rng)
        width = min(FIRST_FAULTS + stage.age / WIDENING, WIDER)
        return _undisturbed(self._trials(_drawn(np.full(count, width), rng), rng))

    def _alike(self, scores: Scores, cases: Cases) -> Scores:
        """As if each rig had the usual stops, and a drive on which the limit of calm is the usual share."""
        world, limit = world_in(cases.T), self._family.plant.command_limit
        strength = strength_of(world, limit)
        excused = np.maximum(strength * world.dead_zone / limit - SPANS.dead_zone[1], 0.0) * _EXCUSED  # g
        actions = {
            name: np.maximum(strength * getattr(scores, name) - excused, 0.0) * (TASK.held_action / CALM)
            for name in ("rms_action", "chatter", "final_action")
        }
        peak = scores.peak_arm * ARM_LIMIT / np.clip(_ROOM * world.B / world.C, _LEAST_STOP, ARM_LIMIT)
        held = (scores.band_excursion < 1) & (actions["final_action"] < TASK.held_action) & (peak <= ARM_LIMIT)
        return scores._replace(**actions, peak_arm=peak, hit_stop=peak > ARM_LIMIT, held=held)

    def costs(self, candidates: Networks, cases: Cases, stage: Stage) -> NDArray[np.float64]:
        scores = self.run(self.laws.many(candidates, stage), cases, stage)
        return self.objective.on_any_rig(self._alike(scores, cases), is_tuning=stage.has_final_structure)

    def failures(self, candidate: Network, stage: Stage, rng: np.random.Generator) -> Cases | None:
        cases = self._fresh(1024, stage, rng)
        scores = self._alike(self.run(self.laws.one(candidate), cases, stage), cases)
        return cases[~scores.held[0] | (scores.peak_arm[0] > 0.9 * ARM_LIMIT)]

    def validate(self, candidate: Network) -> Score:
        law, cases = self.laws.one(candidate), self._validation
        scores = rollout(law, self._upset, cases, self.threads, quick=True, tallied=TRAINING)
        held = float(scores.held[0, :_TRIALS].mean())
        loss = self.objective.any_rig_loss(self._alike(scores, cases))
        return Score(loss, held >= SUFFICIENT, facts_of(self.scenarios(candidate), held))


def _undisturbed(cases: Cases) -> Cases:
    return np.pad(cases, ((0, 0), (0, len(Upset._fields))))


def _drawn(widths: NDArray[np.float64], rng: np.random.Generator) -> Ratios:
    """A rig for each width, which is 0 at the family's centre and 1 for the whole of it."""
    ratios = Ratios.at(0.5 + widths * rng.uniform(-0.5, 0.5, (len(SPANS), len(widths))))
    lowest = {name: np.maximum(getattr(ratios, name), span[0]) for name, span in SPANS._asdict().items() if not span[0]}
    return ratios._replace(**lowest, coupling=np.maximum(ratios.coupling, _LEAST_COUPLING))


def _cleaned(r: Ratios, is_clean: NDArray[np.bool_]) -> Ratios:
    faults = {
        name: getattr(r, name) * ~is_clean for name in ("friction", "dead_zone", "backlash", "zero_error", "tilt")
    }
    counts = {name: np.where(is_clean, _CLEAN_COUNTS, getattr(r, name)) for name in ("arm_counts", "pendulum_counts")}
    return r._replace(**faults, **counts)


def _with_corners(r: Ratios, rng: np.random.Generator) -> Ratios:
    """Real rigs that the family's draw seldom or never gives. A toy's gears have a wide dead zone and few counts."""
    count = len(r.reach)
    corner = rng.random(count) // _CORNER
    is_stepper, is_smooth, is_current, is_toy = (corner == number for number in range(4))
    has_losses, has_stiff_cable = ~(is_stepper | is_smooth), rng.random(count) < np.where(is_toy, 0.5, _CORNER)
    strength = np.where(is_toy, np.sqrt(r.strength * SPANS.strength[1]), r.strength)
    return r._replace(
        strength=strength,
        coupling=np.where(is_stepper, _LEAST_COUPLING, r.coupling),
        free_speed=np.where(is_stepper | is_current, 1e5, r.free_speed),
        pendulum_damping=r.pendulum_damping * np.where(is_smooth, 0.0, np.where(is_current, 1.6, 1.0)),
        spring=has_losses * (r.spring + has_stiff_cable * rng.uniform(0, 0.25, count) * np.minimum(strength / 8, 1)),
        friction=has_losses * r.friction,
        dead_zone=has_losses * np.where(is_toy, rng.uniform(0.03, 0.11, count) * strength, r.dead_zone),
        arm_counts=np.where(is_toy, rng.uniform(400, 2000, count), r.arm_counts),
    )
