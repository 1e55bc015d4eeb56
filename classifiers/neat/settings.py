"""The two presets of the NEAT-DBM classifier."""

from dataclasses import dataclass, replace

from classifiers.neat.evaluation import DIFFERENTIABLE
from neuro import neat
from neuro.neat import MutationOdds, NEATConfig

MAX_LINKS = 50_000


@dataclass(frozen=True)
class Settings:
    neat: NEATConfig
    generations: int
    spare_links: int  # the limit on connections is raised to leave this many beyond the minimal network
    passes: int = 0  # of gradient descent, for each child
    final_passes: int = 0  # for the champion, on all rows
    decay: float = 0.0
    link_cost: float = 0.0
    search_rows: int | None = None

    def neat_for(self, n_inputs: int, n_classes: int) -> NEATConfig:
        minimal = (n_inputs + 1) * n_classes
        if minimal + self.spare_links > MAX_LINKS:
            raise ValueError(
                f"{n_inputs:,} columns and {n_classes:,} classes need {minimal:,} connections from the start, over "
                f"NEAT's limit of {MAX_LINKS - self.spare_links:,}; use BAIS or an ELM"
            )
        return replace(self.neat, max_connections=max(self.neat.max_connections or 60, minimal + self.spare_links))


PRESETS = {
    "default": Settings(
        NEATConfig(
            population=12,
            recurrent=False,
            activations=DIFFERENTIABLE,
            odds=MutationOdds(0.15, 0.05, 0.15, 0.05, 0.35, 0.05, 0.20),
            largest_step=1.0,
            node_beside_link=1.0,
            node_fanout=1.0,
        ),
        generations=100,
        spare_links=1_000,
        passes=40,
        final_passes=300,
        decay=0.3,
        link_cost=1.2,
        search_rows=6_000,
    ),
    "paper": Settings(neat.PRESETS["paper"], generations=500, spare_links=10),
}
