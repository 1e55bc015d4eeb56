"""The rotary inverted (Furuta) pendulum: a Gymnasium environment, and controllers evolved for it."""

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from neuro.errors import InputError
    from rip_env.controllers.neural import Controller
    from rip_env.plant import linearize
    from rip_env.report import Report, evaluate
    from rip_env.rig import Rig, load_rig
    from rip_env.training.evolve import EvolutionResult, evolve_controller
    from rip_env.trajectory import Trajectory, simulate

__all__ = [
    "Controller",
    "EvolutionResult",
    "InputError",
    "Report",
    "Rig",
    "Trajectory",
    "evaluate",
    "evolve_controller",
    "linearize",
    "load_rig",
    "simulate",
]

# Names are imported on first use, so that `rip-env --help` need not load Numba.
_MODULES = {
    "neuro.errors": ["InputError"],
    "rip_env.controllers.neural": ["Controller"],
    "rip_env.plant": ["linearize"],
    "rip_env.report": ["Report", "evaluate"],
    "rip_env.rig": ["Rig", "load_rig"],
    "rip_env.training.evolve": ["EvolutionResult", "evolve_controller"],
    "rip_env.trajectory": ["Trajectory", "simulate"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'rip_env' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)


gymnasium.register("RotaryPendulum-v0", entry_point="rip_env.env:RotaryPendulumEnv", max_episode_steps=1000)
