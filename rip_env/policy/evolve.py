"""`evolve_policy`: NEAT-DBM on a Gymnasium environment, with the whole population playing at once."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd
from gymnasium.vector import VectorEnv
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.evolution.general import Call, general_config, general_method
from neuro.io.config import CHECKED, Count, Natural, parse, to_dict
from neuro.io.files import PathLike
from neuro.search.problem import Champion
from neuro.search.run import Callback, Run
from rip_env.controllers.neural import Controller
from rip_env.policy.arena import Env, open_arena
from rip_env.policy.network import Policy
from rip_env.policy.pendulum import PendulumProblem, problem_for
from rip_env.policy.players import Players
from rip_env.policy.problem import VALIDATION_EPISODES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, config=CHECKED)
class _Arguments:
    seed: Natural
    generations: Count
    episodes: Annotated[Count, Field(le=10_000)]
    n_jobs: Annotated[int, Field(ge=-1, le=1024)]


@dataclasses.dataclass(frozen=True)
class PolicyResult:
    """What `evolve_policy` gives.

    Parameters
    ----------
    policy : Policy
        The best that was found.
    mean_return : float
        Its mean on the validation episodes. They chose it, so use other seeds for a fair figure.
    solved : bool
        Whether that mean reaches the target.
    history : pandas.DataFrame
        A row for each generation.
    controller : Controller or None
        On ``RotaryPendulum-v0``, the policy as a controller, which can be evaluated, compared and exported.
    """

    policy: Policy
    mean_return: float
    solved: bool
    history: pd.DataFrame = dataclasses.field(repr=False)
    controller: Controller | None = dataclasses.field(default=None, repr=False)

    def plot(self, ax: Any = None) -> "Figure":
        """Draw the returns, and the champion's size, against the generation.

        Parameters
        ----------
        ax : two Axes, or one for the returns alone, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from neuro.evolution.picture import plot_history

        return plot_history(self.history, ax)


def evolve_policy(
    env: str | Env | VectorEnv[Any, Any, Any],
    seed: int = 0,
    *,
    generations: int = 100,
    episodes: int = 3,
    target: float | None = None,
    config: Mapping[str, Any] | None = None,
    n_jobs: int = 1,
    progress: bool = True,
    callback: Callback | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> PolicyResult:
    """Evolve a policy for any Gymnasium environment with NEAT-DBM.

    Parameters
    ----------
    env : str, gymnasium.Env or gymnasium.vector.VectorEnv
        An environment or its id, with Box observations and Box or Discrete actions. The population plays on all of a
        vector environment at once, and an id gets one if it has a native one.
    seed : int, default 0
        The same seed gives the same policy.
    generations : int, default 100
        The most to run.
    episodes : int, default 3
        The number that each network plays in a generation.
    target : float, optional
        The run ends once the best network's mean return over 100 other episodes reaches it. By default it is the
        environment's reward threshold.
    config : dict, optional
        Settings that replace the defaults of `neuro.neat.evolve`. Here memory is allowed unless it is forbidden.
    n_jobs : int, default 1
        Worker processes for a single environment that is slow to step, or -1 for one on each core. It changes the
        speed, never the result. A vector environment is stepped in this process.
    progress : bool, default True
        Whether to show a bar, on a terminal or in a notebook.
    callback : callable, optional
        It gets each generation's row of the history as a dict, and ends the run by returning True.
    checkpoint : str or path, optional
        A file to which the run is saved every 2 s, and when it ends for any reason.
    resume : bool, default False
        Continue the run in `checkpoint`. It is scored again, in case the environment has changed.
    overwrite : bool, default False
        Replace the file in `checkpoint`.

    Returns
    -------
    PolicyResult
        The policy and the run's history.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.evolve_policy("CartPole-v1", episodes=1, target=20).solved
    True
    """
    numbers = {"seed": seed, "generations": generations, "episodes": episodes, "n_jobs": n_jobs}
    given = parse(_Arguments, numbers, "evolve_policy")
    settings, call = general_config(config, recurrent=True), Call(checkpoint, resume, overwrite)
    with open_arena(env, max(settings.population * given.episodes, VALIDATION_EPISODES)) as arena:
        problem = problem_for(arena, given.episodes, arena.threshold if target is None else target, given.seed)
        problem.players = Players(arena, given.n_jobs)
        method = general_method(arena.n_inputs, problem.actions.n, settings)
        if not resume:
            method = method._replace(start=problem.prepare(method))
        problem.scaling = call.saved.get("scaling", problem.scaling)
        run = Run(problem, method, given.seed)
        spaces = [arena.name, arena.n_inputs, to_dict(problem.actions)]
        request = {"environment": spaces, "seed": given.seed, "number of episodes": given.episodes}
        call.begin(run, request, settings, scaling=problem.scaling)
        problem.steps = run.history[-1]["steps"] if run.history else 0

        def result(champion: Champion) -> PolicyResult:
            policy, mean = problem.policy(champion.candidate), champion.score.facts["return"]
            controller = problem.controller(policy) if isinstance(problem, PendulumProblem) else None
            return PolicyResult(policy, mean, -mean <= problem.target, pd.DataFrame(run.history), controller)

        note = "return {champion_return:.4g}".format_map if progress else None
        return call.finish(run, given.generations, note, callback, result)
