"""The rotary inverted (Furuta) pendulum: a Gymnasium environment, and controllers evolved for it."""

from typing import Any

import lazy_loader
import wrapt

# The names in __init__.pyi are imported on first use, so that `rip-env --help` need not load Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


@wrapt.when_imported("gymnasium")  # at once if it is loaded; importing it here would slow `--help`
def _register(gymnasium: Any) -> None:
    gymnasium.register(
        "RotaryPendulum-v0",
        entry_point="rip_env.env:RotaryPendulumEnv",
        vector_entry_point="rip_env.vector:RotaryPendulumVectorEnv",
        max_episode_steps=1000,
    )
