"""The NEAT-DBM classifier."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from classifiers.common.base import EvolvedClassifier
from classifiers.common.calibration import Calibration
from classifiers.common.history import History
from classifiers.common.rows import Rows
from classifiers.common.splits import stratified_sample
from classifiers.common.tiles import Tiles
from classifiers.neat.evaluation import FORWARD_WIDTH
from classifiers.neat.finishing import cross_validate, logits
from classifiers.neat.objective import CrossEntropy
from classifiers.neat.settings import PRESETS, Settings
from neuro import Loop
from neuro.compiled.threads import Threads
from neuro.neat import NEAT, pack
from neuro.network import Networks


class NEATClassifier(EvolvedClassifier):
    """One small network with softmax outputs, grown from a linear one by NEAT-DBM.

    Parameters
    ----------
    preset : {"default", "paper"}, default="default"
        Under "paper" the weights change by mutation alone. Under "default" each child is also trained by conjugate
        gradients, and pays for each connection.
    generations : int, default=None
        The length of the search. None is 500 under "paper". Under "default" it is 80, falling to 36 as the rows go
        from 1,000 to 5,000.
    n_jobs : int, default=None
        The number of threads: None is one, and -1 is all cores. It changes the speed, never the model.
    random_state : int or RandomState instance, default=None
        Pass an int to get the same model from every fit.
    class_weight : dict or "balanced", default=None
        How much the rows of each label count. Under "balanced" every class counts alike.

    Attributes
    ----------
    network_ : Network
        The best network, which takes the scaled columns.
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

    def _settings(self) -> Settings:
        return PRESETS[self._preset]

    def _learn(self, rows: Rows, rng: np.random.Generator, threads: Threads) -> None:
        settings, shape = self._settings().for_rows(len(rows.y)), (rows.X.shape[1], rows.n_classes)
        generations = settings.generations if self.generations is None else self.generations
        optimizer, history = NEAT(*shape, settings.neat_for(*shape), int(rng.integers(2**63))), History()

        def objective(part: Rows, passes: int, decay: float) -> CrossEntropy:
            return CrossEntropy(
                Tiles.of_rows(part, FORWARD_WIDTH), threads, passes, decay, settings.link_cost_on(len(part.y))
            )

        sample = rows.take(stratified_sample(rows.y, settings.search_rows, rng))
        loop = Loop(optimizer, objective(sample, settings.passes, settings.decay))
        loop.run(check_scalar(generations, "generations", Integral, min_val=1, max_val=1_000_000), callbacks=[history])
        champion, self.calibration_ = optimizer.population[:1], Calibration(1.0, 0.0, rows.shares)
        if settings.final_passes:
            decay, self.calibration_ = cross_validate(pack(champion).network(0), sample, settings.folds, rng, threads)
            objective(rows, settings.final_passes, decay)(champion)
        self.network_, self.history_ = pack(champion).network(0), history.to_pandas()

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

    def _plot(self, ax: Any) -> Any:
        from classifiers.neat.picture import plot_neat

        inputs = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        return plot_neat(self.network_, list(inputs), [str(label) for label in self.classes_], self.history_, ax)
