"""`evolve`: NEAT-DBM on a cost that is written in Python."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.loop import Loop
from neuro.neat.config import NEATConfig
from neuro.neat.genome import Genomes
from neuro.neat.optimizer import NEAT
from neuro.neat.packing import pack
from neuro.neat.phenotype import Phenotype
from neuro.neat.run import Callback, Run, general_config
from neuro.network import Network, Networks
from neuro.protocol import Evaluation
from neuro.support.callables import call_for_numbers
from neuro.support.config import CHECKED, Count, Natural, parse, to_dict
from neuro.support.files import PathLike

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Cost = Callable[[Phenotype], Any]
MAX_MINIMAL = 10_000  # connections in the minimal network


@dataclasses.dataclass(frozen=True)
class Result:
    """What `evolve` gives.

    Parameters
    ----------
    network : Phenotype
        The best that was found.
    cost : float
        Its cost.
    solved : bool
        Whether that reaches the target.
    history : pandas.DataFrame
        A row for each generation.
    """

    network: Phenotype
    cost: float
    solved: bool
    history: "pd.DataFrame" = dataclasses.field(repr=False)

    def plot(self, ax: Any = None) -> "Figure":
        """Draw the best and the median cost, and the best network's size, against the generation.

        Parameters
        ----------
        ax : two Axes, or one for the costs alone, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from neuro.neat.history import plot_history

        return plot_history(self.history, ax)


@dataclass(frozen=True, config=CHECKED)
class _Arguments:
    n_inputs: Count
    n_outputs: Count
    seed: Natural | None
    reevaluate: Count | None
    patience: Count | None
    generations: Count
    n_jobs: Annotated[int, Field(ge=-1, le=1024)]
    target: Annotated[float, Field(allow_inf_nan=True)] | None

    def __post_init__(self) -> None:
        if (self.n_inputs + 1) * self.n_outputs > MAX_MINIMAL:
            raise ValueError(f"the minimal network has over {MAX_MINIMAL:,} connections; use fewer inputs or outputs")
        if not self.n_jobs:
            raise ValueError("'n_jobs' is 0; give the number of workers, or -1 for one on each core")


def evolve(
    cost: Cost,
    n_inputs: int,
    n_outputs: int,
    *,
    generations: int = 300,
    target: float | None = None,
    seed: int | None = 0,
    config: NEATConfig | Mapping[str, Any] | None = None,
    n_jobs: int = 1,
    reevaluate: int | None = None,
    patience: int | None = 100,
    progress: bool = True,
    callback: Callback | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
) -> Result:
    """Evolve a network that minimises a cost, with NEAT-DBM.

    Parameters
    ----------
    cost : callable
        It takes a freshly reset `Phenotype`, and returns a number, of which lower is better. NaN counts as the worst.
    n_inputs, n_outputs : int
        The network's numbers of inputs, not counting the bias, and of outputs.
    generations : int, default=300
        The most to run.
    target : float, optional
        The run ends once a cost is this or less.
    seed : int, default=0
        The same seed gives the same network, whatever `n_jobs` is. None gives a different one each time.
    config : dict or NEATConfig, optional
        A dict replaces some of the defaults, which allow memory. ``{"recurrent": False}`` forbids it.
    n_jobs : int, default=1
        Worker processes, or -1 for one on each core. They pay once a cost takes over about a millisecond.
    reevaluate : int, optional
        For a noisy cost: evaluate the survivors again every so many generations, so that luck does not keep its place.
    patience : int or None, default=100
        Start again from minimal networks after so many generations with no progress. The best network is kept.
    progress : bool, default=True
        Whether to show a bar, on a terminal or in a notebook.
    callback : callable, optional
        It gets each generation's row of the history as a dict, and ends the run by returning True.
    checkpoint : str or path, optional
        A file to which the run is saved every 2 s, and when it ends for any reason.
    resume : bool, default=False
        Continue the run in `checkpoint`. It ends as an unbroken run would.

    Returns
    -------
    Result
        The best network, its cost and the run's history.

    Raises
    ------
    InputError
        If the cost raises or does not return one number. The error's ``result`` is the run so far.

    Examples
    --------
    >>> from neuro.neat import evolve
    >>> inputs, wanted = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> result = evolve(lambda network: ((network(inputs)[:, 0] - wanted) ** 2).sum(), 2, 1, target=0.1)
    >>> (result.network(inputs)[:, 0] > 0.5).tolist()
    [False, True, True, False]
    """
    if not callable(cost):
        raise InputError(f"the cost is {cost!r:.60}; give a function that takes a network and returns a number")
    given = {"n_inputs": n_inputs, "n_outputs": n_outputs, "seed": seed, "reevaluate": reevaluate, "patience": patience}
    arguments = parse(_Arguments, given | {"generations": generations, "n_jobs": n_jobs, "target": target}, "evolve")
    run = _Evolution(cost, arguments, general_config(config), {key: getattr(arguments, key) for key in given})
    return run.run(arguments.generations, progress, callback, checkpoint, resume)


