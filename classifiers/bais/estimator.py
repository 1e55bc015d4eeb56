"""The BAIS ensemble, and its two presets."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.utils import check_scalar

from classifiers.bais.cross_validation import CrossValidatedJudge
from classifiers.bais.judges import Candidate, Judge, PaperJudge, disagreement, majority
from classifiers.common.base import Classifier
from classifiers.common.history import History
from classifiers.common.rows import Rows
from classifiers.common.screening import without_rare_noise
from neuro import Evaluation, Loop
from neuro.bais import BAIS, BAISConfig
from neuro.compiled.threads import Threads
from neuro.search.vectors import VectorOptimizer

_FULL_EFFORT, _COLUMNS_A_CLASS = 10_000, 5  # cells; and the columns that take as long as a class
_FEWEST_GENERATIONS = 2


@dataclass(frozen=True)
class StageSettings:
    config: BAISConfig
    generations: int


@dataclass(frozen=True)
class EnsembleSettings:
    networks: StageSettings
    selection: StageSettings
    cross_validated: bool  # judge on out-of-fold log loss and refit; else on the paper's parts, by accuracy
    odds: tuple[float, ...]  # of absent, tanh, cos, sin and sinh in a random antibody

    def generations_for(self, rows: Rows) -> int:
        """On a large table each member costs more and is judged more surely, so the first stage is shorter."""
        most = self.networks.generations
        if not self.cross_validated:
            return most
        cells = len(rows.y) * (rows.X.shape[1] + _COLUMNS_A_CLASS * rows.n_classes)
        return min(max(round(most * math.sqrt(_FULL_EFFORT / cells)), _FEWEST_GENERATIONS), most)


PRESETS = {
    "default": EnsembleSettings(
        networks=StageSettings(BAISConfig(population=20, floor=15, cap=15, threshold=0.02), generations=6),
        selection=StageSettings(BAISConfig(population=30, floor=15, cap=30, threshold=0.25), generations=20),
        cross_validated=True,
        odds=(0.2, 0.2, 0.2, 0.2, 0.2),
    ),
    "paper": EnsembleSettings(
        networks=StageSettings(BAISConfig(floor=15, cap=50, threshold=0.1), generations=50),
        selection=StageSettings(BAISConfig(floor=15, cap=50, threshold=0.5), generations=50),
        cross_validated=False,
        odds=(0.4, 0.15, 0.15, 0.15, 0.15),
    ),
}


_KIND_NAMES = {"Member": "layered", "FourierMember": "Fourier", "TreeMember": "of trees", "RadialMember": "radial"}


class BAISClassifier(Classifier):
    """An ensemble of networks with mixed activations, found by the Bayesian artificial immune system.

    The first stage evolves a diverse pool of networks, and the second chooses the ensemble from that pool.

    Parameters
    ----------
    preset : {"default", "paper"}, default="default"
        Under "paper" networks are judged by their accuracy, and the majority decides. Under "default" they are judged
        by cross-validated log loss, some are Fourier networks or boosted trees, and their mean probabilities are
        calibrated.
    generations : int, default=None
        The length of the first stage. None is 50 under "paper". Under "default" it is 6, falling to 2 on a large table.
    keep_rows : bool, default=False
        Whether radial networks take the place of those two kinds. Their centres are training rows, so whoever has the
        model can read the rows back.
    n_jobs : int, default=None
        The number of threads: None is one, and -1 is all cores. It changes the speed, never the model.
    random_state : int or RandomState instance, default=None
        Pass an int to get the same model from every fit.
    class_weight : dict or "balanced", default=None
        How much the rows of each label count. Under "balanced" every class counts alike.

    Attributes
    ----------
    members_ : list
        The members of the ensemble, best first. The `neurons` of each are its numbers of neurons, by their kind.
    pool_size_ : int
        The number of networks that they were chosen from.
    disagreement_ : ndarray of shape (n_members, n_members)
        For each pair of members, the share of rows that exactly one of the two gets right.
    diversity_ : float
        The mean disagreement over the pairs.
    history_ : DataFrame
        A row for each generation of each stage. The columns are stage, generation, evaluations, best_cost, median_cost
        and population. The costs guided the search, so they are optimistic and are no test score.
    classes_ : ndarray of shape (n_classes,)
        The labels, in rising order.
    n_features_in_ : int
        The number of columns seen by `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that were all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from classifiers import BAISClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = BAISClassifier(generations=1, random_state=0).fit(X, y)
    >>> model.predict([[5.0, 3.4, 1.5, 0.2], [6.8, 3.0, 5.8, 2.2]]).tolist()
    [0, 2]
    >>> 1 <= len(model.members_) <= model.pool_size_
    True
    """

    _stored = (
        "members_",
        "inputs_",
        "ramps_",
        "pool_size_",
        "disagreement_",
        "soft_voting_",
        "history_",
        "calibration_",
    )

    def __init__(
        self,
        *,
        preset: str = "default",
        generations: int | None = None,
        keep_rows: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        class_weight: Any = None,
    ) -> None:
        self.preset = preset
        self.generations = generations
        self.keep_rows = keep_rows
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.class_weight = class_weight

    def _settings(self) -> EnsembleSettings:
        return PRESETS[self._preset]

    def _optimizer(
        self, stage: StageSettings, length: int, odds: Sequence[float], seed: int, include: Any
    ) -> VectorOptimizer:
        return BAIS(length, odds, stage.config, seed, include)

    def _learn(self, rows: Rows, rng: np.random.Generator, threads: Threads) -> None:
        settings = self._settings()
        generations = settings.generations_for(rows)
        if self.generations is not None:
            generations = check_scalar(self.generations, "generations", Integral, min_val=1, max_val=100_000)
        first = StageSettings(settings.networks.config, generations)
        keep_rows = check_scalar(self.keep_rows, "keep_rows", (bool, np.bool_))
        screened = settings.cross_validated and not keep_rows
        self.inputs_ = without_rare_noise(rows) if screened else np.arange(rows.X.shape[1])
        rows = rows.with_columns(self.inputs_)
        judge: Judge = CrossValidatedJudge(rows, rng, keep_rows) if settings.cross_validated else PaperJudge(rows, rng)
        histories, everyone = {}, list[Candidate]()

        def search(
            name: str, stage: StageSettings, objective: Callable[[Any], Evaluation], *problem: Any
        ) -> VectorOptimizer:
            length, odds, include = problem
            optimizer, history = self._optimizer(stage, length, odds, int(rng.integers(2**63)), include), History()
            if not stage.generations:
                optimizer.tell(objective(optimizer.ask()))
            Loop(optimizer, objective).run(stage.generations, callbacks=[history])
            histories[name] = history.to_pandas()
            return optimizer

        def networks(antibodies: NDArray[np.int64]) -> Evaluation:
            jobs = list(zip(antibodies, rng.spawn(len(antibodies)), strict=True))
            trained = threads.map(lambda job: judge.network(*job), jobs)
            everyone.extend(trained)
            costs, right = np.array([c.cost for c in trained]), np.array([c.right for c in trained])
            return Evaluation(costs, behaviour=right, payload=np.fromiter(trained, object))

        survivors: list[Any] = list(search("networks", first, networks, judge.n_genes, settings.odds, None).payloads)
        pool = judge.pool(survivors, everyone)
        votes = np.array([candidate.votes for candidate in pool])

        def ensembles(antibodies: NDArray[np.int64]) -> Evaluation:
            costs = [judge.ensemble(votes[bits > 0]) if bits.any() else np.inf for bits in antibodies]
            return Evaluation(np.array(costs))

        bits = search("selection", settings.selection, ensembles, len(pool), (0.5, 0.5), 1).population[0]
        chosen = [pool[index] for index in np.flatnonzero(bits)]
        self.members_ = threads.map(
            lambda job: judge.finish(*job), list(zip(chosen, rng.spawn(len(chosen)), strict=True))
        )
        self.calibration_ = judge.calibration(chosen)
        self.ramps_, self.pool_size_, self.soft_voting_ = judge.ramps, len(pool), settings.cross_validated
        self.disagreement_ = disagreement(np.array([candidate.right for candidate in chosen]))
        self.history_ = pd.concat(histories, names=["stage"]).reset_index("stage").reset_index(drop=True)

    @property
    def diversity_(self) -> float:
        size = len(self.members_)
        return float(self.disagreement_.sum() / max(size * (size - 1), 1))

    def _probabilities(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        X = self.ramps_.extend(X[:, self.inputs_])
        if self.soft_voting_:
            mean = sum(softmax(member.logits(X), axis=1) for member in self.members_) / len(self.members_)
            return self.calibration_(np.log(mean + 1e-300))
        return majority(np.array([member.logits(X).argmax(axis=1) for member in self.members_]), len(self.classes_))

    def _linked_inputs(self) -> NDArray[np.intp]:
        return self.inputs_

    def _describe(self) -> str:
        kinds = Counter(type(member).__name__ for member in self.members_)
        named = ", ".join(f"{kinds[kind]} {name}" for kind, name in _KIND_NAMES.items() if kinds[kind])
        return (
            f"{len(self.members_)} of {self.pool_size_} members chosen ({named}), with a pairwise disagreement of "
            f"{self.diversity_:.3f} on average" + "; it holds training rows" * ("RadialMember" in kinds)
        )

    def _plot(self, ax: Any, inputs: list[str], classes: list[str]) -> Any:
        from classifiers.bais.picture import plot_bais

        return plot_bais(self.members_, self.pool_size_, self.disagreement_, self.diversity_, self.history_, ax)
