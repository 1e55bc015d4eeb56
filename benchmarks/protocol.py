"""The protocol of docs/gymnasium.md: 500 episodes of one id, from fixed seeds.

python benchmarks/protocol.py [SEEDS]

It scores the three ids of one rig. benchmarks/adapting.py has the fourth.
"""

import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

import rip_env
from rip_env.controllers.flashed import FlashedLaw
from rip_env.controllers.traced import Stepper
from rip_env.physics.family import CALM
from rip_env.simulation.task import TASK

EPISODES, TEST_SEED, STEPS, HOLD = 500, 1_000_000, 1000, 200
SWING_UP, BALANCE, TRACKING, ANY_RIG = (f"RotaryPendulum{each}-v0" for each in ("", "Balance", "Tracking", "AnyRig"))
Policy = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from the observations and the targets to the actions


class Score(NamedTuple):
    mean_return: float
    held: float  # as in a hardware trial


def score(name: str, trained: Any, seed: int = TEST_SEED, episodes: int = EPISODES, **settings: Any) -> Score:
    policy = of_model(trained) if hasattr(trained, "predict") else of_controller(trained, episodes)
    envs = gymnasium.make_vec(f"rip_env:{name}", episodes, **settings)
    observations, info = envs.reset(seed=seed)
    strength = info.get("parameters", {}).get("strength")
    returns, power, is_on, is_near = np.zeros(episodes), np.zeros(episodes), *np.ones((2, episodes), bool)
    for step in range(STEPS):
        actions = np.clip(policy(observations, info.get("target", np.zeros(episodes))), -1, 1).ravel()
        observations, rewards, terminated, _, info = envs.step(actions)
        returns += is_on * rewards
        is_on &= ~terminated
        if step >= STEPS - HOLD:
            is_near &= np.abs(info["state"][:, 0] - info.get("target", 0)) < TASK.held_arm_band
            is_near &= np.cos(info["state"][:, 1]) > np.cos(TASK.held_pendulum_band)
            power += actions**2 / HOLD
    is_calm = np.sqrt(power) < (TASK.held_action if strength is None else CALM / strength)
    return Score(returns.mean(), np.mean(is_on & is_near & is_calm))


def of_controller(controller: Any, episodes: int) -> Policy:
    """It sees what an agent does. Where that has no rates, it estimates them as its firmware would."""
    flashed = FlashedLaw.of(controller).without_guard()
    on_angles = [Stepper(flashed.rule, flashed.parameters[0]) for _ in range(episodes)]
    law = controller.law.for_ideal_drive()
    on_states = [Stepper(law.rule, law.parameters[0]) for _ in range(episodes)]

    def policy(observations: np.ndarray, targets: np.ndarray) -> np.ndarray:
        states, has_rates = np.zeros((episodes, 4)), observations.shape[1] == 5
        states[:, 0] = observations[:, 0] + targets
        states[:, 1] = np.arctan2(observations[:, 1], observations[:, 2])
        states[:, 2:] = observations[:, 3:] if has_rates else 0
        rows = zip(on_states if has_rates else on_angles, states, targets, strict=True)
        return np.array([each.step(state, target) for each, state, target in rows]) / controller.rig.command_limit

    return policy


def of_model(model: Any) -> Policy:
    """Of Stable-Baselines3, recurrent or not."""
    memory = None

    def policy(observations: np.ndarray, _: np.ndarray) -> np.ndarray:
        nonlocal memory
        actions, memory = model.predict(observations, memory, deterministic=True)
        return actions

    return policy


def with_interval(values: pd.Series) -> str:
    """The mean, and half the width of Student's 95% interval."""
    if len(values) < 2:
        return f"{values.mean():.1f}"
    return f"{values.mean():.1f} ± {stats.t.ppf(0.975, len(values) - 1) * values.sem():.1f}"


def run(method: str, names: list[str], seed: int) -> list[dict[str, Any]]:
    from rip_env.sb3 import train_ppo

    makers = {
        "LQR": rip_env.LQR,
        "EnergySwingUp": rip_env.EnergySwingUp,
        "any-rig": lambda: rip_env.Controller.load("any-rig"),
        "ideal": lambda: rip_env.evolve_controller(preset="ideal", seed=seed, threads=1).controller,
        "PPO": lambda: train_ppo(seed=seed, progress=False, **gymnasium.spec(names[0]).kwargs),
    }
    began = time.process_time()
    trained = makers[method]()
    row = {"method": method, "core-seconds": time.process_time() - began}
    scores = {name: score(name, trained) for name in names}
    return [row | {"id": name, "return": each.mean_return, "held %": 100 * each.held} for name, each in scores.items()]


def main(seeds: str = "5") -> None:
    names = [SWING_UP, BALANCE, TRACKING]
    jobs = [(method, names, 0) for method in ("LQR", "EnergySwingUp", "any-rig")]
    for seed in range(int(seeds)):
        jobs += [("ideal", names, seed), *(("PPO", [name], seed) for name in names)]
    runs = pd.DataFrame(row for rows in Parallel(-1)(delayed(run)(*job) for job in jobs) for row in rows)
    print(runs.groupby(["id", "method"]).agg(with_interval).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
