import gymnasium
import numpy as np
import pytest

import rip_env
from rip_env import LQR, Agent, InputError, evaluate, simulate


def balance(observation):
    """Works on one "trig" observation or a batch."""
    return (observation @ np.float32([0.78, -6.4, 0, 0.31, -0.55]))[..., None]


def test_a_function_does_what_it_does_in_the_environment():
    env = gymnasium.make("rip_env:RotaryPendulum-v0", rig="srv02", scenario="swing-up-arm")
    observation, states = env.reset()[0], []
    for _ in range(1000):
        observation, *_, info = env.step(balance(observation))
        states.append(info["state"])
    np.testing.assert_array_equal(simulate(balance, "srv02", "swing-up-arm").states[1:], states)


def test_a_batch_gives_the_same_report_as_one_at_a_time():
    lqr = LQR()

    def elementwise(observation):
        return np.apply_along_axis(lqr.act, -1, observation) / 10

    single, batch = (evaluate(Agent(elementwise, observation="state", vectorized=v), starts=24) for v in (False, True))
    assert 0 < single.unseen_solved == batch.unseen_solved
    assert single.unseen_cost == pytest.approx(batch.unseen_cost)


def test_a_policy_with_a_memory_is_reset():
    class Ramp:
        def reset(self):
            self.level = 0

        def __call__(self, observation):
            self.level += 0.001
            return [self.level]

    ramp = Ramp()
    assert simulate(ramp).volts[0] == simulate(ramp).volts[0] == pytest.approx(0.01)


def test_what_is_no_controller_is_named():
    with pytest.raises(InputError, match="is not a controller"):
        simulate("run/controller.json")


def test_the_action_is_a_share_of_the_agents_own_rig_or_else_of_the_one_it_runs_on(make_rig):
    rig = make_rig(motor={"max_voltage": 24})
    agents = balance, Agent(balance), Agent(balance, "qube-servo-2")
    assert [simulate(agent, rig, "stabilize").volts[0] for agent in agents] == [-24, -24, -10]


def test_evaluate_takes_realism():
    lqr, late = rip_env.LQR(), {"delay_steps": 8}
    report = rip_env.evaluate(lqr, starts=100, realism=late)
    assert report.runs["stabilize"].cost == rip_env.simulate(lqr, scenario="stabilize", realism=late).cost
    assert report.unseen_solved == 0 < rip_env.evaluate(lqr, starts=100).unseen_solved


def test_a_comparison_shows_the_whole_of_a_run_that_never_settles():
    idle, good = (rip_env.compare({"ours": each}, starts=1) for each in (lambda _: 0.0, rip_env.EnergySwingUp()))
    assert idle.plot().axes[0].get_xlim()[1] == 10 > good.plot().axes[0].get_xlim()[1]
