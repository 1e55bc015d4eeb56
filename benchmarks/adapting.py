"""`RotaryPendulumAnyRig-v0`: PPO with no memory, with a history and with an LSTM, beside `any-rig`.

python benchmarks/adapting.py FOLDER [--seconds 168 840] [--methods history] [--rate 3e-3] [--seeds 5] [--workers 2]

Each run has one core, and its result is kept in FOLDER, so that the benchmark can be stopped and go on later.
"""

import argparse
import itertools
import json
import time
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pandas as pd
import protocol
import torch
from joblib import Parallel, delayed
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize
from threadpoolctl import threadpool_limits

import rip_env
from rip_env.physics.rig import built_in_rigs
from rip_env.physics.unknown import central_rig
from rip_env.sb3 import make_vec_env, train_ppo
from rip_env.sb3.ppo import holding, tuned_ppo

SETTINGS = gymnasium.spec(protocol.ANY_RIG).kwargs
HISTORIES = {"no-memory": None, "history": 8, "lstm": 2}
ENDLESS = 10**12


class Budget(BaseCallback):
    """It ends the training after so many core-seconds, by when the learning rate has fallen to 0."""

    def __init__(self, seconds: float, first_rate: float) -> None:
        super().__init__()
        self.seconds, self.first_rate, self.began = seconds, first_rate, time.process_time()

    def learning_rate(self, _: float) -> float:
        return self.first_rate * max(1 - (time.process_time() - self.began) / self.seconds, 0.0)

    def _on_step(self) -> bool:
        return self.learning_rate(0) > 0


def feed_forward(seed: int, seconds: float, history: int | None, rate: float, **changes: Any) -> Any:
    budget = Budget(seconds, rate)
    ppo = {"learning_rate": budget.learning_rate, **changes}
    return train_ppo(seed=seed, steps=ENDLESS, ppo=ppo, callback=budget, progress=False, history=history, **SETTINGS)


def recurrent(seed: int, seconds: float, history: int, rate: float, units: int = 32, **changes: Any) -> Any:
    """With the inputs, the discounts and the bonus of `train_ppo`."""
    budget = Budget(seconds, rate)
    venv = make_vec_env(128, seed, history=history, max_episode_steps=400, **SETTINGS)
    venv.bonus = holding
    tuned = tuned_ppo(venv, venv.envs.rig, venv.envs.observer, seed, {})
    policy = {key: value for key, value in tuned.policy_kwargs.items() if key != "output_scale"}
    policy |= {"lstm_hidden_size": units, "net_arch": {"pi": [32], "vf": [64]}}
    arguments = {"n_steps": 32, "batch_size": 1024, "n_epochs": 3, "gamma": tuned.gamma, "gae_lambda": tuned.gae_lambda}
    model = RecurrentPPO(
        "MlpLstmPolicy",
        VecNormalize(venv, norm_obs=False, gamma=tuned.gamma),
        learning_rate=budget.learning_rate,
        policy_kwargs=policy,
        seed=seed,
        **arguments | changes,
    )
    return model.learn(ENDLESS, budget)


def run(method: str, seconds: float, seed: int, rate: float, path: Path) -> None:
    torch.set_num_threads(1)
    began, settings = time.process_time(), {"history": HISTORIES[method]}
    with threadpool_limits(1):
        trained = (recurrent if method == "lstm" else feed_forward)(seed, seconds, rate=rate, **settings)
        row = {"method": method, "budget": seconds, "seed": seed, "core-seconds": time.process_time() - began}
        row["million steps"] = trained.num_timesteps / 1e6
        path.write_text(json.dumps(row | tested(trained, **settings)))


def tested(trained: Any, **settings: Any) -> dict[str, float]:
    """On the test rigs, and on 100 episodes of each built-in rig."""
    family = protocol.score(protocol.ANY_RIG, trained, split="test", **settings)
    rigs = [protocol.score(protocol.ANY_RIG, trained, episodes=100, rig=rig, **settings) for rig in built_in_rigs()]
    return {
        "return": family.mean_return,
        "held %": 100 * family.held,
        "built-in held %": 100 * np.mean(rigs, axis=0)[1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=int, nargs="+", default=[168, 840], help="any-rig took 840")
    parser.add_argument("--methods", nargs="+", choices=list(HISTORIES), default=list(HISTORIES))
    parser.add_argument("--rate", type=float, default=3e-3, help="the first learning rate")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    jobs = []
    for seconds, seed, method in itertools.product(options.seconds, range(options.seeds), options.methods):
        path = options.folder / f"{method}-{seconds}-{seed}.json"
        if not path.exists():
            jobs.append(delayed(run)(method, seconds, seed, options.rate, path))
    Parallel(options.workers, batch_size=1)(jobs)
    runs = pd.DataFrame(json.loads(path.read_text()) for path in options.folder.glob("*.json"))
    groups = runs.drop(columns="seed").groupby(["method", "budget"])
    print(groups.agg(protocol.with_interval).assign(seeds=groups.size()).to_string())
    print("any-rig:", tested(rip_env.Controller.load("any-rig")))
    print("the energy swing-up for the family's centre:", tested(rip_env.EnergySwingUp(central_rig(), "wide")))


if __name__ == "__main__":
    main()
