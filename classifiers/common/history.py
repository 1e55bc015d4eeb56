"""A search's course, a row a generation."""

from typing import Any

import pandas as pd

from neuro.search.loop import Loop


class History:
    """A callback for the loop."""

    def __init__(self) -> None:
        self.rows: list[tuple[int, int, float, float, int]] = []

    def __call__(self, loop: Loop[Any]) -> None:
        costs = loop.optimizer.costs  # in rising order
        median = (costs[len(costs) // 2] + costs[(len(costs) - 1) // 2]) / 2
        self.rows.append((loop.generation, loop.evaluations, costs[0], median, len(costs)))

    def to_pandas(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=["generation", "evaluations", "best_cost", "median_cost", "population"])
