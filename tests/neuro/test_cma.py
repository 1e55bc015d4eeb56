import numpy as np
from scipy.optimize import rosen

from neuro import Evaluation, Loop
from neuro.cma import CMA


def test_it_follows_rosenbrocks_valley_to_the_known_minimum():
    optimizer = CMA(np.zeros(6), 0.3, 16, seed=0)
    Loop(optimizer, lambda x: Evaluation(rosen(x.T))).run(350)
    np.testing.assert_allclose(optimizer.mean, 1, atol=1e-4)


def test_a_long_run_on_noise_stays_finite():
    rng, optimizer = np.random.default_rng(0), CMA(np.zeros(3), 0.2, 31, seed=0)
    Loop(optimizer, lambda x: Evaluation(rng.random(len(x)))).run(3000)
    assert np.isfinite(optimizer.mean).all()
