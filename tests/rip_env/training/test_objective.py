import dataclasses
import math

import numpy as np
import pytest

from rip_env.simulation.scoring import Scores
from rip_env.training.objective import Objective, Weights

OBJECTIVE = Objective(chatter=3.0, slowness=2.5, arm_limit=2.0, shakes_beyond=0.02, settle=2.0)
GOOD = {
    "cost": 0.7,
    "shaped": 0.5,
    "rms_action": 0.2,
    "chatter": 0.02,
    "final_drop": 0.0,
    "final_action": 0.05,
    "band_excursion": 0.3,
    "settling_time": 1.0,
    "holding_time": 1.0,
    "peak_arm": 1.0,
    "hit_stop": False,
    "stopped": False,
    "solved": True,
    "held": True,
    "quiet": True,
}
HANGING = {"cost": 10.0, "rms_action": 0.0, "chatter": 0.0, "final_action": 0.0, "final_drop": 1.0, "peak_arm": 0.0}
FAILED = {"held": False, "solved": False}
NO_GROWTH = np.zeros((1, 4))


def scores(cases=12, **changes):
    return Scores(**{name: np.full((1, cases), value) for name, value in (GOOD | changes).items()})


def every_loss(objective, runs, growth=NO_GROWTH, shortfall=0.0, setbacks=1):
    scenarios = Scores(*(field[:, :4] for field in runs))
    return np.r_[
        objective.of_population(runs, 3, setbacks, np.array([20])),
        objective.on_ideal_rig(runs),
        objective.on_hardware(runs),
        objective.on_any_rig(runs),
        objective.instability(growth),
        objective.ideal_loss(scenarios, runs),
        objective.hardware_loss(scenarios, runs, growth, shortfall, shortfall, growth.any()),
    ]


def test_a_good_trial_has_the_loss_that_is_worked_by_hand():
    holding = 0.5 * 4 * math.log(1 + 0.7 / 4) + (0.2 + 0.05) + 9 * 0.05 + 3 * 0.02
    assert OBJECTIVE.on_hardware(scores()) == pytest.approx(holding + 2.5 * 4 * math.log(1.7))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("name", [name for name, value in GOOD.items() if isinstance(value, float)])
def test_a_worse_score_never_lowers_a_loss(name, seed):
    rng = np.random.default_rng(seed)
    runs = Scores(
        *(field * rng.lognormal(0, 1.5, field.shape) if field.dtype == float else field for field in scores())
    )
    worse = runs._replace(**{name: getattr(runs, name) + rng.exponential(1, (1, 12))})
    assert (every_loss(OBJECTIVE, worse) >= every_loss(OBJECTIVE, runs)).all()


def test_hanging_still_is_worse_than_swinging_up_wildly_and_not_holding():
    trying = scores(cost=12.0, rms_action=0.6, final_action=0.3, final_drop=0.1, band_excursion=8.0, **FAILED)
    hanging = scores(**HANGING, band_excursion=30.0, **FAILED)
    assert OBJECTIVE.on_hardware(scores()) < OBJECTIVE.on_hardware(trying) < OBJECTIVE.on_hardware(hanging)


def test_an_end_stop_is_worse_than_a_near_miss_and_that_than_a_short_swing():
    runs = scores(), scores(peak_arm=1.95), scores(peak_arm=2.05, hit_stop=True, **FAILED)
    assert np.diff([OBJECTIVE.outcome(each).mean() for each in runs]).min() > 1


def test_one_diverged_trial_costs_a_bounded_amount():
    runs = scores(32)
    for field in runs:
        field[0, -1] = np.inf if field.dtype == float else False
    assert 0 < OBJECTIVE.on_hardware(runs) - OBJECTIVE.on_hardware(scores(32)) < 2


def test_briskness_cannot_buy_a_tenth_of_the_trials():
    slow, brisk, trials = scores(4, cost=0.9), scores(4, cost=0.45), scores(100)
    lossy = trials._replace(held=np.arange(100)[None] >= 12)
    assert OBJECTIVE.hardware_loss(slow, trials, NO_GROWTH, 0, 0, False) < OBJECTIVE.hardware_loss(
        brisk, lossy, NO_GROWTH, 0.1, 0, False
    )


@pytest.mark.parametrize("name", [each.name for each in dataclasses.fields(Weights) if "_at_" not in each.name])
def test_every_weight_counts(name):
    runs = scores(final_drop=0.2, final_action=0.25, band_excursion=3.0, peak_arm=3.5, hit_stop=True, quiet=False)
    runs.holding_time[0, 4] = 1.9
    runs.chatter[0, 5] = 3.0
    runs.cost[:] = np.linspace(0.5, 6, 12)
    runs.solved[0, 0] = runs.held[0, 5] = False
    runs.peak_arm[0, 6:] = np.linspace(1.2, 5, 6)
    runs.peak_arm[0, 7] = 1.85

    def losses(weights):
        objectives = [dataclasses.replace(OBJECTIVE, weights=weights, arm_limit=limit) for limit in (2.0, math.inf)]
        return [every_loss(objective, runs, np.full((1, 4), 0.5), 0.4).tolist() for objective in objectives]

    assert losses(Weights(**{name: 0.9 * getattr(Weights, name)})) != losses(Weights())


def test_a_noisy_hold_costs_only_as_far_as_trials_are_held():
    noisy, lost = scores(final_action=0.1), scores(final_action=0.1, held=False)
    quiet = dataclasses.replace(OBJECTIVE, unrest=30.0)
    assert quiet.on_hardware(noisy) - OBJECTIVE.on_hardware(noisy) == pytest.approx(3.0)
    assert quiet.on_hardware(lost) == OBJECTIVE.on_hardware(lost)
