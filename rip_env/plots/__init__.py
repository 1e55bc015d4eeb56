"""Pictures. Each `plot_` function takes `ax=` and returns its figure."""

from rip_env.drawing.animation import animate
from rip_env.drawing.learning import plot_learning
from rip_env.drawing.overlay import plot_overlay
from rip_env.drawing.phase import plot_phase
from rip_env.drawing.step import plot_step
from rip_env.drawing.time_series import plot_trajectories
from rip_env.plots.network import plot_network
from rip_env.plots.recovery import plot_recovery
from rip_env.plots.tolerance import plot_tolerance

__all__ = [
    "animate",
    "plot_learning",
    "plot_network",
    "plot_overlay",
    "plot_phase",
    "plot_recovery",
    "plot_step",
    "plot_tolerance",
    "plot_trajectories",
]
