"""`neuro.neat.evolve` beside neat-python, on the examples' own Python costs. Each run has one core.

python benchmarks/problems.py [xor|double_pole ...] [--seeds 20] [--first 0]
"""

import argparse
import configparser
import contextlib
import runpy
import tempfile
import time
from pathlib import Path
from typing import Any

import neat
import pandas as pd
from joblib import Parallel, delayed

from neuro.neat import evolve

HERE = Path(__file__).parent
PROBLEMS = {"xor": (2, 0.1, False), "double_pole": (3, 0.0, True)}  # inputs, the target, and whether it needs memory
EVALUATIONS = 45_000  # the most for either
# The rates of neat-python's own XOR example, on top of neat-python.ini.
PEER = {
    "NEAT": {"pop_size": 150, "no_fitness_termination": False},
    "DefaultGenome": {
        **dict.fromkeys(("conn_add_prob", "conn_delete_prob", "weight_mutate_power", "bias_mutate_power"), 0.5),
        **dict.fromkeys(("node_add_prob", "node_delete_prob"), 0.2),
        **dict.fromkeys(("weight_replace_rate", "bias_replace_rate"), 0.1),
        **dict.fromkeys(("activation_mutate_rate", "response_mutate_power"), 0),
        "weight_mutate_rate": 0.8,
        "bias_mutate_rate": 0.7,
        "bias_init_stdev": 1,
        "compatibility_weight_coefficient": 0.5,
    },
    "DefaultStagnation": {"species_elitism": 2},
    "DefaultReproduction": {"elitism": 2},
}


class Peer:
    """A neat-python network behind the interface that the costs use."""

    def __init__(self, network: Any) -> None:
        self.activate, self.reset = network.activate, getattr(network, "reset", None)

    def __call__(self, inputs: Any) -> Any:
        return self.activate(inputs)


def peer_config(n_inputs: int, target: float, recurrent: bool) -> neat.Config:
    parser, activation = configparser.ConfigParser(), "tanh" if recurrent else "sigmoid"  # by the output's range
    parser.read(HERE / "neat-python.ini")
    parser.read_dict(PEER)
    genome = {"num_inputs": n_inputs, "feed_forward": not recurrent}
    genome |= {"activation_default": activation, "activation_options": activation}
    parser.read_dict({"NEAT": {"fitness_threshold": -target}, "DefaultGenome": genome})
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
        parser.write(file)
        file.flush()
        kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        return neat.Config(*kinds, file.name)


def run(name: str, method: str, seed: int) -> dict[str, Any]:
    (n_inputs, target, recurrent), costs = PROBLEMS[name], []
    example = runpy.run_path(str(HERE.parent / f"examples/{name}.py"))["cost"]
    evolve(lambda network: network([0])[0], 1, 1, generations=1)  # loads the kernels

    def cost(network: Any) -> float:
        costs.append(example(network))
        return costs[-1]

    def evaluate(genomes: Any, config: neat.Config) -> None:
        for _, genome in genomes:
            kind = neat.nn.RecurrentNetwork if recurrent else neat.nn.FeedForwardNetwork
            genome.fitness = -cost(Peer(kind.create(genome, config)))

    began = time.process_time()
    if method == "neat-python":
        with contextlib.suppress(neat.CompleteExtinctionException):
            neat.Population(peer_config(n_inputs, target, recurrent), seed=seed).run(evaluate, EVALUATIONS // 150)
    else:
        settings = {"target": target, "seed": seed, "config": {"recurrent": recurrent}, "generations": EVALUATIONS}
        evolve(cost, n_inputs, 1, callback=lambda _: len(costs) >= EVALUATIONS, **settings)
    seconds = time.process_time() - began
    return {"method": method, "solved": min(costs) <= target, "evaluations": len(costs), "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=list(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args()
    for name in options.problems:
        seeds = range(options.first, options.first + options.seeds)
        runs = pd.DataFrame(Parallel(-1)(delayed(run)(name, m, s) for s in seeds for m in ("NEAT-DBM", "neat-python")))
        table = runs.groupby("method").agg({"solved": "sum", "evaluations": "median", "seconds": ["median", "mean"]})
        print(f"\n{name}\n{table.round(2)}", flush=True)


if __name__ == "__main__":
    main()
