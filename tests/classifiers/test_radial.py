import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from classifiers import BAISClassifier
from classifiers.bais import cross_validation, radial
from classifiers.bais.radial import Projection, fit_radial
from classifiers.bais.ramps import Ramps
from classifiers.common.rows import Rows

RNG = np.random.default_rng(0)
X = RNG.normal(size=(700, 6))
Y = (np.sin(3 * X[:, 0]) * X[:, 1] > 0).astype(int)


@pytest.mark.parametrize(("shape", "name"), list(enumerate(["cityblock", "euclidean", "sqeuclidean"])))
def test_a_radial_member_is_weighted_kernel_ridge_regression(shape, name):
    rows = Rows(X[:150], Y[:150], np.linspace(0.2, 1.8, 150), 2)
    member = fit_radial(rows, Projection(shape, np.float32([1, 2, 3, 1, 0.5, 0])), 0.7, 0.3)
    gram = np.exp(-cdist(X * member.scales, rows.X * member.scales, name))
    peer = KernelRidge(0.3, kernel="precomputed").fit(gram[:150], rows.targets - rows.shares, rows.weights)
    np.testing.assert_allclose(member.logits(X), peer.predict(gram) + rows.shares, atol=2e-4)


def test_gradients_find_the_columns_that_matter_only_together():
    ramps = Ramps.fit(X)
    scales = radial.Metrics(Rows(ramps.extend(X), Y, np.ones(700), 2), ramps)(0, radial.BY_GRADIENT).scales
    assert scales[:2].min() > scales[2:].max() and scales[:2].mean() > 1.5 * scales[2:].mean()


def test_the_search_picks_radial_members_for_a_chequerboard_and_bounds_their_centres(monkeypatch):
    monkeypatch.setattr(cross_validation, "MOST_CENTRES", 500)
    points = RNG.uniform(0, 4, (2000, 2))
    y = points.astype(int).sum(axis=1) % 2
    model = BAISClassifier(keep_rows=True, random_state=0).fit(points[:600], y[:600])
    assert model.members_[0].neurons == {"radial": 500} and model.score(points[600:], y[600:]) > 0.88
