"""The rotary inverted (Furuta) pendulum: a Gymnasium environment, and controllers evolved for it."""

from typing import Any

import lazy_loader
import wrapt

# The names in __init__.pyi are imported on first use, so that `rip-env --help` need not load Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_NEAR_UPRIGHT = {"scenario": "near-upright", "fall_angle": 0.5}
_ANY_RIG = {
    "rig": "any",
    "realism": "hardware",
    "period": 0.01,
    "scenario": "near-hanging",
    "observation": "trig-angles",
}
# Each id's settings and reward threshold. docs/gymnasium.md says what reaches those.
_IDS: dict[str, tuple[dict[str, Any], float | None]] = {
    "RotaryPendulum-v0": ({}, None),
    "RotaryPendulumBalance-v0": (_NEAR_UPRIGHT, 975.0),
    "RotaryPendulumTracking-v0": (_NEAR_UPRIGHT | {"target": "moving", "reward": "tracking"}, 700.0),
    "RotaryPendulumAnyRig-v0": (_ANY_RIG, 800.0),
}


@wrapt.when_imported("gymnasium")  # at once if it is loaded; importing it here would slow `--help`
def _register(gymnasium: Any) -> None:
    for name, (settings, threshold) in _IDS.items():
        gymnasium.register(
            name,
            entry_point="rip_env.env:RotaryPendulumEnv",
            vector_entry_point="rip_env.vector:RotaryPendulumVectorEnv",
            max_episode_steps=1000,
            reward_threshold=threshold,
            kwargs=settings,
        )
