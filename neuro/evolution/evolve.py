"""`evolve`: NEAT-DBM on a cost that is written in Python."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.evolution.general import PHASES, Call, general_config, general_method
from neuro.io.callables import call_for_numbers
from neuro.io.config import CHECKED, Count, Natural, parse
from neuro.io.files import PathLike
from neuro.neat.config import NEATConfig
from neuro.network import Network, Networks
from neuro.network.phenotype import Phenotype
from neuro.search.problem import Champion, Problem, Score, Stage, Step
from neuro.search.run import Callback, Run

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Cost = Callable[[Phenotype], Any]
_DRAWS = 4, 16, 64, 256  # of a noisy cost: the third decides a champion, and the fourth whether it is solved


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
        from neuro.evolution.picture import plot_history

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
    start: Phenotype | Network | None = None,
    n_jobs: int = 1,
    reevaluate: int | None = None,
    patience: int | None = 100,
    progress: bool = True,
    callback: Callback | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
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
        A dict replaces some of the defaults. ``{"recurrent": True}`` allows memory, and ``"max_connections"`` is the
        most that the result may have.
    start : Phenotype, optional
        A network to go on from, in place of minimal ones. The result is no worse, and may have memory if it has.
    n_jobs : int, default=1
        Worker processes, or -1 for one on each core. They pay once a cost takes over about a millisecond.
    reevaluate : int, optional
        For a noisy cost: evaluate the survivors again every so many generations, so that luck does not keep its place.
        The result's cost is then the mean of 64 fresh draws, or of 256 if it is solved.
    patience : int or None, default=100
        Start again from minimal networks after so many generations with no progress. The best network is kept.
    progress : bool, default=True
        Whether to show a bar, on a terminal or in a notebook.
    callback : callable, optional
        It gets each generation's row of the history as a dict, and ends the run by returning True.
    checkpoint : str or path, optional
        A file to which the run is saved every 2 s, and when it ends for any reason.
    resume : bool, default=False
        Continue the run in `checkpoint`. It ends as an unbroken run would, and is
        scored again if the cost has changed.
    overwrite : bool, default=False
        Replace the file in `checkpoint`.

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
    call = Call(checkpoint, resume, overwrite)
    founder = None if start is None else _checked_start(start, arguments)
    recurrent = call.saved.get("config", {}).get("recurrent") or (founder and founder.remembers)
    settings = general_config(config, bool(recurrent))
    method = general_method(arguments.n_inputs, arguments.n_outputs, settings, founder)
    entropy: Any = np.random.SeedSequence(arguments.seed).entropy
    run = Run(_CostProblem(cost, arguments), method, entropy, patience=arguments.patience)
    call.begin(run, {key: getattr(arguments, key) for key in given}, settings)

    def result(champion: Champion) -> Result:
        import pandas as pd

        network, loss = Phenotype(Networks.of([champion.candidate])), champion.score.loss
        return Result(network, loss, loss <= run.problem.target, pd.DataFrame(run.history))

    note = "best cost {best_cost:.4g}".format_map if progress else None
    return call.finish(run, arguments.generations, note, callback, result)


def _checked_start(start: Phenotype | Network, arguments: _Arguments) -> Network:
    network = start.structure if isinstance(start, Phenotype) else start
    shape = arguments.n_inputs, arguments.n_outputs
    if not isinstance(network, Network) or (network.n_inputs, len(network.outputs)) != shape:
        raise InputError(f"start is {start!r:.80}; give a network of {shape[0]} inputs and {shape[1]} outputs")
    return network


def _costs(cost: Cost, networks: Networks, indices: range) -> list[float]:
    return [call_for_numbers("cost", cost, [Phenotype(networks, index)], ()).item() for index in indices]


class _CostProblem(Problem[Networks, Network]):
    phases = PHASES

    def __init__(self, cost: Cost, arguments: _Arguments) -> None:
        self._cost, self._n_jobs = cost, arguments.n_jobs
        self._champion: Champion | None = None
        self.redraw_every, self.repeatable = arguments.reevaluate, not arguments.reevaluate
        if arguments.target is not None:
            self.target = arguments.target

    def costs(self, candidates: Networks, cases: None, stage: Stage) -> NDArray[np.float64]:
        everyone = range(candidates.size)
        if self._n_jobs == 1:
            return np.array(_costs(self._cost, candidates, everyone))
        from joblib import Parallel, delayed, effective_n_jobs

        from neuro.io.workers import local_workers

        size = math.ceil(candidates.size / (2 * effective_n_jobs(self._n_jobs)))
        jobs = (delayed(_costs)(self._cost, candidates, everyone[first : first + size]) for first in everyone[::size])
        with local_workers():
            return np.concatenate(Parallel(self._n_jobs, max_nbytes=None)(jobs))

    def validate(self, candidate: Network) -> Score:
        if self.repeatable:
            return Score(_costs(self._cost, Networks.of([candidate]), range(1))[0])
        # A lucky mean is replaced by that of more draws, all of them fresh.
        champion = self._champion
        best = champion.score.loss if champion and candidate != champion.candidate else math.inf
        for count, bar in zip(_DRAWS, (best, best, self.target, -math.inf), strict=True):
            draws = self.costs(Networks.of([candidate] * count), None, Stage(None, 0))
            if not (np.isfinite(draws).all() and draws.mean() <= bar and np.ptp(draws)):
                break
        return Score(float(draws.mean()))

    def record(self, step: Step, champion: Champion, counts: Mapping[str, int]) -> dict[str, Any]:
        self._champion = champion
        return {
            "evaluations": counts["evaluations"],
            "best_cost": champion.score.loss,
            "median_cost": float(step.costs[len(step.costs) // 2]),
            "species": step.species,
            "connections": len(champion.candidate.links),
        }
