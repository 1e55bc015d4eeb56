import gymnasium
import numpy as np
import pytest

import rip_env
from rip_env import InputError

pytestmark = pytest.mark.slow
sb3 = pytest.importorskip("stable_baselines3", reason="make test-all installs the agents extra")

import torch  # noqa: E402
from stable_baselines3.common import callbacks, env_checker, vec_env  # noqa: E402

from rip_env.sb3 import make_vec_env, to_controller, train_ppo  # noqa: E402

ID = "rip_env:RotaryPendulum-v0"


def assert_same_commands(model, controller, observation="trig", normalize=None):
    env = gymnasium.make(ID, rig=controller.rig, observation=observation)
    states = np.random.default_rng(0).normal(0, [1.5, 2, 12, 12], (60, 4)) * np.geomspace(1e-3, 2, 60)[:, None]
    commands = []
    for state in [*states, [0, np.pi, 0, 0]]:
        seen = env.reset(options={"state": state})[0]
        action = model.predict(normalize.normalize_obs(seen) if normalize else seen, deterministic=True)[0].item()
        commands.append([controller.act(state) / controller.rig.command_limit, action])
    np.testing.assert_allclose(*np.transpose(commands), atol=2e-5)
    assert np.std(commands) > 1e-4


def test_it_gives_what_dummy_vec_env_gives():
    settings = {"realism": "typical", "target": "random", "max_episode_steps": 25}
    ours, dummy = make_vec_env(3, 5, **settings), vec_env.DummyVecEnv([lambda: gymnasium.make(ID, **settings)] * 3)
    dummy.seed(5)
    for venv in (ours, dummy):
        venv.set_options([{}, {"state": [2.3, 3, 9, 0]}, {"scenario": "stabilize"}])
    np.testing.assert_array_equal(ours.reset(), dummy.reset())
    endings = set()
    for actions in np.random.default_rng(0).uniform(-1, 1, (60, 3, 1)):
        found = ours.step(actions)
        np.testing.assert_equal(found, dummy.step(actions))
        endings |= {info["TimeLimit.truncated"] for info in found[3] if "terminal_observation" in info}
        np.testing.assert_equal(ours.reset_infos, dummy.reset_infos)
    assert endings == {True, False}
    ours.set_attr("rig", "srv02", [1])
    assert [rig.name for rig in ours.get_attr("rig")] == ["qube-servo-2", "srv02", "qube-servo-2"]


def test_it_works_under_the_usual_wrappers_and_callbacks_and_their_scaling_is_converted():
    def wrapped(count):
        return vec_env.VecNormalize(
            vec_env.VecMonitor(make_vec_env(count, 0, rig="srv02", max_episode_steps=20)), clip_obs=2
        )

    evaluation = callbacks.EvalCallback(wrapped(2), eval_freq=32, verbose=0)
    model = sb3.PPO("MlpPolicy", wrapped(8), n_steps=32, seed=0).learn(512, evaluation)
    assert 0 < evaluation.best_mean_reward < 20 and {info["l"] for info in model.ep_info_buffer} == {20}
    assert to_controller(model).rig.name == "srv02"
    assert_same_commands(model, to_controller(model), normalize=model.get_env())


@pytest.mark.parametrize(
    ("kind", "observation", "settings"),
    [
        ("PPO", "scaled", {}),
        ("A2C", "state", {"policy_kwargs": {"activation_fn": torch.nn.ReLU, "net_arch": [8]}}),
        ("PPO", "angles", {"use_sde": True, "policy_kwargs": {"squash_output": True}}),
        ("SAC", "trig", {"buffer_size": 10}),
        ("SAC", "trig", {"buffer_size": 10, "use_sde": True, "policy_kwargs": {"net_arch": [16]}}),
        ("TD3", "scaled", {"buffer_size": 10, "policy_kwargs": {"net_arch": [16, 16]}}),
    ],
)
def test_a_stock_policy_converts(kind, observation, settings):
    model = getattr(sb3, kind)("MlpPolicy", gymnasium.make(ID, observation=observation), seed=0, **settings)
    assert_same_commands(model, to_controller(model), observation)


@pytest.mark.parametrize("observation", ["trig", "scaled", "state", "angles"])
def test_the_tuned_policy_converts_after_a_save_with_its_rig(observation, tmp_path):
    train_ppo("geared-50hz", steps=4096, n_envs=32, observation=observation, period=0.005).save(tmp_path / "ppo")
    model = sb3.PPO.load(tmp_path / "ppo")
    controller = to_controller(model)
    assert (controller.rig.name, controller.rig.period, controller.mirror) == ("geared-50hz", 0.005, True)
    assert_same_commands(model, controller, observation)


