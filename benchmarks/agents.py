"""`train_ppo` over seeds, and its steps a second beside the same PPO on `DummyVecEnv`. Each run has one core.

python benchmarks/agents.py [SEEDS]

The rows at `typical` and `wide` are from the trials that benchmarks/baseline.py runs.
"""

import functools
import sys
import time

import gymnasium
import pandas as pd
import torch
from joblib import Parallel, delayed
from stable_baselines3.common.vec_env import DummyVecEnv

import rip_env
from rip_env.sb3 import make_vec_env, to_controller, train_ppo
from rip_env.sb3.ppo import N_ENVS, tuned_ppo
from rip_env.simulation.observations import Observer

STEPS = 24 * 8192


def quality(seed: int) -> dict[str, float]:
    began = time.process_time()
    model = train_ppo(seed=seed)
    seconds, report = time.process_time() - began, rip_env.evaluate(to_controller(model), threads=1)
    row = {"solved_and_quiet": float(report.solved and report.quiet), "cost": report.cost}
    return row | {"unseen": report.unseen_solved, "unseen_cost": report.unseen_cost, "core_seconds": seconds}


def with_faults(uncertainty: str, seed: int) -> dict[str, float]:
    began = time.process_time()
    controller = to_controller(train_ppo(seed=seed, realism=uncertainty, history=4))
    seconds, report = time.process_time() - began, rip_env.evaluate(controller, threads=1)
    row = {"held": report.hardware.held, "rms": report.hardware.rms_volts, "cost": report.cost}
    return row | {"links": len(controller.network.links), "core_seconds": seconds}


def steps_a_second(native: bool) -> float:
    torch.set_num_threads(1)
    singles = [lambda: gymnasium.make("rip_env:RotaryPendulum-v0", max_episode_steps=200)] * N_ENVS
    venv = make_vec_env(N_ENVS, max_episode_steps=200) if native else DummyVecEnv(singles)
    model = tuned_ppo(venv, rip_env.load_rig(), Observer("trig"), 0, {}).learn(1)
    began = time.process_time()
    model.learn(STEPS)
    return STEPS / (time.process_time() - began)


def main(seeds: str = "5") -> None:
    ours, dummy = steps_a_second(True), steps_a_second(False)
    print(f"steps a second: {ours:,.0f} against {dummy:,.0f}, {ours / dummy:.1f} times", flush=True)
    faulty = {f"{name}, with history=4": functools.partial(with_faults, name) for name in ("typical", "wide")}
    for title, measure in ({"the ideal rig": quality} | faulty).items():
        runs = pd.DataFrame(Parallel(-1)(delayed(measure)(seed) for seed in range(int(seeds))))
        print(f"\n{title}\n{pd.concat([runs, runs.agg(['min', 'median', 'max'])]).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
