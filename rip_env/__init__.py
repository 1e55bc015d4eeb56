"""The rotary inverted (Furuta) pendulum: a Gymnasium environment, and controllers evolved for it."""

import importlib
from typing import TYPE_CHECKING, Any

import wrapt

if TYPE_CHECKING:
    from neuro.errors import InputError
    from rip_env import plots
    from rip_env.controllers.agent import Agent
    from rip_env.controllers.classical import LQR, EnergySwingUp
    from rip_env.controllers.neural import Controller
    from rip_env.evaluation.comparison import Comparison, compare
    from rip_env.evaluation.report import Report, evaluate
    from rip_env.evaluation.trajectory import Trajectory, simulate
    from rip_env.export.header import export_c
    from rip_env.identification.procedure import identify
    from rip_env.identification.result import Identification
    from rip_env.physics.plant import linearize
    from rip_env.physics.rig import Rig, load_rig
    from rip_env.policy.evolve import PolicyResult, evolve_policy
    from rip_env.policy.network import Policy
    from rip_env.simulation.realism import Realism
    from rip_env.training.evolve import EvolutionResult, evolve_controller

__all__ = [
    "LQR",
    "Agent",
    "Comparison",
    "Controller",
    "EnergySwingUp",
    "EvolutionResult",
    "Identification",
    "InputError",
    "Policy",
    "PolicyResult",
    "Realism",
    "Report",
    "Rig",
    "Trajectory",
    "compare",
    "evaluate",
    "evolve_controller",
    "evolve_policy",
    "export_c",
    "identify",
    "linearize",
    "load_rig",
    "plots",
    "simulate",
]

# Names are imported on first use, so that `rip-env --help` need not load Numba.
_MODULES = {
    "neuro.errors": ["InputError"],
    "rip_env.controllers.neural": ["Controller"],
    "rip_env.evaluation.comparison": ["Comparison", "compare"],
    "rip_env.controllers.agent": ["Agent"],
    "rip_env.controllers.classical": ["LQR", "EnergySwingUp"],
    "rip_env.policy.evolve": ["PolicyResult", "evolve_policy"],
    "rip_env.policy.network": ["Policy"],
    "rip_env.export.header": ["export_c"],
    "rip_env.simulation.realism": ["Realism"],
    "rip_env.identification.procedure": ["identify"],
    "rip_env.identification.result": ["Identification"],
    "rip_env.physics.plant": ["linearize"],
    "rip_env.evaluation.report": ["Report", "evaluate"],
    "rip_env.physics.rig": ["Rig", "load_rig"],
    "rip_env.training.evolve": ["EvolutionResult", "evolve_controller"],
    "rip_env.evaluation.trajectory": ["Trajectory", "simulate"],
}


def __getattr__(name: str) -> Any:
    if name == "plots":
        return importlib.import_module("rip_env.plots")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'rip_env' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)


@wrapt.when_imported("gymnasium")  # at once if it is loaded; importing it here would slow `--help`
def _register(gymnasium: Any) -> None:
    gymnasium.register(
        "RotaryPendulum-v0",
        entry_point="rip_env.env:RotaryPendulumEnv",
        vector_entry_point="rip_env.vector:RotaryPendulumVectorEnv",
        max_episode_steps=1000,
    )
