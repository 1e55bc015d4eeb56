"""`evolve_policy` with two workers beside one, on an environment that takes 0.3 ms a step.

python benchmarks/workers.py
"""

import time

import gymnasium

import rip_env


class Slow(gymnasium.Wrapper):
    def step(self, action):
        until = time.process_time() + 3e-4
        while time.process_time() < until:
            pass
        return super().step(action)


def run(n_jobs: int, generations: int):
    env, began = Slow(gymnasium.make("Pendulum-v1", max_episode_steps=100)), time.perf_counter()
    result = rip_env.evolve_policy(env, generations=generations, episodes=1, n_jobs=n_jobs, progress=False)
    return time.perf_counter() - began, result


if __name__ == "__main__":
    rip_env.evolve_policy("CartPole-v1", generations=2, progress=False)  # loads the kernels
    (one, first), (two, second) = run(1, 8), run(2, 8)
    print(f"{one:.1f} s with one worker and {two:.1f} s with two, their start included: {one / two:.2f} times as fast")
    print("the same result" if first.history.equals(second.history) else "THE RESULTS DIFFER")
