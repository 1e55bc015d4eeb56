"""Stepping and rendering, beside Gymnasium's Pendulum-v1 in the same run.

python benchmarks/environment.py
"""

import time
from typing import Any

import gymnasium

OURS, PEER, ENVS = "rip_env:RotaryPendulum-v0", "Pendulum-v1", 4096
ANY_RIG = "rip_env:RotaryPendulumAnyRig-v0"


def steps_a_second(env: Any, steps: int, render: bool) -> float:
    """With the resets at episode ends counted."""
    env.action_space.seed(0)
    actions, count = [env.action_space.sample() for _ in range(min(steps, 50))], getattr(env, "num_envs", None)
    env.reset(seed=0)
    began = time.perf_counter()
    for step in range(steps):
        truncated = env.step(actions[step % 50])[3]
        if render:
            env.render()
        if count is None and truncated:
            env.reset()
    return steps * (count or 1) / (time.perf_counter() - began)


def show(what: str, envs: list[Any], steps: tuple[int, int], render: bool = False) -> None:
    """The best of nine. They take turns, so that a busy moment slows them alike."""
    turns = [[steps_a_second(*each, render) for each in zip(envs, steps, strict=True)] for _ in range(9)]
    ours, peer = map(max, zip(*turns, strict=True))
    print(f"{what}: {ours:,.0f} a second against {peer:,.0f}, {ours / peer:.2f} times")


def main() -> None:
    show("one environment, steps", [gymnasium.make(name) for name in (OURS, PEER)], (5000, 5000))
    vectors = [gymnasium.make_vec(OURS, ENVS), gymnasium.make_vec(PEER, ENVS, "sync")]
    show(f"{ENVS} environments, steps", vectors, (1001, 5))
    for settings in ({"realism": "hardware"}, {"realism": "typical"}, {"history": 4}):
        pair = [gymnasium.make_vec(OURS, 1024, **each) for each in ({}, settings)]
        show(f"1024 environments, plain against {settings}", pair, (1001, 1001))
    pair = [gymnasium.make_vec(name, 1024) for name in (OURS, ANY_RIG)]
    show("1024 environments, plain against AnyRig", pair, (1001, 1001))
    show("rgb_array frames", [gymnasium.make(name, render_mode="rgb_array") for name in (OURS, PEER)], (100, 100), True)


if __name__ == "__main__":
    main()
