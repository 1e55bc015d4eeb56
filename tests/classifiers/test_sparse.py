"""NEAT's choice of columns and of size."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import load_breast_cancer

from classifiers import NEATClassifier
from classifiers.common.rows import Rows
from classifiers.common.screening import telling_columns
from classifiers.neat import pruning
from classifiers.neat.evaluation import logits
from neuro.network import Network, Networks, Node
from neuro.species.structure import Structure

X = np.random.default_rng(0).normal(size=(1600, 24))
TRUTHS = {
    "a trend": (X[:, 0] - X[:, 1], {0, 1}),
    "a band": (3 - 4 * np.abs(X[:, 2]), {2}),
    "a product": (X[:, 0] + 4 * X[:, 3] * X[:, 4], {0, 3, 4}),
}


def wired(model):
    return {source for source, _, _ in model.network_.links if source < model.network_.n_inputs}


@pytest.mark.parametrize("name", TRUTHS)
def test_it_wires_the_columns_that_matter_and_is_nearly_as_good_as_the_truth(name):
    score, needed = TRUTHS[name]
    y = np.random.default_rng(1).random(1600) < expit(2 * score)
    model = NEATClassifier(random_state=0).fit(X[:800], y[:800])
    assert needed <= wired(model) and len(wired(model) - needed) <= 2
    assert model.score(X[800:], y[800:]) > np.mean((score[800:] > 0) == y[800:]) - 0.04


def test_a_column_that_helps_only_beside_another_passes_and_so_do_all_where_none_shows():
    y = (X[:, 0] > 0).astype(int)
    rows = np.c_[X[:, 0] + 3 * X[:, 1], X[:, 1:]]
    assert {0, 1} <= set(kept := telling_columns(Rows(rows, y, np.ones(1600), 2))) and len(kept) < 6
    parity = (X[:, :3].prod(axis=1) > 0).astype(int)
    assert len(telling_columns(Rows(X, parity, np.ones(1600), 2))) == 24


@pytest.mark.parametrize("most", [1, 4, None])
def test_max_connections_is_the_most_that_it_has(most):
    rows, y = load_breast_cancer(return_X_y=True)
    model = NEATClassifier(max_connections=most, generations=10, random_state=0).fit(rows[::2], y[::2])
    assert model.n_connections_ <= (most or 25) and model.score(rows[1::2], y[1::2]) > (0.8 if most == 1 else 0.92)


def test_the_papers_preset_refuses_a_limit_below_its_first_network():
    with pytest.raises(ValueError, match="max_connections is 5"):
        NEATClassifier(preset="paper", max_connections=5).fit(X[:50], X[:50, 0] > 0)


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_the_curvature_is_the_gauss_newton_matrix_by_finite_differences(n_outputs):
    rng = np.random.default_rng(0)
    shape = [("tanh", [0, 1, 2]), ("relu", [0, 3]), *[("linear", [1, 3, 4])] * n_outputs]
    nodes = tuple(Node(name, tuple((source, rng.normal()) for source in sources)) for name, sources in shape)
    structure, weights = Structure.of(Network(2, nodes, tuple(range(5, 5 + n_outputs))))
    rows = X[:40, :2]

    def outputs(vector):
        return logits(Networks.of([structure.network(vector)]), rows)

    slopes = (
        np.array([outputs(weights + step) - outputs(weights - step) for step in 1e-5 * np.eye(len(weights))]) / 2e-5
    )
    chances = softmax(outputs(weights), axis=1)
    centred = slopes - (slopes * chances).sum(axis=2, keepdims=True)
    found = pruning._gradients(structure, weights, np.tile(rows, (10_000, 1)), rng)
    np.testing.assert_allclose(
        found.T @ found / 10_000, np.einsum("arc,rc,brc->ab", centred, chances, centred), 0.05, 0.2
    )
