"""Speed beside an earlier commit, in one run: a `paper` generation, the vector environment and `evolve_policy`.

python benchmarks/release.py [COMMIT]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

ROOT, TURNS = Path(__file__).parents[1], 3
# It uses public names alone, so that it runs on any release.
PROBE = """
import json, time, timeit, gymnasium, numpy as np, rip_env

def generation(seed, **settings):
    times = []
    rip_env.evolve_controller(seed=seed, threads=1, callback=lambda _: times.append(time.perf_counter()), **settings)
    return (times[-1] - times[0]) / (len(times) - 1)

def vector_step(**settings):
    envs, actions = gymnasium.make_vec("RotaryPendulum-v0", 4096, **settings), np.full((4096, 1), 0.01)
    envs.reset(seed=0)
    began = time.perf_counter()
    for _ in range(999):
        envs.step(actions)
    return (time.perf_counter() - began) / 999

def reset(**settings):
    envs = gymnasium.make_vec("RotaryPendulum-v0", 1024, **settings)
    envs.reset(seed=0)
    return min(timeit.repeat(envs.reset, number=1, repeat=8))

def policy_step():
    # Both count the steps of episodes that go on. An older release steps the single environment.
    from gymnasium.envs.classic_control import CartPoleEnv
    steps, step = [], CartPoleEnv.step
    CartPoleEnv.step = lambda env, action: steps.append(1) or step(env, action)
    rip_env.evolve_policy("CartPole-v1", generations=1, episodes=1, target=np.inf)
    steps.clear()
    began = time.perf_counter()
    history = rip_env.evolve_policy("CartPole-v1", generations=6, target=np.inf).history
    return (time.perf_counter() - began) / (history["steps"].iloc[-1] if "steps" in history else len(steps))

print(json.dumps({
    "a reset of 1,024": reset(),
    "that reset with realism": reset(realism="hardware"),
    "1,000 steps of evolve_policy": 1000 * policy_step(),
    "a paper generation": np.mean([generation(seed, preset="paper", generations=200) for seed in range(2)]),
    "a step of 4,096 environments": min(vector_step() for _ in range(3)),
    "the same with realism": min(vector_step(realism="hardware", scenario="swing-up") for _ in range(2)),
}))
"""


def probe(tree: Path, program: str = PROBE, *arguments: object) -> dict[str, float]:
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, cwd=tree, env=os.environ | {"PYTHONPATH": str(tree)}))


@contextmanager
def checked_out(commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=folder, check=True)
        yield Path(folder)


def main(commit: str = "c8ef2e1") -> None:
    with checked_out(commit) as earlier:
        # They take turns, so that a busy moment slows them alike.
        turns = [(probe(earlier), probe(ROOT)) for _ in range(TURNS)]
    then, now = (1e3 * pd.DataFrame(each).median() for each in zip(*turns, strict=True))
    print(pd.DataFrame({f"{commit} (ms)": then, "now (ms)": now, "ratio": now / then}).round(3))


if __name__ == "__main__":
    main(*sys.argv[1:])
