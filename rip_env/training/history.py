"""A row for each generation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from neuro import Loop
from rip_env.training.champion import Champion

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    "generation",
    "attempt",
    "phase",
    "evaluations",
    "best_cost",
    "median_cost",
    "species",
    "champion_generation",
    "champion_cost",
    "champion_solved",
    "champion_starts_solved",
    "champion_connections",
)


class History:
    """It holds no times, so that a resumed run's history equals an unbroken one's."""

    def __init__(self) -> None:
        self._rows: list[list[Any]] = []

    def record(self, loop: Loop[Any], attempt: int, phase: str, species: int, champion: Champion) -> None:
        costs = loop.optimizer.costs
        search = [loop.evaluations, float(costs[0]), float(costs[len(costs) // 2]), species]
        best = [
            champion.generation,
            champion.cost,
            champion.solved,
            champion.starts_solved,
            len(champion.network.links),
        ]
        self._rows.append([loop.generation, attempt + 1, phase, *search, *best])

    def latest(self) -> dict[str, Any]:
        return dict(zip(COLUMNS, self._rows[-1], strict=True))

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._rows, columns=COLUMNS)

    def state(self) -> dict[str, Any]:
        return {"rows": self._rows}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._rows = list(state["rows"])
