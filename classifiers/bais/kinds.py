"""The members that are not layered networks, as their genes describe them."""

from typing import NamedTuple

import numpy as np

from classifiers.bais.fourier import FourierMember, fit_fourier
from classifiers.bais.member import Member
from classifiers.bais.radial import Metrics, RadialMember, fit_radial
from classifiers.common.rows import Rows
from classifiers.common.trees import Cuts, TreeMember, fit_trees

AnyMember = Member | RadialMember | FourierMember | TreeMember
RIDGES = (0.01, 0.03, 0.1, 0.3, 1.0)
REACHES = (0.15, 0.4, 0.9, 2.0, 5.0)
DEPTHS = (2, 3, 4, 5, 6)
RATES = (0.3, 0.15, 0.15, 0.06, 0.06)
TREES, FREQUENCIES = 120, 384
_FULL_SIZE = 2_000  # rows; with more, a member grows with their square root


class Lesson(NamedTuple):
    """What a member is fitted to."""

    rows: Rows
    centres: Rows  # those of them that a radial or a Fourier member learns from
    metrics: Metrics
    cuts: Cuts


class Recipe(NamedTuple):
    """The genes that matter to a member of this kind. The others are 0."""

    kind: type
    distance: int
    weighting: int
    reach: int  # or a tree's depth
    decay: int

    def fit(self, lesson: Lesson, seed: int, care: int = 1) -> RadialMember | FourierMember | TreeMember:
        """`care` multiplies the trees or the frequencies, which makes the same model with less chance in it."""
        rows, centres, metrics, cuts = lesson
        rng, growth = np.random.default_rng([seed, *self[1:]]), min(max(len(rows.y) / _FULL_SIZE, 1) ** 0.5, 4)
        if self.kind is TreeMember:
            return fit_trees(
                rows, cuts, round(TREES * growth * care), DEPTHS[self.reach], RATES[self.decay] / care, rng
            )
        metric, reach, ridge = metrics(self.distance, self.weighting), REACHES[self.reach], RIDGES[self.decay]
        if self.kind is RadialMember:
            return fit_radial(centres, metric, reach, ridge)
        # With as many fitted weights as the table has numbers, the rows could be solved for.
        most = len(rows.y) * len(cuts.order) // (4 * (rows.n_classes - 1))
        count = max(min(round(FREQUENCIES * growth * care), most), 1)
        return fit_fourier(centres, metric.reaching(centres, reach), ridge, count, rng)
