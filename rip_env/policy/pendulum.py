"""What `evolve_policy` does only on our own pendulum: it scales the inputs by the rig, and finds a way up first."""

import dataclasses

import numpy as np

from neuro.compiled.threads import Threads
from neuro.evolution.method import NEATDBM
from neuro.network import Network
from neuro.search.problem import Score
from rip_env.controllers.interpreted import InterpretedLaw
from rip_env.controllers.layers import Layers
from rip_env.controllers.neural import Controller, Input
from rip_env.env.single import RotaryPendulumEnv
from rip_env.env.vector import RotaryPendulumVectorEnv
from rip_env.policy.arena import Arena, own_pendulum
from rip_env.policy.network import Policy
from rip_env.policy.problem import PolicyProblem
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.episodes import rollout
from rip_env.simulation.observations import SCALED_RANGES, SIGNALS
from rip_env.simulation.scenarios import BALANCING, SCENARIO_STARTS
from rip_env.training.request import Request
from rip_env.training.scaling import scaled_inputs
from rip_env.training.setup import blank_controller, new_run

_GAIN = 0.8  # times the LQR's
_TIME_TO_SWING_UP = 3.0  # s
_LOST_SCENARIO = 1e6  # in the loss: no return makes up for one


class PendulumProblem(PolicyProblem):
    def __init__(
        self,
        env: RotaryPendulumEnv | RotaryPendulumVectorEnv,
        arena: Arena,
        episodes: int,
        target: float | None,
        seed: int,
    ) -> None:
        super().__init__(arena, episodes, target, seed)
        self._settings, self._observation = env.settings, str(env.observer.name)
        self._history = env.observer.history
        # A user's own reward may ask for something else than upright.
        long_enough = arena.max_steps * env.settings.period >= _TIME_TO_SWING_UP
        self._swings_up = long_enough and not (
            callable(env.reward) or env.settings.scenario in (*BALANCING, "near-upright")
        )

    def prepare(self, method: NEATDBM) -> Network | None:
        """Random actions say nothing of what balancing needs, and a return alone does not lead to a swing-up."""
        signals = SIGNALS[self._observation]
        inputs = scaled_inputs(self._settings.rig, signals, _GAIN, 1.0)
        scales = np.array([item.scale for item in inputs])
        offsets = [signal == "cos_pendulum" and not self._swings_up for signal in signals]
        frame = np.array([offsets, scales * SCALED_RANGES if self._observation == "scaled" else scales])
        self.scaling = np.tile(np.column_stack([frame, [0, 1]]), self._history) if self._history else frame
        if not self._swings_up:
            return None
        first = self.arena.n_inputs - len(signals) - bool(self._history)  # of the newest observation
        return self._founder(inputs, method).reading(range(first, first + len(signals)), self.arena.n_inputs)

    def _founder(self, inputs: tuple[Input, ...], method: NEATDBM) -> Network:
        """What the `ideal` preset finds on the same observations, in the compiled loop."""
        blind = method.config.recurrent and "arm_rate" not in SIGNALS[self._observation]
        neat = {
            "max_connections": min(method.max_links, 48),
            "start_with_changes": blind,
            "recurrent": method.config.recurrent,
        }
        config = {"inputs": [item.signal for item in inputs], "mirror": False, "rate_filter": 0, "neat": neat}
        config |= {"founders": 4, "species_generations": 600, "episode_periods": 3}
        request = Request.default().changed(self._settings.rig, "ideal", self.seed, None, config)
        blank = dataclasses.replace(blank_controller(request), inputs=inputs, output_scale=1.0)
        with Threads() as threads:
            return new_run(request, blank, threads).run()[-1].candidate

    def validate(self, candidate: Network) -> Score:
        score = super().validate(candidate)
        if not self._swings_up:
            return score
        ideal = Conditions.of(self._settings.rig)
        law = self.controller(self.policy(candidate)).law
        with Threads(1) as threads:
            solved = rollout(
                InterpretedLaw(law.wiring, law.scales, law.networks), ideal, SCENARIO_STARTS, threads
            ).solved
        return score._replace(loss=score.loss + _LOST_SCENARIO * np.sum(~solved).item())

    def controller(self, policy: Policy) -> Controller:
        layers = Layers.observing(self._observation, self._history)
        layers.linear(np.diag(policy.scale), -np.multiply(policy.offset, policy.scale))
        return Controller(self._settings.rig, layers.inputs, False, layers.feeding(policy.network))


def problem_for(arena: Arena, episodes: int, target: float | None, seed: int) -> PolicyProblem:
    if (env := own_pendulum(arena.envs[0])) and env.observer.name:
        return PendulumProblem(env, arena, episodes, target, seed)
    return PolicyProblem(arena, episodes, target, seed)
