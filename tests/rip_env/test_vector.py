import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

from rip_env import InputError
from rip_env.env.vector import RotaryPendulumVectorEnv

ID, N = "rip_env:RotaryPendulum-v0", 19
MODES = pytest.mark.parametrize("mode", list(AutoresetMode))


def pair(mode=AutoresetMode.NEXT_STEP, **settings):
    native = gymnasium.make_vec(ID, N, autoreset_mode=mode, **settings)
    assert isinstance(native, RotaryPendulumVectorEnv)
    return native, SyncVectorEnv([lambda: gymnasium.make(ID, **settings)] * N, autoreset_mode=mode)


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = [ours[key] for key in theirs], list(theirs.values())
    if isinstance(theirs, tuple | list) or (theirs is not None and theirs.dtype == object):
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


def actions(count):
    return np.random.default_rng(0).uniform(-1.2, 1.2, (count, N, 1)).astype(np.float32)


def reset_both(envs, seed=None, **options):
    assert_same(*(env.reset(seed=seed, options=dict(options)) for env in envs))


@MODES
@pytest.mark.parametrize("settings", [{}, {"observation": "state", "reward": "paper", "rig": "srv02"}])
def test_it_equals_the_synchronous_vector_across_episode_ends(mode, settings):
    envs = pair(mode, max_episode_steps=7, **settings)
    reset_both(envs, seed=5)
    assert envs[0].np_random_seed == envs[1].np_random_seed
    ends = 0
    for step, action in enumerate(actions(40)):
        ours, theirs = (env.step(action) for env in envs)
        assert_same(ours, theirs)
        ended = ours[2] | ours[3]
        ends += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            reset_both(envs, reset_mask=ended)
        if step == 3:  # from here on, episodes end at different steps
            reset_both(envs, reset_mask=np.arange(N) % 3 == 0, scenario="swing-up")
        if step == 9:  # some diverge, and so terminate
            reset_both(envs, seed=list(range(N)), reset_mask=np.arange(N) < 2, state=[0, 1, 990, 990])
    assert ends > 4 * N


def test_it_truncates_by_itself_at_a_thousand_steps():
    envs = gymnasium.make_vec(ID, 2)
    envs.reset(seed=0)
    assert [step for step in range(1, 2003) if envs.step(np.zeros((2, 1)))[3].all()] == [1000, 2001]


@MODES
@pytest.mark.parametrize("steps", [3, 5])
def test_a_reset_clears_everything(mode, steps):
    used, fresh = (gymnasium.make_vec(ID, N, autoreset_mode=mode, max_episode_steps=5) for _ in range(2))
    used.reset(seed=1)
    for action in actions(steps):
        used.step(action)
    reset_both((used, fresh), seed=2)
    for action in actions(5):
        assert_same(used.step(action), fresh.step(action))


def test_the_mask_stays_in_the_callers_options():
    envs, options = gymnasium.make_vec(ID, N), {"reset_mask": np.arange(N) == 0}
    before = envs.reset(seed=0)[0]
    after = envs.reset(options=options)[0]
    assert ((before != after).any(axis=1) == options["reset_mask"]).all()


def test_it_works_under_gymnasiums_wrappers():
    envs = [NormalizeObservation(RecordEpisodeStatistics(env)) for env in pair(max_episode_steps=6)]
    reset_both(envs, seed=0)
    returns = 0
    for action in actions(6):
        ours, theirs = (env.step(action) for env in envs)
        assert_same(ours[:4], theirs[:4])
        returns += ours[1]
    np.testing.assert_allclose(ours[4]["episode"]["r"], returns)
    assert (ours[4]["episode"]["l"] == 6).all()


@pytest.mark.parametrize("context", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_single_environment_works_in_subprocesses(evolved, context):
    """After training, whose threads must not harm a fork."""
    envs = gymnasium.make_vec(ID, 2, "async", vector_kwargs={"context": context}), gymnasium.make_vec(ID, 2)
    reset_both(envs, seed=3)
    for action in actions(5):
        assert_same(*(env.step(action[:2]) for env in envs))
    envs[0].close()


def test_misuse_is_named():
    for bad in ({"max_episode_steps": 0}, {"max_episode_steps": 2.5}, {"autoreset_mode": "never"}):
        with pytest.raises(InputError, match=next(iter(bad))):
            gymnasium.make_vec(ID, 2, **bad)
    envs = gymnasium.make_vec(ID, 2, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(ResetNeeded, match="before step"):
        envs.step(np.zeros((2, 1)))
    for bad in ({"seed": [1]}, {"options": {"reset_mask": np.array([1, 0])}}):
        with pytest.raises(InputError):
            envs.reset(**bad)
    envs.reset()
    with pytest.raises(InputError, match="NaN"):
        envs.step(np.array([[0], [np.nan]]))
    envs.step(np.zeros((2, 1)))
    with pytest.raises(ResetNeeded, match="has ended"):
        envs.step(np.zeros((2, 1)))
