"""The two presets of the NEAT-DBM classifier."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from classifiers.neat.evaluation import DIFFERENTIABLE
from neuro import neat
from neuro.neat import MutationOdds, NEATConfig

MAX_LINKS = 50_000
_SMALL_TABLE, _FULL_EFFORT = 500, 1_000  # rows


@dataclass(frozen=True)
class Settings:
    neat: NEATConfig
    generations: int
    spare_links: int  # the limit on connections is raised to leave this many beyond the minimal network
    passes: int = 0  # of gradient descent, for each child
    decay: float = 0.0
    link_cost: float = 0.0  # in nats, on a small table
    search_rows: int | None = None
    most_links: float = math.inf  # the user's limit, where nothing is pruned
    folds: int = 4  # of the cross-validation's four, those that are run

    def for_rows(self, n_rows: int) -> Self:
        """Each pass over a large table costs more and tells more, so it gets fewer."""
        if not self.passes or n_rows <= _FULL_EFFORT:
            return self
        share = max(_FULL_EFFORT / n_rows, 0.2)
        population, generations, passes = (
            round(count * share**0.5) for count in (self.neat.population, self.generations, self.passes)
        )
        search: dict[str, Any] = {
            "neat": replace(self.neat, population=population),
            "generations": generations,
            "passes": passes,
        }
        return replace(self, **search, folds=round(self.folds * share))

    def link_cost_on(self, n_rows: int) -> float:
        """A large table can afford more links than their count suggests, since weight decay holds each one back."""
        return self.link_cost * min(max(_SMALL_TABLE / n_rows, 0.15), 1.0)

    def neat_for(self, n_inputs: int, n_outputs: int) -> NEATConfig:
        minimal = (n_inputs + 1) * n_outputs
        if minimal + self.spare_links > MAX_LINKS:
            raise ValueError(
                f"{n_inputs:,} columns and {n_outputs:,} outputs need {minimal:,} connections from the start, over "
                f"NEAT's limit of {MAX_LINKS - self.spare_links:,}; use BAIS or an ELM"
            )
        room = max(self.neat.max_connections or 60, minimal + self.spare_links)
        return replace(self.neat, max_connections=int(min(room, self.most_links)))


PRESETS = {
    "default": Settings(
        NEATConfig(
            population=8,
            recurrent=False,
            activations=DIFFERENTIABLE,
            odds=MutationOdds(0.08, 0.03, 0.10, 0.02, 0.60, 0.02, 0.15),
            largest_step=1.0,
            node_beside_link=1.0,
            node_fanout=1.0,
        ),
        generations=80,
        spare_links=1_000,
        passes=40,
        decay=0.1,
        link_cost=1.2,
        search_rows=6_000,
    ),
    "paper": Settings(neat.PRESETS["paper"], generations=500, spare_links=10),
}