def _costs(cost: Cost, networks: Networks, indices: range) -> list[float]:
    return [call_for_numbers("cost", cost, [Phenotype(networks, index)], ()).item() for index in indices]


class _Evolution(Run):
    def __init__(self, cost: Cost, arguments: _Arguments, config: NEATConfig, request: dict[str, Any]) -> None:
        super().__init__(request | {"config": to_dict(config) | {"population": None}})  # it may grow on resuming
        self._cost, self._arguments = cost, arguments
        self._neat = NEAT(arguments.n_inputs, arguments.n_outputs, config, arguments.seed)
        self.loop = Loop(self._neat, self._evaluate)
        self._leader: tuple[float, Phenotype] | None = None
        self._earlier: tuple[float, Phenotype] | None = None  # the best from before the last restart
        self._costs: list[float] = []  # the leader's since then

    def _evaluate(self, genomes: Genomes) -> Evaluation:
        networks, everyone = pack(genomes), range(len(genomes))
        if self._arguments.n_jobs == 1:
            return Evaluation(np.array(_costs(self._cost, networks, everyone)))
        from joblib import Parallel, delayed, effective_n_jobs

        size = math.ceil(len(genomes) / (2 * effective_n_jobs(self._arguments.n_jobs)))
        jobs = (delayed(_costs)(self._cost, networks, everyone[first : first + size]) for first in everyone[::size])
        return Evaluation(np.concatenate(Parallel(self._arguments.n_jobs, max_nbytes=None)(jobs)))

    def step(self) -> dict[str, Any]:
        neat, every = self._neat, self._arguments.reevaluate
        if self._stuck():
            self._earlier, self._costs = self._best, []
            neat.restart()
        elif every and self.loop.generation % every == 0:
            neat.forget()
        self.loop.run(self.loop.generation + 1)
        self._leader = float(neat.costs[0]), Phenotype(pack(neat.population[:1]))
        self._costs.append(self._leader[0])
        cost, network = self._best
        row = {"evaluations": self.loop.evaluations, "best_cost": cost}
        row |= {"median_cost": float(neat.costs[len(neat.costs) // 2]), "species": neat.n_species}
        return row | {"connections": len(network.structure.links)}

    def _stuck(self) -> bool:
        """Whether the last `patience` generations gained under 1% of the cost, the gain so far and the way to go."""
        costs, patience = self._costs, self._arguments.patience
        if not patience or len(costs) <= patience:
            return False
        before, now, target = min(costs[:-patience]), min(costs[-patience:]), self._arguments.target
        scale = costs[0] - now if target is None else min(now - target, costs[0] - now)
        return not before - now > 0.01 * min(scale, abs(now))

    @property
    def _best(self) -> tuple[float, Phenotype]:
        return min(filter(None, (self._leader, self._earlier)), key=lambda pair: pair[0])

    @property
    def solved(self) -> bool:
        return self._arguments.target is not None and self._best[0] <= self._arguments.target

    def note(self) -> str:
        return f"best cost {self._best[0]:.4g}"

    def result(self, broken: bool = False) -> Result:
        import pandas as pd

        cost, network = self._best
        network.reset()
        return Result(network, cost, self.solved, pd.DataFrame(self.history))

    def state(self) -> dict[str, Any]:
        pairs = [pair and [pair[0], to_dict(pair[1].structure)] for pair in (self._leader, self._earlier)]
        return super().state() | {"best": pairs, "costs": list(self._costs)}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore(state)
        self._costs = [float(cost) for cost in state["costs"]]
        self._leader, self._earlier = (
            pair and (float(pair[0]), Phenotype(Networks.of([parse(Network, pair[1], "a network")])))
            for pair in state["best"]
        )
