"""Stepping and rendering, beside Gymnasium's Pendulum-v1 in the same run.

python benchmarks/environment.py
"""

import time
from typing import Any

import gymnasium

OURS, PEER, ENVS = "rip_env:RotaryPendulum-v0", "Pendulum-v1", 4096


def steps_a_second(env: Any, steps: int, render: bool = False) -> float:
    """The best of three, with the resets at episode ends counted."""
    env.action_space.seed(0)
    actions, count = [env.action_space.sample() for _ in range(50)], getattr(env, "num_envs", None)
    env.reset(seed=0)
    best = 0.0
    for _ in range(3):
        began = time.perf_counter()
        for step in range(steps):
            truncated = env.step(actions[step % 50])[3]
            if render:
                env.render()
            if count is None and truncated:
                env.reset()
        best = max(best, steps * (count or 1) / (time.perf_counter() - began))
    return best


def show(what: str, ours: float, peer: float) -> None:
    print(f"{what}: {ours:,.0f} a second against {peer:,.0f}, {ours / peer:.1f} times")


def main() -> None:
    show("one environment, steps", *(steps_a_second(gymnasium.make(name), 10_000) for name in (OURS, PEER)))
    native, synchronous = gymnasium.make_vec(OURS, ENVS), gymnasium.make_vec(PEER, ENVS, "sync")
    show(f"{ENVS} environments, steps", steps_a_second(native, 1001), steps_a_second(synchronous, 5))
    show(
        "rgb_array frames",
        *(steps_a_second(gymnasium.make(n, render_mode="rgb_array"), 200, True) for n in (OURS, PEER)),
    )


if __name__ == "__main__":
    main()
