import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.linear_model import RidgeCV, lars_path_gram

from classifiers import ELMClassifier, GAPELMClassifier, OPELMClassifier
from classifiers.common.tiles import one_hot
from classifiers.elm.press import RIDGE, LeaveOneOut, Readout
from classifiers.elm.pruning import by_elimination, prune_by_ga, prune_from_ranking, rank
from neuro.compiled.threads import Threads


@given(st.integers(0, 10**6), st.integers(12, 70), st.integers(2, 4))
def test_press_equals_refitting_without_each_row(seed, rows, classes):
    rng = np.random.default_rng(seed)
    hidden, y = np.tanh(rng.normal(size=(rows, 8))), rng.integers(classes, size=rows)
    mask, targets = (rng.random(8) < 0.6) | (np.arange(8) == 3), one_hot(y, classes)
    outputs = []
    for row in range(rows):
        H, T = np.delete(hidden[:, mask], row, 0), np.delete(targets, row, 0)
        outputs.append(hidden[row, mask] @ np.linalg.solve(H.T @ H + RIDGE * rows * np.eye(mask.sum()), H.T @ T))
    rate, press = LeaveOneOut(Readout(hidden, targets), Threads(1))(mask[None])
    assert press[0] == pytest.approx(np.square(targets - np.array(outputs)).sum() / rows, rel=1e-10)
    assert rate[0] == pytest.approx((np.argmax(outputs, axis=1) != y).mean())


@given(st.integers(0, 10**6))
def test_with_one_output_the_ranking_is_that_of_lars(seed):
    rng = np.random.default_rng(seed)
    H = rng.normal(size=(200, 6)) + 0.2 * rng.normal(size=(200, 1))
    H /= np.linalg.norm(H, axis=0)
    target = H @ rng.uniform(1, 5, 6)  # no coefficient changes sign, which scikit-learn treats in its own way
    expected = lars_path_gram(H.T @ target, H.T @ H, n_samples=1, method="lar")[1]
    assert rank(H.T @ H, H.T @ target[:, None]).tolist() == list(expected)


def wine_readout():
    rng = np.random.default_rng(0)
    X, y = load_wine(return_X_y=True)
    return Readout(
        np.tanh((X - X.mean(0)) / X.std(0) @ rng.normal(size=(13, 10)) / 3 + rng.normal(size=10)), one_hot(y, 3)
    )


@pytest.mark.parametrize("squared", [False, True])
def test_the_ga_finds_the_best_of_all_masks(squared):
    readout, rng = wine_readout(), np.random.default_rng(0)
    errors = LeaveOneOut(readout, Threads(1))
    masks = np.array(list(itertools.product([False, True], repeat=10)))[1:]
    rate, press = errors(masks)
    costs, found = 0.9 * (press / 2 if squared else rate) + 0.1 * masks.mean(axis=1), []
    for _ in range(8):
        kept, history = prune_from_ranking(errors, readout, 0.9, rng) if squared else prune_by_ga(errors, 10, 0.9, rng)
        found.append(costs[(masks == kept).all(axis=1)].item())
        assert found[-1] == pytest.approx(history["best_cost"].iloc[-1])
    assert min(found) == costs.min() and max(found) <= np.quantile(costs, 0.02)


def test_elimination_is_as_by_refitting_without_each_neuron():
    readout, left, gone = wine_readout(), list(range(10)), []

    def explained(kept):
        return np.sum(readout.moments[kept] * np.linalg.solve(readout.gram[np.ix_(kept, kept)], readout.moments[kept]))

    while left:
        gone.append(max(left, key=lambda neuron: explained([each for each in left if each != neuron])))
        left.remove(gone[-1])
    assert by_elimination(readout.gram, readout.moments).tolist() == gone[::-1]


def test_the_ridge_is_the_one_that_scikit_learn_chooses():
    readout = wine_readout()
    peer = RidgeCV(10 ** np.arange(-3, 3.1, 0.5), fit_intercept=False).fit(readout.hidden, readout.targets)
    readout.add_best_ridge(np.arange(len(readout.hidden)))
    np.testing.assert_allclose(readout.weights(np.ones(10, bool)), peer.coef_.T, atol=1e-4)


def test_the_size_follows_the_data():
    X = np.random.default_rng(0).uniform(-1, 1, (1500, 2))
    plain, winding = (GAPELMClassifier(random_state=0).fit(X, y) for y in (X[:, 0] > 0, np.sin(6 * X).prod(axis=1) > 0))
    assert 2 * plain.n_hidden_ < winding.n_hidden_ and len(GAPELMClassifier(25).fit(X, X[:, 0] > 0).kept_) == 25


def test_pruned_machines_keep_neurons_of_the_same_elm():
    X, y = load_wine(return_X_y=True)
    whole = ELMClassifier(random_state=3).fit(X, y)
    for pruned in (GAPELMClassifier(preset="paper", random_state=3), OPELMClassifier(random_state=3)):
        pruned.fit(X, y)
        assert 0 < pruned.n_hidden_ < whole.n_hidden_ == 40
        np.testing.assert_array_equal(pruned.hidden_weights_, whole.hidden_weights_[:, pruned.kept_])


def test_a_lower_alpha_keeps_fewer_neurons():
    X, y = load_wine(return_X_y=True)
    sizes = [GAPELMClassifier(alpha=alpha, random_state=0).fit(X, y).n_hidden_ for alpha in (0.0, 0.9, 1.0)]
    assert 1 == sizes[0] < sizes[1] < sizes[2]
