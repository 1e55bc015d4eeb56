"""A PPO policy that knows that the pendulum behaves the same to the left and to the right.

Its action is ½ (f(x) − f(−x)). It learns both sides at once, and cannot balance with the arm parked off centre.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from gymnasium import Space
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, MlpExtractor

from rip_env.controllers.wiring import EVEN, SIGNALS, ZONES
from rip_env.simulation import observations


class Signals(BaseFeaturesExtractor):
    """A controller's inputs, from an observation. The first is α, which tells the two sides of hanging apart."""

    def __init__(self, space: Space[Any], observation: str, inputs: Sequence[tuple[str, float]]) -> None:
        super().__init__(space, len(inputs))
        self.observation, self.inputs = observation, inputs
        self._scales = torch.tensor([scale for _, scale in inputs])
        self._ranges = torch.tensor(observations.SCALED_RANGES, dtype=torch.float32)

    def forward(self, seen: torch.Tensor) -> torch.Tensor:
        seen = seen * self._ranges.to(seen.device) if self.observation == "scaled" else seen
        plain = dict(zip(observations.SIGNALS[self.observation], seen.T, strict=True))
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
        signs = [1.0 if SIGNALS[name][0] in EVEN else -1.0 for name, _ in self.features_extractor_kwargs["inputs"]]
        self.mlp_extractor.signs, self.mlp_extractor.output_scale = torch.tensor(signs), self.output_scale

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"output_scale": self.output_scale}
