"""A model that is one network, from a table's cells to the probabilities: as equations, and as C or Python."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from classifiers.columns.encoder import Feature
from classifiers.columns.notation import Notation
from classifiers.columns.preparation import Preparation
from classifiers.common.calibration import Calibration
from classifiers.common.scaling import LIMIT, Scaling
from neuro.io.files import PathLike
from neuro.network import Network, Node
from neuro.network.activations import logistic
from neuro.network.code import Code, array_of
from neuro.network.equations import identifiers, page
from neuro.network.step import step_network
from neuro.symbolic import Memory, Real, Tape, clip, equal, exp, maximum, named, routine, where
from neuro.symbolic.functions import asinh
from neuro.symbolic.languages import Equations

_DAYS = "days since 1970"


@routine
def filled(x: Real, median: Real) -> Real:
    """A gap is NaN, which does not equal itself."""
    return where(equal(x, x), x, median)


@dataclass(frozen=True)
class Formula:
    preparation: Preparation
    scaling: Scaling
    network: Network
    calibration: Calibration
    labels: Sequence[Any]

    def export(self, path: PathLike, overwrite: bool) -> None:
        code, outputs = Code(path), [f"score{place}" for place in range(len(self.network.outputs))]
        inputs = [self._scaled(place, x) for place, x in enumerate(array_of(Tape(), "inputs", self.network.n_inputs))]
        chances = self._probabilities(step_network(self.network, Memory(), inputs, outputs))
        code.add("model", {f"p{place}": chance for place, chance in enumerate(chances)})
        columns = [
            {
                "name": feature.name,
                "categories": feature.categories,
                "unit": self._unit(feature),
                "plain": self._notation(feature) in (Notation(), Notation(".")),
                "used": any(each in self._read for each in inputs),
            }
            for feature, inputs in self._columns
        ]
        code.write(
            "classifiers.common/model",
            overwrite,
            columns=columns,
            labels=list(self.labels),
            missing=list(self.preparation.missing),
            sentinels=list(self.preparation.style.sentinels),
            n_inputs=self.network.n_inputs,
            days=_DAYS,
        )

    def equations(self, digits: int) -> str:
        features, labels = self.preparation.encoder.features, [str(label) for label in self.labels]
        names = identifiers([*(f.name for f in features), *(f"{k}_{c}" for k in ("score", "p") for c in labels)])
        variables, scores, chances = np.split(names, [len(features), len(features) + len(labels)])
        notes, gaps, readings = [], [], []
        for (feature, inputs), name in zip(self._columns, variables, strict=True):
            readings += [self._reading(feature, name, each, inputs.start, digits) for each in inputs]
            if self._read.isdisjoint(inputs):
                continue
            if name != feature.name or self._unit(feature):
                unit = f", in {self._unit(feature)!r}" if self._unit(feature) else ""
                notes.append(f"{name} is the column {feature.name!r}{unit}.")
            if not feature.categories:
                gaps.append(f"if {name} is None: {name} = {_number(self.scaling.median[inputs.start], digits)}")
        if unused := [repr(feature.name) for feature, inputs in self._columns if self._read.isdisjoint(inputs)]:
            notes.append(f"Not used: {', '.join(unused)}.")
        signals = list(map(Tape().input, readings))
        outputs = scores[-len(self.network.outputs) :].tolist()
        found = self._probabilities(step_network(self._unscaled(), Memory(), signals, outputs))
        heading = ["A missing number is None, and a missing category is ''.", *notes]
        results = dict(zip(chances.tolist(), found, strict=True))
        return page(results, Memory(), digits, heading, taken=variables.tolist(), before=gaps)

    @cached_property
    def _read(self) -> set[int]:
        return {source for node in self.network.nodes for source, _ in node.links}

    @property
    def _columns(self) -> Iterator[tuple[Feature, range]]:
        encoder = self.preparation.encoder
        return zip(encoder.features, encoder.places, strict=True)

    def _notation(self, feature: Feature) -> Notation:
        return self.preparation.style.columns.get(feature.name, Notation())

    def _unit(self, feature: Feature) -> str:
        notation = self._notation(feature)
        return _DAYS if notation.date else "seconds" if notation.time else notation.unit

    def _reading(self, feature: Feature, name: str, place: int, first: int, digits: int) -> str:
        signal = f"({name} == {feature.categories[place - first]!r})" if feature.categories else name
        centre, spread = self.scaling.centre[place], self.scaling.spread[place]
        if not feature.categories and centre:
            # A date's digits go on its distance from 1970, so it needs more of them.
            finer = min(digits + max(int(np.log10(abs(centre) / spread)), 0), 17)
            signal = f"({name} {'+' if centre < 0 else '-'} {_number(abs(centre), finer)})"
        return f"asinh({signal}/{_number(spread, digits)})" if self.scaling.compress[place] else signal

    def _unscaled(self) -> Network:
        """The same network on the signals of `_reading`."""
        scaling, bias = self.scaling, self.network.n_inputs
        slopes = 1 / np.where(scaling.compress, 1, scaling.spread) / scaling.scale
        offsets = -scaling.mean / scaling.scale

        def unscaled(node: Node) -> Node:
            shift = sum(weight * offsets[source] for source, weight in node.links if source < bias)
            links = [(s, weight * slopes[s] if s < bias else weight) for s, weight in node.links]
            return Node(node.activation, (*links, (bias, shift)) if shift else tuple(links))

        # Every row starts from values of 0, so a backward link reads nothing.
        return Network(bias, tuple(map(unscaled, self.network.without_memory().nodes)), self.network.outputs)

    def _scaled(self, place: int, x: Real) -> Real:
        """One input, as `Scaling` makes it."""
        centre, spread, compress, mean, scale, median = (each[place] for each in self.scaling)
        z = (filled(x, median) - centre) / spread
        return named(f"z{place}", clip(((asinh(z) if compress else z) - mean) / scale, LIMIT))

    def _probabilities(self, scores: Sequence[Real]) -> list[Real]:
        """As `Calibration` gives them. With one score for two classes, the first's is 0."""
        sharpness, blend, shares = self.calibration
        if len(scores) == 1:
            second = named("chance", logistic(sharpness * scores[0]), is_shown=False)
            chances = [1.0 - second, second]
        else:
            largest = named("largest", reduce(maximum, scores))
            odds = [named(f"odds{place}", exp(sharpness * (score - largest))) for place, score in enumerate(scores)]
            total = named("all_odds", sum(odds))
            chances = [each / total for each in odds]
        shares = np.broadcast_to(shares, len(chances))
        return [(1 - blend) * chance + blend * share for chance, share in zip(chances, shares, strict=True)]


def _number(value: float, digits: int) -> str:
    return Equations("", digits).number(value)
