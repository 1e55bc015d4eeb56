import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit, log_softmax
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from classifiers import BAISClassifier, NEATClassifier
from classifiers.bais import trainer
from classifiers.bais.judges import disagreement, majority
from classifiers.bais.member import Member
from classifiers.common.tiles import Tiles, one_hot
from classifiers.neat import evaluation
from neuro.network import Network, Networks, Node

seeds, row_counts = st.integers(0, 10**6), st.sampled_from([1, 33, 300])


def sample(rng, rows):
    X, y = rng.normal(size=(rows, 2)), rng.integers(3, size=rows)
    return X, one_hot(y, 3), Tiles.of(X, y, 3, evaluation.FORWARD_WIDTH)


@given(seeds, row_counts, st.booleans())
def test_a_members_loss_and_gradient_match_numpy(seed, rows, softmax):
    rng = np.random.default_rng(seed)
    X, targets, data = sample(rng, rows)
    activations, weights = np.arange(1, 5), 0.5 * rng.standard_normal(27, np.float32)

    def loss(w):
        first, second = w[:12].reshape(4, 3), w[12:].reshape(3, 5)
        logits = Member(activations, first, second, 0).logits(X)
        fit = -log_softmax(logits, axis=1)[targets].sum() if softmax else np.square(expit(logits) - targets).sum()
        return (fit + 0.35 * (np.square(first).sum() + np.square(second[:, :-1]).sum())) / rows

    gradient = np.empty_like(weights)
    found = trainer.loss_and_gradient(trainer.TrainingSet(activations, softmax, 0.7), data, weights, gradient)
    assert found == pytest.approx(loss(weights.astype(float)), rel=1e-4)
    np.testing.assert_allclose(gradient, approx_fprime(weights.astype(float), loss), rtol=1e-3, atol=1e-4)


@given(seeds, row_counts)
def test_an_evolved_networks_loss_and_gradient_match_numpy(seed, rows):
    rng = np.random.default_rng(seed)
    X, targets, data = sample(rng, rows)
    # Hidden nodes in a chain, an output that feeds another, parallel links, and backward links, which read 0.
    shape = [("tanh", [0, 1, 2, 3]), ("relu", [3, 0, 7]), ("linear", [4, 3, 3]), ("linear", [5, 1]), ("linear", [2, 4])]
    weights = rng.standard_normal(14, np.float32)

    def loss(w):
        values, rest = np.zeros((8, rows)), iter(w)
        values[:2], values[2] = X.T, 1
        for row, (name, sources) in enumerate(shape, start=3):
            total = sum(next(rest) * values[source] for source in sources)
            values[row] = {"tanh": np.tanh(total), "relu": total.clip(0), "linear": total}[name]
        return (-log_softmax(values[5:].T, axis=1)[targets].sum() + 0.35 * w @ w) / rows

    nodes = tuple(Node(name, tuple((source, 0.0) for source in sources)) for name, sources in shape)
    networks, gradient = Networks.of([Network(2, nodes, (5, 6, 7))])._replace(weight=weights), np.empty_like(weights)
    found = evaluation.loss_and_gradient(networks, 0, data, 0.7, gradient)
    assert found == pytest.approx(loss(weights.astype(float)), rel=1e-4)
    np.testing.assert_allclose(gradient, approx_fprime(weights.astype(float), loss), rtol=1e-3, atol=1e-4)


def test_conjugate_gradients_reach_scikit_learns_logistic_regression():
    X, y = load_iris(return_X_y=True)
    X = (X - X.mean(0)) / X.std(0)
    nodes = tuple(Node("linear", tuple((source, 0.0) for source in range(5))) for _ in range(3))
    networks = Networks.of([Network(4, nodes, (5, 6, 7))])._replace(weight=np.zeros(15, np.float32))
    evaluation.descend(networks, 0, Tiles.of(X, y, 3, evaluation.FORWARD_WIDTH), 1.0, 100)
    expected = LogisticRegression(fit_intercept=False, tol=1e-9).fit(np.c_[X, np.ones(150)], y).coef_
    np.testing.assert_allclose(networks.weight.reshape(3, 5), expected, atol=0.01)


def test_validation_stops_training_before_it_learns_noise():
    rng = np.random.default_rng(0)
    (X, targets, data), validation = sample(rng, 30), sample(rng, 300)[2]
    start = trainer.untrained(np.full(30, 2), 0.0, data, rng)
    stopped, free = (trainer.train(start, data, 1000, True, part) for part in (validation, None))
    assert targets[range(30), free.logits(X).argmax(1)].mean() > 0.9
    assert targets[range(30), stopped.logits(X).argmax(1)].mean() < 0.7


def test_the_papers_neat_cost_is_the_cross_entropy_of_its_predictions():
    X, y = load_iris(return_X_y=True)
    model = NEATClassifier(preset="paper", generations=80, random_state=0).fit(X, y)
    assert model.history_["best_cost"].iloc[-1] == pytest.approx(log_loss(y, model.predict_proba(X)), rel=1e-4)


def test_a_tied_vote_goes_to_the_best_member_among_those_tied():
    votes = np.array([[0, 2, 1], [1, 1, 0], [1, 0, 0], [2, 0, 0], [2, 1, 1]])
    assert majority(votes, 3).argmax(axis=1).tolist() == [1, 1, 0]


def test_disagreement_by_hand():
    assert disagreement(np.array([[1, 1, 0, 0], [1, 0, 0, 0]], bool)).tolist() == [[0, 0.25], [0.25, 0]]


def test_the_papers_ensemble_has_the_papers_shape():
    model = BAISClassifier(preset="paper", generations=3, random_state=0).fit(*load_iris(return_X_y=True))
    assert all(1 <= len(member.activations) <= 10 and member.n_inputs == 4 for member in model.members_)
    assert model.history_.groupby("stage").size().to_dict() == {"networks": 3, "selection": 50}


def test_neat_learns_a_large_table_with_a_smaller_search_and_keeps_a_class_that_its_fold_lacks():
    X = np.random.default_rng(0).normal(size=(7000, 2))
    y = (np.hypot(*X.T) > 1.2).astype(int)
    y[0] = 2
    model = NEATClassifier(random_state=0).fit(X[:5000], y[:5000])
    assert len(model.history_) == 36 and model.history_["population"].max() == 4
    assert model.score(X[5000:], y[5000:]) > 0.97
    assert model.calibration_.shares.tolist() == pytest.approx(np.bincount(y[:5000]) / 5000)
