"""A PPO policy that knows that the pendulum behaves the same to the left and to the right.

Its action is ½ (f(x) − f(−x)). It learns both sides at once, and cannot balance with the arm parked off centre.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import Space
from numpy.typing import NDArray
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, MlpExtractor

from rip_env.controllers.wiring import COMMANDS, EVEN, SIGNALS, ZONES
from rip_env.simulation import observations

_FROM_ANGLES = 10.0  # the factor on a change, where there are no rates


def mixing(names: Sequence[str], history: int, gain: float) -> NDArray[np.float64]:
    """The newest inputs; then each earlier step's action, and how far its other inputs are from the next step's.

    Steps are much alike, so a network learns sooner from their differences. α is left out of those, as it wraps.
    """
    steps = np.eye(history * len(names)).reshape(history, len(names), -1)
    changes = gain * np.diff(steps, axis=0)[:, 1:-1].reshape(-1, steps.shape[2])
    return np.vstack([steps[-1], steps[:-1, -1], changes])


class Signals(BaseFeaturesExtractor):
    """A controller's inputs, from an observation. The first is α, which tells the two sides of hanging apart.

    With a `history`, the last input is the action before the observation, and the features are `mixing` times the
    inputs of every step, oldest first.
    """

    def __init__(
        self, space: Space[Any], observation: str, inputs: Sequence[tuple[str, float]], history: int | None = None
    ) -> None:
        names = [name for name, _ in inputs]
        self.mixing = mixing(
            names, history or 1, 1.0 if "arm_rate" in observations.SIGNALS[observation] else _FROM_ANGLES
        )
        super().__init__(space, len(self.mixing))
        self.observation, self.inputs, self.history = observation, inputs, history
        self._scales, self._mixing = torch.tensor([scale for _, scale in inputs]), torch.tensor(self.mixing.T).float()
        self._ranges = torch.tensor(observations.SCALED_RANGES, dtype=torch.float32)

    def forward(self, seen: torch.Tensor) -> torch.Tensor:
        if not self.history:
            return self._of_one_step(seen, None)
        steps = seen.reshape(len(seen) * self.history, -1)
        return self._of_one_step(steps[:, :-1], steps[:, -1]).reshape(len(seen), -1) @ self._mixing.to(seen.device)

    def _of_one_step(self, seen: torch.Tensor, action: torch.Tensor | None) -> torch.Tensor:
        seen = seen * self._ranges.to(seen.device) if self.observation == "scaled" else seen
        plain: dict[str, Any] = dict(zip(observations.SIGNALS[self.observation], seen.T, strict=True))
        plain[COMMANDS[0]] = action
        if "pendulum" in plain:
            plain |= {"sin_pendulum": plain["pendulum"].sin(), "cos_pendulum": plain["pendulum"].cos()}
        else:
            angle = torch.atan2(plain["sin_pendulum"], plain["cos_pendulum"])
            plain["pendulum"] = torch.where(angle < math.pi, angle, -angle)
        cos = plain["cos_pendulum"]
        zones = dict(zip(ZONES, (cos.relu(), 1 - cos.abs(), (-cos).relu()), strict=True))
        parts = (SIGNALS[name] for name, _ in self.inputs)
        signals = torch.stack([plain[name] * zones[zone] if zone else plain[name] for name, zone in parts], 1)
        return signals * self._scales.to(seen.device)


class _Mirrored(MlpExtractor):
    signs: torch.Tensor  # of each input in the mirror
    output_scale: float

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        ours, mirrored = self.policy_net(torch.cat([features, features * self.signs.to(features.device)])).chunk(2)
        return (0.5 * self.output_scale) * (ours - mirrored)

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        """A state is worth as much as its mirror image, so the critic need learn only the side where α ≥ 0."""
        return self.value_net(torch.where(features[:, :1] < 0, features * self.signs.to(features.device), features))


class MirroredPolicy(ActorCriticPolicy):
    def __init__(self, *args: Any, output_scale: float = 1.0, **kwargs: Any) -> None:
        self.output_scale = output_scale
        super().__init__(*args, **kwargs)
        self.action_net.bias.requires_grad_(False)  # it stays 0

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = _Mirrored(self.features_dim, self.net_arch, self.activation_fn, self.device)
        signals: Any = self.features_extractor
        signs = [1.0 if SIGNALS[name][0] in EVEN else -1.0 for name, _ in signals.inputs] * (signals.history or 1)
        self.mlp_extractor.signs = torch.tensor(np.sign(np.abs(signals.mixing) @ signs)).float()
        self.mlp_extractor.output_scale = self.output_scale

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"output_scale": self.output_scale}
