"""CMA-ES, for polishing a vector of weights. Equations are those of Hansen's tutorial (arXiv:1604.00772)."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.search.loop import Evaluation

__all__ = ["CMA"]

_LARGEST_SIGMA = 1e6
_STATE = ("mean", "costs", "_sigma", "_covariance", "_paths")


class CMA:
    """Active CMA-ES, which minimises over vectors of real numbers.

    It keeps no elite and moves by an average, so one lucky evaluation cannot hold it in place. Its only survivor is the
    mean of its distribution, which it asks about with every batch of samples.

    Parameters
    ----------
    mean : array-like of shape (n_dimensions,)
        Where the search starts.
    sigma : float
        The first step size: the standard deviation of the first samples in each dimension.
    samples : int
        The number of samples in a generation.
    seed : int or numpy.random.SeedSequence, default=None
        The same seed gives the same run. None gives a different one each time.
    covariance : array-like of shape (n_dimensions, n_dimensions), default=None
        That of the first samples, over `sigma` squared. None is the identity.

    Attributes
    ----------
    mean : ndarray of shape (n_dimensions,)
        The current estimate of the minimum.
    population : ndarray of shape (1, n_dimensions)
        The mean, as a population of one.
    costs : ndarray of shape (1,)
        The cost of the mean that was last asked about. It is empty until there is one.

    Examples
    --------
    >>> from neuro import Evaluation, Loop
    >>> from neuro.cma import CMA
    >>> optimizer = CMA([0, 0], sigma=0.5, samples=12, seed=0)
    >>> loop = Loop(optimizer, lambda x: Evaluation(((x - [1, -2]) ** 2).sum(axis=1))).run(60)
    >>> optimizer.mean.round(2).tolist()
    [1.0, -2.0]
    """

    def __init__(
        self,
        mean: ArrayLike,
        sigma: float,
        samples: int,
        seed: int | np.random.SeedSequence | None = None,
        covariance: ArrayLike | None = None,
    ) -> None:
        self.mean = np.array(mean, np.float64)
        if self.mean.ndim != 1 or not self.mean.size or not np.isfinite(self.mean).all():
            raise InputError(f"the mean is {mean!r:.60}; give one or more finite numbers")
        if not (0 < sigma < math.inf and 4 <= samples <= 1_000_000):
            raise InputError(f"sigma is {sigma} and samples {samples}; give a step above 0, and 4 to a million samples")
        n = len(self.mean)
        self._samples = samples
        self._sigma = sigma
        self._covariance = np.eye(n) if covariance is None else np.array(covariance, np.float64)
        self._paths = np.zeros((2, n))  # of the step size, and of the covariance
        self._rng = np.random.default_rng(seed)
        weights = math.log((samples + 1) / 2) - np.log(np.arange(1, samples // 2 + 1))
        self._weights = weights / weights.sum()
        self._mu = mu = 1 / np.sum(self._weights**2)
        self._c_sigma = (mu + 2) / (n + mu + 5)
        self._damping = 1 + 2 * max(0, math.sqrt((mu - 1) / (n + 1)) - 1) + self._c_sigma
        self._c_path = (4 + mu / n) / (n + 4 + 2 * mu / n)
        self._c_one = 2 / ((n + 1.3) ** 2 + mu)
        self._c_mu = min(1 - self._c_one, 2 * (mu - 1.75 + 1 / mu) / ((n + 2) ** 2 + mu))
        worst = np.log(np.arange(samples, (samples + 1) // 2, -1)) - math.log((samples + 1) / 2)
        limits = (  # on the negative weights; the last keeps the covariance positive definite
            1 + self._c_one / self._c_mu,
            1 + 2 * worst.sum() ** 2 / np.sum(worst**2) / (mu + 2),
            (1 - self._c_one - self._c_mu) / (n * self._c_mu),
        )
        self._penalties = min(limits) * worst / worst.sum()  # the worst sample first
        self.forget()

    @property
    def population(self) -> NDArray[np.float64]:
        return self.mean[None]

    def forget(self) -> None:
        """Drop the survivors' costs, so that they are evaluated again under an objective that has changed."""
        self.costs, self._n_asked = np.empty(0), 0

    def ask(self) -> NDArray[np.float64]:
        """Propose candidates to evaluate.

        Returns
        -------
        ndarray of shape (1 + samples, n_dimensions) or (1, n_dimensions)
            The mean and then the samples, or the mean alone if it has no cost.
        """
        self._n_asked = 1 + self._samples * len(self.costs)
        if not len(self.costs):
            return self.population
        self._normal = self._rng.standard_normal((self._samples, len(self.mean)))
        self._steps = self._normal @ np.linalg.cholesky(self._covariance).T
        return np.vstack([self.mean, self.mean + self._sigma * self._steps])

    def tell(self, evaluation: Evaluation) -> None:
        """Take the evaluation of the last `ask`, and move the distribution towards the better samples.

        Parameters
        ----------
        evaluation : Evaluation
            One cost for each candidate of the last `ask`, in the same order.
        """
        if not self._n_asked or len(evaluation.cost) != self._n_asked:
            raise ValueError("tell takes one cost for each candidate of the last ask")
        self._n_asked = 0
        if len(self.costs):
            self._adapt(np.argsort(evaluation.cost[1:], kind="stable"))
        self.costs = evaluation.cost[:1]

    def _adapt(self, order: NDArray[np.int64]) -> None:
        best, worst = order[: len(self._weights)], order[::-1][: len(self._penalties)]
        n, steps, bad = len(self.mean), self._steps[best], self._steps[worst]
        penalties = self._penalties * n / np.sum(self._normal[worst] ** 2, axis=1)  # the active update
        shift = self._weights @ steps
        self.mean = self.mean + self._sigma * shift
        rates = np.array([[self._c_sigma], [self._c_path]])
        moves = np.array([self._weights @ self._normal[best], shift])
        self._paths = (1 - rates) * self._paths + np.sqrt(rates * (2 - rates) * self._mu) * moves
        self._covariance = (
            (1 - self._c_one - self._c_mu * (1 - self._penalties.sum())) * self._covariance
            + self._c_one * np.outer(self._paths[1], self._paths[1])
            + self._c_mu * ((steps.T * self._weights) @ steps - (bad.T * penalties) @ bad)
        )
        expected = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
        self._sigma *= math.exp(self._c_sigma / self._damping * (np.linalg.norm(self._paths[0]) / expected - 1))
        self._condition()

    def _condition(self) -> None:
        """Keep the covariance at unit size and positive definite, which a long run on noise would not."""
        size = np.trace(self._covariance) / len(self.mean)
        self._covariance = self._covariance / size + 1e-10 * np.eye(len(self.mean))
        self._paths[1] /= math.sqrt(size)
        self._sigma = min(self._sigma * math.sqrt(size), _LARGEST_SIGMA)

    def state(self) -> dict[str, Any]:
        """Give all that changes as the optimiser runs, the random state included.

        Returns
        -------
        dict
            Arrays and JSON values, for `restore`.
        """
        return {name: getattr(self, name) for name in _STATE} | {"rng": self._rng.bit_generator.state}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Continue exactly from a saved state.

        Parameters
        ----------
        state : mapping
            What `state` gave, for an optimiser with the same settings.
        """
        self.forget()
        for name in _STATE:
            setattr(self, name, state[name])
        self._rng.bit_generator.state = state["rng"]
