"""CMA-ES for a vector of real numbers. Equations are those of Hansen's tutorial (arXiv:1604.00772)."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.search.loop import Evaluation
from neuro.species.covariance import Covariance, Rates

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
        self._rates = Rates.of(n, samples)
        self._negative_weights = _negative_weights(n, samples, self._rates)
        mu_eff = self._rates.mu_eff
        self._c_sigma = (mu_eff + 2) / (n + mu_eff + 5)  # eq. 55
        self._d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + self._c_sigma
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
        self._factor = np.linalg.cholesky(self._covariance).T
        self._steps = self._normal @ self._factor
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
        rates = self._rates
        before = Covariance(np.asarray(self._factor, np.float64), self._paths[1], independent=False)
        after, move = before.updated(self._steps[order], rates)
        self.mean = self.mean + self._sigma * move  # eq. 42
        self._covariance = after.rows.T @ after.rows + rates.c_mu * self._active_term(order)

        c_sigma = self._c_sigma
        whitened = rates.weights @ self._normal[order[: len(rates.weights)]]
        p_sigma = (1 - c_sigma) * self._paths[0] + math.sqrt(
            c_sigma * (2 - c_sigma) * rates.mu_eff
        ) * whitened  # eq. 43
        n = len(self.mean)
        expected_length = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
        self._sigma *= math.exp(c_sigma / self._d_sigma * (np.linalg.norm(p_sigma) / expected_length - 1))  # eq. 44
        self._paths = np.array([p_sigma, after.path])
        self._condition()

    def _active_term(self, order: NDArray[np.int64]) -> NDArray[np.float64]:
        """Give what the worst samples add to eq. 47: less variance along them, and as much more all round."""
        worst = order[::-1][: len(self._negative_weights)]
        weights = self._negative_weights * len(self.mean) / np.sum(self._normal[worst] ** 2, axis=1)  # eq. 46
        steps = self._steps[worst]
        return self._negative_weights.sum() * self._covariance - (steps.T * weights) @ steps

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


def _negative_weights(n: int, samples: int, rates: Rates) -> NDArray[np.float64]:
    """Give the sizes of the weights of the worse half of the samples, the worst first."""
    weights = np.log(np.arange(samples, (samples + 1) // 2, -1)) - math.log((samples + 1) / 2)
    alpha_mu = 1 + rates.c1 / rates.c_mu  # eq. 50
    alpha_mu_eff = 1 + 2 * weights.sum() ** 2 / np.sum(weights**2) / (rates.mu_eff + 2)  # eq. 51
    alpha_positive_definite = (1 - rates.c1 - rates.c_mu) / (n * rates.c_mu)  # eq. 52
    return min(alpha_mu, alpha_mu_eff, alpha_positive_definite) * weights / weights.sum()  # eq. 53
