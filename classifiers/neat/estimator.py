"""The NEAT-DBM classifier."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from classifiers.common.base import Classifier
from classifiers.common.history import History
from classifiers.common.limits import whole
from classifiers.common.splits import stratified_sample
from classifiers.common.tiles import Tiles, tile
from classifiers.neat.evaluation import FORWARD_WIDTH, compute_logits
from classifiers.neat.objective import CrossEntropy
from classifiers.neat.settings import PRESETS, Settings
from neuro import Loop
from neuro.compiled.threads import Threads
from neuro.neat import NEAT, pack
from neuro.network import Networks

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class NEATClassifier(Classifier):
    """One network with softmax outputs, grown from a linear one by NEAT-DBM. `generations=None` is the preset's.

    Learned: `network_`, with `n_hidden_` nodes and `n_connections_`; and `history_`, a row a generation.
    """

    _stored = ("network_", "history_")

    def __init__(
        self,
        *,
        preset: str = "default",
        generations: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.preset = preset
        self.generations = generations
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _settings(self) -> Settings:
        return PRESETS[self._preset]

    def _learn(self, X: NDArray[np.float64], y: NDArray[np.intp], rng: np.random.Generator, threads: Threads) -> None:
        settings, shape = self._settings(), (X.shape[1], len(self.classes_))
        generations = settings.generations if self.generations is None else self.generations
        optimizer, history = NEAT(*shape, settings.neat_for(*shape), int(rng.integers(2**63))), History()

        def objective(rows: Any, passes: int) -> CrossEntropy:
            data = Tiles.of(X[rows], y[rows], len(self.classes_), FORWARD_WIDTH)
            return CrossEntropy(data, threads, passes, settings.decay, settings.link_cost)

        loop = Loop(optimizer, objective(stratified_sample(y, settings.search_rows, rng), settings.passes))
        loop.run(whole("generations", generations, 1, 1_000_000), callbacks=[history])
        champion = optimizer.population[:1]
        objective(slice(None), settings.final_passes)(champion)
        self.network_, self.history_ = pack(champion).network(0), history.to_pandas()

    @property
    def n_hidden_(self) -> int:
        return len(self.network_.nodes) - len(self.network_.outputs)

    @property
    def n_connections_(self) -> int:
        return len(self.network_.links)

    def _probabilities(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        network, inputs = self.network_, tile(X, np.float64, width=FORWARD_WIDTH)
        if network.n_inputs != X.shape[1]:  # the kernel checks no bounds
            raise ValueError(f"the network has {network.n_inputs} inputs, and the data {X.shape[1]} columns")
        logits = np.empty((len(inputs), len(network.outputs), inputs.shape[2]))
        compute_logits(Networks.of([network]), inputs, np.empty((network.n_values, inputs.shape[2])), logits)
        return softmax(np.hstack(list(logits)).T[: len(X)], axis=1)

    def describe(self) -> str:
        check_is_fitted(self)
        return f"a network of {self.n_connections_} connections (hidden nodes: {self.n_hidden_})"

    def plot(self, ax: Any = None) -> "Figure":
        """The network, and the learning curve. `ax` is two axes."""
        from classifiers.plots import plot_neat

        check_is_fitted(self)
        return plot_neat(self, ax)
