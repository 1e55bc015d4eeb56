# ruff: noqa: TID252 - lazy_loader reads only relative imports
from .adaptation import plot_adaptation as plot_adaptation
from .animation import animate as animate
from .learning import plot_learning as plot_learning
from .network import plot_network as plot_network
from .phase import plot_phase as plot_phase
from .recovery import plot_recovery as plot_recovery
from .step import plot_step as plot_step
from .time_series import plot_overlay as plot_overlay
from .time_series import plot_trajectories as plot_trajectories
from .tolerance import plot_tolerance as plot_tolerance
