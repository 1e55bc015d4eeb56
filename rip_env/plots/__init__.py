"""Pictures. Each `plot_` function takes `ax=` and returns its figure."""

from rip_env.plots.animation import animate
from rip_env.plots.overlay import plot_overlay
from rip_env.plots.phase import plot_phase
from rip_env.plots.recovery import plot_recovery
from rip_env.plots.run import plot_learning, plot_network
from rip_env.plots.time_series import plot_trajectories

__all__ = [
    "animate",
    "plot_learning",
    "plot_network",
    "plot_overlay",
    "plot_phase",
    "plot_recovery",
    "plot_trajectories",
]