def test_anything_else_is_refused_with_the_reason(tmp_path):
    def ppo(env=None, **policy):
        return sb3.PPO("MlpPolicy", env or make_vec_env(), policy_kwargs=policy)

    ppo().save(tmp_path / "ppo")
    flipped = gymnasium.wrappers.TransformObservation(gymnasium.make(ID), np.negative, None)
    for model, reason in [
        (ppo(activation_fn=torch.nn.GELU), "GELU"),
        (ppo(net_arch=[400, 400]), "weights"),
        (ppo("Pendulum-v1"), "own observations"),
        (ppo(flipped), "own observations"),
        (ppo(vec_env.VecFrameStack(make_vec_env(), 2)), "own observations"),
        (sb3.DQN("MlpPolicy", "CartPole-v1", buffer_size=10), "DQNPolicy"),
        (sb3.PPO.load(tmp_path / "ppo"), "give rig="),
        (np.negative, "no Stable-Baselines3 model"),
    ]:
        with pytest.raises(InputError, match=reason):
            to_controller(model)


def test_a_reward_that_fails_is_named_and_the_model_is_kept():
    calls = iter(range(70))

    def tiring(state, action, target):
        return np.cos(state[:, 1]) + 0 * next(calls)

    with pytest.raises(InputError, match="tiring raised StopIteration") as caught:
        train_ppo(n_envs=8, reward=tiring)
    assert caught.value.result.num_timesteps == 70 * 8


@pytest.mark.parametrize("observation", ["trig", "scaled", "angles"])
@pytest.mark.parametrize("tuned", [False, True])
def test_an_agent_with_a_history_converts_and_is_analysed_and_exported(tuned, observation, tmp_path):
    settings = {"observation": observation, "history": 3}
    if tuned:
        train_ppo(steps=4096, n_envs=32, realism="typical", **settings).save(tmp_path / "ppo")
        model = sb3.PPO.load(tmp_path / "ppo")
        assert to_controller(model).uncertainty == "typical"
    else:
        model = sb3.PPO("MlpPolicy", make_vec_env(**settings), seed=0)
    controller = to_controller(model)
    ours, theirs = (
        rip_env.simulate(each, scenario="stabilize-arm") for each in (controller, rip_env.Agent(model, **settings))
    )
    np.testing.assert_allclose(ours.volts[:20], theirs.volts[:20], atol=1e-3)
    assert np.std(ours.volts[:20]) > 1e-4 and len(rip_env.analyze(controller).poles) > 6
    rip_env.export_c(controller, tmp_path / "ppo.h", force=True)


def test_ppo_holds_a_typical_rig_and_keeps_its_learning_curve():
    model = train_ppo(seed=11, realism="typical", history=4)
    assert rip_env.evaluate(to_controller(model), starts=300).hardware.held > 0.9
    assert model.history["return"].iloc[-1] > 2 * model.history["return"].iloc[0]
    assert len(rip_env.plots.plot_learning([model.history]).axes) == 2


@pytest.mark.parametrize("name", ["Balance", "Tracking", "AnyRig"])
def test_each_id_passes_the_checker_and_trains(name):
    env = gymnasium.make(f"rip_env:RotaryPendulum{name}-v0")
    env_checker.check_env(env)
    controller = to_controller(train_ppo(steps=1, n_envs=4, **env.spec.kwargs))
    assert (controller.uncertainty == "any") == (name == "AnyRig")


@pytest.mark.parametrize(("observation", "history"), [("scaled", 4), ("trig", None), ("trig-angles", 2)])
@pytest.mark.parametrize("unit", ["Tanh", "ReLU", "LeakyReLU", "ELU", "Sigmoid", "Hardtanh", "ReLU6"])
def test_a_sequential_acts_as_in_torch(unit, observation, history):
    nn, env = torch.nn, gymnasium.make(ID, rig="srv02", observation=observation, history=history)
    torch.manual_seed(0)
    inner = nn.Sequential(nn.Linear(env.observation_space.shape[0], 6), nn.BatchNorm1d(6), getattr(nn, unit)())
    model = nn.Sequential(inner, nn.Dropout(), nn.Linear(6, 1, bias=False))
    model(3 * torch.randn(20, *env.observation_space.shape))  # so that the batch norm has statistics
    controller = to_controller(model, rig="srv02", observation=observation, history=history)
    seen, info = env.reset(seed=0)
    for _ in range(30):
        action = model.eval()(torch.tensor(seen[None])).clamp(-1, 1).item()
        assert controller.act(info["state"]) / controller.rig.command_limit == pytest.approx(action, abs=2e-5)
        seen, *_, info = env.step([action])


def test_a_sequential_that_cannot_be_copied_is_refused():
    nn = torch.nn
    for layers, settings, reason in [
        ([nn.Linear(5, 1)], {}, "rig="),
        ([nn.Linear(4, 1)], {"rig": "srv02"}, "observation="),
        ([nn.Linear(5, 2)], {"rig": "srv02"}, "2 numbers"),
        ([nn.Linear(5, 1), nn.GELU()], {"rig": "srv02"}, "GELU"),
    ]:
        with pytest.raises(InputError, match=reason):
            to_controller(nn.Sequential(*layers), **settings)
