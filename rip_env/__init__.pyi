# ruff: noqa: TID252 - lazy_loader reads only relative imports
from . import plots
from .controllers.agent import Agent
from .controllers.classical import LQR, EnergySwingUp
from .controllers.neural import Controller
from .evaluation.comparison import Comparison, compare
from .evaluation.report import Report, evaluate
from .evaluation.trajectory import Trajectory, simulate
from .export.header import export_c
from .identification.procedure import identify
from .identification.result import Identification
from .physics.plant import linearize
from .physics.rig import InputError, Rig, load_rig
from .policy.evolve import PolicyResult, evolve_policy
from .policy.network import Policy
from .simulation.realism import Realism
from .training.evolve import EvolutionResult, evolve_controller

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
