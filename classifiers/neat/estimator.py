"""The NEAT-DBM classifier: its two presets, its objective and its estimator."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from classifiers.common.base import OneNetwork
from classifiers.common.calibration import Calibration
from classifiers.common.history import History
from classifiers.common.rows import Rows, stratified_sample
from classifiers.common.screening import telling_columns
from classifiers.common.tiles import Tiles
from classifiers.neat.evaluation import DIFFERENTIABLE, FORWARD_WIDTH, descend, logits, loss_and_gradient
from classifiers.neat.finishing import finish
from classifiers.neat.pruning import prune
from neuro import Evaluation, Loop, neat
from neuro.compiled.threads import Threads
from neuro.neat import NEAT, Genomes, MutationOdds, NEATConfig, pack
from neuro.network import Network, Networks
from neuro.network.equations import DIGITS

MAX_LINKS = 50_000
_READABLE, _LINKS_A_CLASS = 150, 8  # the most links by default, and for each class where that is more
_FULL_EFFORT = 1_000  # rows


@dataclass(frozen=True)
class NetworkSettings:
    neat: NEATConfig
    generations: int
    spare_links: int  # the limit on connections is raised to leave this many beyond the minimal network
    passes: int = 0  # of gradient descent, for each child
    decay: float = 0.0
    search_rows: int | None = None
    most_links: float = math.inf  # the user's limit, where nothing is pruned
    folds: int = 4  # of the cross-validation's four, those that are run

    def for_rows(self, n_rows: int) -> Self:
        """A large table can feed more nodes, so it has more generations. Each pass costs more, so they are smaller."""
        if not self.passes or n_rows <= _FULL_EFFORT:
            return self
        share = max(_FULL_EFFORT / n_rows, 0.2)
        return replace(
            self,
            neat=replace(self.neat, population=round(self.neat.population * share**0.5)),
            generations=round(self.generations / share**0.5),
            passes=round(self.passes * share**0.5),
            folds=round(self.folds * share),
        )

    def neat_for(self, n_inputs: int, n_outputs: int) -> NEATConfig:
        minimal = (n_inputs + 1) * n_outputs
        if minimal + self.spare_links > MAX_LINKS:
            raise ValueError(
                f"{n_inputs:,} columns and {n_outputs:,} outputs need {minimal:,} connections from the start, over "
                f"NEAT's limit of {MAX_LINKS - self.spare_links:,}; use BAIS or an ELM"
            )
        room = max(self.neat.max_connections or 60, minimal + self.spare_links)
        return replace(self.neat, max_connections=int(min(room, self.most_links)))


PRESETS = {
    "default": NetworkSettings(
        NEATConfig(
            population=8,
            recurrent=False,
            activations=DIFFERENTIABLE,
            odds=MutationOdds(0.08, 0.03, 0.10, 0.02, 0.60, 0.02, 0.15),
            largest_step=1.0,
            node_beside_link=1.0,
            node_fanout=1.0,
        ),
        generations=16,
        spare_links=1_000,
        passes=40,
        decay=0.1,
        search_rows=6_000,
    ),
    "paper": NetworkSettings(neat.PRESETS["paper"], generations=500, spare_links=10),
}


@dataclass(frozen=True)
class CrossEntropy:
    """The mean cross-entropy, with decay · |weights|² / (2 rows) added.

    With `passes`, a genome first descends that gradient, and keeps the weights that it reaches.
    """

    data: Tiles
    threads: Threads
    passes: int
    decay: float

    def __call__(self, genomes: Genomes) -> Evaluation:
        # Packing genomes whose weights are their own places tells where each packed link came from.
        numbered = genomes.links.copy()
        numbered["weight"] = np.arange(numbered.size).reshape(numbered.shape)
        networks = pack(replace(genomes, links=numbered))
        genes = np.unravel_index(networks.weight[: networks.n_links.sum()].astype(np.intp), numbered.shape)
        networks = networks._replace(weight=genomes.links["weight"][genes].astype(np.float32))

        def loss(index: int) -> float:
            if self.passes:
                return descend(networks, index, self.data, self.decay, self.passes)
            return loss_and_gradient(networks, index, self.data, self.decay, np.empty(0, np.float32))

        losses = np.array(self.threads.map(loss, range(len(genomes))))
        if self.passes:
            genomes.links["weight"][genes] = networks.weight
        return Evaluation(losses)


class NEATClassifier(OneNetwork):
    """One small network that can be read, grown from a linear one by NEAT-DBM and then pruned.

    Parameters
    ----------
    preset : {"default", "paper"}, default="default"
        Under "paper" the weights change by mutation alone. Under "default" columns that show nothing are left out,
        each child is also trained by conjugate gradients, and the best network is pruned.
    generations : int, default=None
        The length of the search. None is 500 under "paper". Under "default" it is 16, rising to 36 as the rows go
        from 1,000 to 5,000.
    max_connections : int, default=None
        The most connections that the network may have, those from the bias included. None chooses from the data:
        under "default" at most 150, or 8 for each class if that is more, unless so few would ruin the model.
    n_jobs : int, default=None
        The number of threads: None is one, and -1 is all cores. It changes the speed, never the model.
    random_state : int or RandomState instance, default=None
        Pass an int to get the same model from every fit.
    class_weight : dict or "balanced", default=None
        How much the rows of each label count. Under "balanced" every class counts alike.

    Attributes
    ----------
    network_ : Network
        The network, which takes the scaled inputs. Under "default", two classes have one output: the second's score.
    n_hidden_ : int
        Its number of hidden nodes.
    n_connections_ : int
        Its number of connections.
    history_ : DataFrame
        A row for each generation. The columns are generation, evaluations, best_cost, median_cost and population. The
        costs guided the search, so they are optimistic and are no test score.
    classes_ : ndarray of shape (n_classes,)
        The labels, in rising order.
    n_features_in_ : int
        The number of columns seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that were all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from classifiers import NEATClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = NEATClassifier(generations=5, random_state=0).fit(X, y)
    >>> model.predict([[5.0, 3.4, 1.5, 0.2], [6.8, 3.0, 5.8, 2.2]]).tolist()
    [0, 2]
    >>> len(model.history_)
    5
    """

    _stored = ("network_", "history_", "calibration_")

    def __init__(
        self,
        *,
        preset: str = "default",
        generations: int | None = None,
        max_connections: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        class_weight: Any = None,
    ) -> None:
        self.preset = preset
        self.generations = generations
        self.max_connections = max_connections
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.class_weight = class_weight

    def _settings(self) -> NetworkSettings:
        return PRESETS[self._preset]

    def _learn(self, rows: Rows, rng: np.random.Generator, threads: Threads) -> None:
        settings, most = self._settings().for_rows(len(rows.y)), math.inf
        if self.max_connections is not None:
            most = check_scalar(self.max_connections, "max_connections", Integral, min_val=1)
        if self._preset == "paper":
            self.network_ = self._grow(rows, rows.n_classes, replace(settings, most_links=most), rng, threads)[0]
            self.calibration_ = Calibration(1.0, 0.0, rows.shares)
            return
        columns = telling_columns(rows)
        telling, n_outputs = rows.with_columns(columns), 1 if rows.n_classes == 2 else rows.n_classes
        grown, sample = self._grow(telling, n_outputs, settings, rng, threads)
        finished = finish(grown, telling, sample, settings.folds, rng, threads)
        if self.max_connections is None:
            most = max(_READABLE, _LINKS_A_CLASS * rows.n_classes)
        pruned = prune(finished.network, finished.X, finished.targets, most, rng, self.max_connections is not None)
        self.network_, self.calibration_ = pruned.reading(columns.tolist(), rows.X.shape[1]), finished.calibration

    def _grow(
        self, rows: Rows, n_outputs: int, settings: NetworkSettings, rng: np.random.Generator, threads: Threads
    ) -> tuple[Network, Rows]:
        """The search's best network, and the rows that it saw."""
        shape, history = (rows.X.shape[1], n_outputs), History()
        generations = settings.generations if self.generations is None else self.generations
        optimizer = NEAT(*shape, settings.neat_for(*shape), int(rng.integers(2**63)))
        sample = rows.take(stratified_sample(rows.y, settings.search_rows, rng))
        data = Tiles.of_rows(sample, FORWARD_WIDTH)
        loop = Loop(optimizer, CrossEntropy(data, threads, settings.passes, settings.decay))
        loop.run(check_scalar(generations, "generations", Integral, min_val=1, max_val=1_000_000), callbacks=[history])
        self.history_ = history.to_pandas()
        return pack(optimizer.population[:1]).network(0), sample

    def equations(self, digits: int = DIGITS) -> str:
        """Write the model as equations, in the columns' own names and units. They are valid Python too.

        Parameters
        ----------
        digits : int, default=6
            The significant digits of each number.

        Returns
        -------
        str
            The way from a row's cells to p_LABEL, the probability of each class.
        """
        return self._formula().equations(digits)

    def _as_network(self) -> Network:
        return self.network_

    @property
    def n_hidden_(self) -> int:
        return len(self.network_.nodes) - len(self.network_.outputs)

    @property
    def n_connections_(self) -> int:
        return len(self.network_.links)

    def _probabilities(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.network_.n_inputs != X.shape[1]:  # the kernel checks no bounds
            raise ValueError(f"the network has {self.network_.n_inputs} inputs, and the data {X.shape[1]} columns")
        return self.calibration_(logits(Networks.of([self.network_]), X))

    def _describe(self) -> str:
        return f"a network of {self.n_connections_} connections (hidden nodes: {self.n_hidden_})"

    def _plot(self, ax: Any, inputs: list[str], classes: list[str]) -> Any:
        from classifiers.neat.picture import plot_neat

        return plot_neat(self.network_, inputs, classes[-len(self.network_.outputs) :], self.history_, ax)
