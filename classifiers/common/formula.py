"""A model that is one network, from a table's cells to the probabilities: as equations, and as C or Python."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from classifiers.columns.encoder import Feature
from classifiers.columns.notation import Notation
from classifiers.columns.preparation import Preparation
from classifiers.common.calibration import Calibration
from classifiers.common.scaling import LIMIT, Scaling
from neuro.io.files import PathLike
from neuro.network import Network, Node
from neuro.network.code import export_network
from neuro.network.equations import Reading, identifiers, node_lines, node_names, number, page

_DAYS = "days since 1970"


@dataclass(frozen=True)
class Formula:
    preparation: Preparation
    scaling: Scaling
    network: Network
    calibration: Calibration
    labels: Sequence[Any]

    def export(self, path: PathLike, overwrite: bool) -> None:
        scaling, (sharpness, blend, shares) = self.scaling, self.calibration
        parts = scaling.median, scaling.centre, scaling.spread, scaling.compress, scaling.mean, scaling.scale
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
        export_network(
            self.network,
            path,
            overwrite,
            "classifiers.common/model",
            columns=columns,
            labels=list(self.labels),
            missing=list(self.preparation.missing),
            sentinels=list(self.preparation.style.sentinels),
            scaling=[tuple(row) for row in np.column_stack(parts).tolist()],
            reach=LIMIT,
            days=_DAYS,
            sharpness=float(sharpness),
            blend=float(blend),
            shares=np.broadcast_to(shares, len(self.labels)).tolist(),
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
                gaps.append(f"if {name} is None: {name} = {number(self.scaling.median[inputs.start], digits)}")
        if unused := [repr(feature.name) for feature, inputs in self._columns if self._read.isdisjoint(inputs)]:
            notes.append(f"Not used: {', '.join(unused)}.")
        network, scores = self._unscaled(), scores[-len(self.network.outputs) :]
        lines = node_lines(network, readings, node_names(network, scores.tolist()), "", digits)
        heading = ["A missing number is None, and a missing category is ''.", *notes]
        return page([*gaps, *lines, *self._probabilities(scores.tolist(), chances.tolist(), digits)], "", heading)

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

    def _reading(self, feature: Feature, name: str, place: int, first: int, digits: int) -> Reading:
        signal = f"({name} == {feature.categories[place - first]!r})" if feature.categories else name
        centre, spread = self.scaling.centre[place], self.scaling.spread[place]
        if not feature.categories and centre:
            # A date's digits go on its distance from 1970, so it needs more of them.
            finer = min(digits + max(int(np.log10(abs(centre) / spread)), 0), 17)
            signal = f"({name} {'+' if centre < 0 else '-'} {number(abs(centre), finer)})"
        return Reading(f"asinh({signal}/{number(spread, digits)})" if self.scaling.compress[place] else signal)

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

    def _probabilities(self, scores: list[str], chances: list[str], digits: int) -> Iterator[str]:
        sharpness, blend, shares = self.calibration
        if sharpness != 1:
            scores = [f"{number(sharpness, digits)}*{name}" for name in scores]

        def blended(term: str, share: float) -> str:
            return f"{number(1 - blend, digits)}*{term} + {number(blend * share, digits)}" if blend else term

        shares = np.broadcast_to(shares, len(chances))
        if len(scores) == 1:
            yield f"{chances[1]} = {blended(f'logistic({scores[0]})', shares[1])}"
            yield f"{chances[0]} = 1 - {chances[1]}"
            return
        yield f"shares = softmax([{', '.join(scores)}])"
        for place, name in enumerate(chances):
            yield f"{name} = {blended(f'shares[{place}]', shares[place])}"
