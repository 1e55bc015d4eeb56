"""A model that is one network, from a table's cells to the probabilities: as equations, and as C or Python."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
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
from neuro.symbolic import Memory, Real, Tape, clip, exp, maximum, named
from neuro.symbolic.functions import asinh
from neuro.symbolic.languages import Equations

_DAYS = "days since 1970"


@dataclass(frozen=True)
class Formula:
    preparation: Preparation
    scaling: Scaling
    network: Network
    calibration: Calibration
    labels: Sequence[Any]

    def export(self, path: PathLike, overwrite: bool) -> None:
        code, outputs = Code(path), [f"score{place}" for place in range(len(self.network.outputs))]
        # An input that is always 0 has no place in the export.
        read = [place for feature, places in self._columns if not feature.silent for place in places]
        cells = dict(zip(read, array_of(Tape(), "inputs", len(read)), strict=True))
        inputs = [self._scaled(place, cells.get(place)) for place in range(self.network.n_inputs)]
        chances = self._probabilities(step_network(self.network, Memory(), inputs, outputs))
        code.add("model", {f"p{place}": chance for place, chance in enumerate(chances)})
        columns = [
            {
                "name": feature.name,
                "categories": feature.categories,
                "unit": self._unit(feature),
                "plain": self.preparation.notation(feature) in (Notation(), Notation(".")),
                "width": -1 if feature.silent else len(feature.categories),
                "used": not feature.silent,
                "median": feature.median or 0.0,
            }
            for feature, _ in self._columns
        ]
        code.write(
            "classifiers.common/model",
            overwrite,
            columns=columns,
            labels=list(self.labels),
            missing=list(self.preparation.missing),
            sentinels=list(self.preparation.style.sentinels),
            n_inputs=len(read) or 1,
            days=_DAYS,
        )

    def equations(self, digits: int) -> str:
        features, labels = self.preparation.encoder.features, [str(label) for label in self.labels]
        names = identifiers([*(f.name for f in features), *(f"{k}_{c}" for k in ("score", "p") for c in labels)])
        variables, scores, chances = np.split(names, [len(features), len(features) + len(labels)])
        notes, gaps, readings = [], [], []
        for (feature, inputs), name in zip(self._columns, variables, strict=True):
            readings += [self._reading(feature, name, each, inputs.start, digits) for each in inputs]
            if feature.silent:
                continue
            if name != re.sub("[-. ]", "_", feature.name) or self._unit(feature):
                unit = f", in {self._unit(feature)!r}" if self._unit(feature) else ""
                notes.append(f"{name} is the column {feature.name!r}{unit}.")
            if not feature.categories:
                gaps.append(f"if {name} is None: {name} = {_number(feature.median or 0.0, digits)}")
        if unused := [repr(feature.name) for feature in features if feature.silent]:
            notes.append(f"Not used: {', '.join(unused)}.")
        signals = list(map(Tape().input, readings))
        outputs = scores[-len(self.network.outputs) :].tolist()
        found = self._probabilities(step_network(self._unscaled(), Memory(), signals, outputs))
        heading = ["A missing number is None, and a missing category is ''.", *notes]
        results = dict(zip(chances.tolist(), found, strict=True))
        return page(results, Memory(), digits, heading, taken=variables.tolist(), before=gaps)

    @property
    def _columns(self) -> Iterator[tuple[Feature, range]]:
        encoder = self.preparation.encoder
        return zip(encoder.features, encoder.places, strict=True)

    def _unit(self, feature: Feature) -> str:
        notation = self.preparation.notation(feature)
        if notation.is_guessed:
            return f"seconds, where 1:30 is {5400 if notation.times == 'hours' else 90}"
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
        slopes = ~scaling.is_idle / np.where(scaling.compress, 1, scaling.spread) / scaling.scale
        offsets = np.append(-scaling.mean / scaling.scale, 1.0)  # the last is the bias

        def unscaled(node: Node) -> Node:
            shift = sum(weight * offsets[source] for source, weight in node.links if source <= bias)
            inputs = [(each, weight * slopes[each]) for each, weight in node.links if each < bias and slopes[each]]
            links = [*inputs, *(link for link in node.links if link[0] > bias)]
            return Node(node.activation, (*links, (bias, shift)) if shift else tuple(links))

        # Every row starts from values of 0, so a backward link reads nothing.
        return Network(bias, tuple(map(unscaled, self.network.without_memory().nodes)), self.network.outputs)

    def _scaled(self, place: int, x: Real | None) -> Real:
        """One input, as `Scaling` makes it. The template has filled any gap."""
        if x is None or self.scaling.is_idle[place]:
            return 0.0
        centre, spread, compress, mean, scale, _ = (each[place] for each in self.scaling)
        z = (x - centre) / spread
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
