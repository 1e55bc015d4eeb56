"""A generation of neat-python on the same task, with the physics in plain Python."""

import math
import time
from pathlib import Path

import neat

from rip_env.physics.plant import Plant
from rip_env.simulation.scenarios import SCENARIOS
from rip_env.simulation.task import TASK

GENERATIONS = 3
PLANT = Plant.of("qube-servo-2")
DT, EPISODE_STEPS = PLANT.period, TASK.steps(PLANT.period)[0]


def slope(alpha: float, theta_dot: float, alpha_dot: float, torque: float) -> tuple[float, float]:
    A, B, C, G = PLANT[:4]
    s, c = math.sin(alpha), math.cos(alpha)
    arm = torque - PLANT.arm_damping * theta_dot - (2 * B * c * theta_dot + C * alpha_dot) * s * alpha_dot
    pendulum = G * s - PLANT.pendulum_damping * alpha_dot + B * s * c * theta_dot**2
    theta_ddot = (B * arm + C * c * pendulum) / ((A + B * s * s) * B - (C * c) ** 2)
    return theta_ddot, (pendulum + C * c * theta_ddot) / B


def episode(network: neat.nn.RecurrentNetwork, start: tuple[float, ...], scales: list[float]) -> float:
    """The same task in plain Python floats, which are quicker than NumPy at this size."""
    network.reset()
    (q, a, u, w), cost, h = start, 0.0, DT / 2
    for _ in range(EPISODE_STEPS):
        (action,) = network.activate(
            [q * scales[0], math.remainder(a, math.tau) * scales[1], u * scales[2], w * scales[3]]
        )
        torque = PLANT.torque_per_unit * PLANT.command_limit * max(-1.0, min(1.0, action))
        u1, w1 = slope(a, u, w, torque)
        u2, w2 = slope(a + h * w, u + h * u1, w + h * w1, torque)
        u3, w3 = slope(a + h * (w + h * w1), u + h * u2, w + h * w2, torque)
        u4, w4 = slope(a + DT * (w + h * w2), u + DT * u3, w + DT * w3, torque)
        q, a = q + DT * (u + DT / 6 * (u1 + u2 + u3)), a + DT * (w + DT / 6 * (w1 + w2 + w3))
        u, w = u + DT / 6 * (u1 + 2 * (u2 + u3) + u4), w + DT / 6 * (w1 + 2 * (w2 + w3) + w4)
        cost += DT * ((abs(q) + abs(math.remainder(a, math.tau))) / math.pi + (abs(u) + abs(w)) / 30)
    return cost


def peer_seconds(scales: list[float]) -> float:
    """Its first generations, while its networks are smallest and so fastest."""
    kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    config = neat.Config(*kinds, str(Path(__file__).with_name("neat-python.ini")))
    evaluated = 0

    def evaluate(genomes: list, config: neat.Config) -> None:
        nonlocal evaluated
        for _, genome in genomes:
            network = neat.nn.RecurrentNetwork.create(genome, config)
            genome.fitness = -sum(episode(network, start, scales) for start in SCENARIOS.values())
            evaluated += 1

    began = time.perf_counter()
    neat.Population(config, seed=0).run(evaluate, GENERATIONS)
    return (time.perf_counter() - began) / evaluated * 100
