"""The one driver of a search: its attempts, its champion and its history."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from threadpoolctl import threadpool_limits

from neuro.search.checkpoint import Checkpoint
from neuro.search.problem import Champion, Problem, Score, Step

Callback = Callable[[dict[str, Any]], object]


class Streams(NamedTuple):
    """Random numbers that depend on the seed and on what they are for, so that none has to be saved."""

    seed: int
    attempt: int = 0

    def sequence(self, *key: int) -> np.random.SeedSequence:
        return np.random.SeedSequence([self.seed, self.attempt], spawn_key=key)

    def rng(self, *key: int) -> np.random.Generator:
        return np.random.default_rng(self.sequence(*key))


class Search(Protocol):
    """One attempt at a problem."""

    @property
    def remaining(self) -> int:
        """About so many generations are to come. It is 0 once the attempt is over."""

    def step(self) -> Step: ...

    def finalist(self) -> Any:
        """The best that it has if it must stop now, or None. It changes nothing."""


class SavedSearch(Search, Protocol):
    """What a run with a checkpoint needs besides. A step replaces the arrays of its state, and never changes them."""

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: Mapping[str, Any]) -> None: ...

    def parse(self, candidate: Any) -> Any:
        """A checked candidate from its saved form."""


class Method(Protocol):
    def search(self, problem: Problem[Any, Any], streams: Streams) -> Search: ...


class Run:
    """Attempts follow one another until a champion is good enough, or `restarts` are used up.

    With a `patience`, an attempt is dropped after so many generations without progress.
    """

    def __init__(
        self, problem: Problem[Any, Any], method: Method, seed: int, restarts: int = 0, patience: int | None = None
    ) -> None:
        self.problem, self.method, self.seed, self._patience = problem, method, seed, patience
        self.history: list[dict[str, Any]] = []  # with no times, so that a resumed run's equals an unbroken one's
        self.champions: list[Champion] = []
        self._attempt, self._last_attempt, self._evaluations = 0, restarts, 0
        self._losses: list[float] = []  # the best of this attempt, at each of its generations
        self._search: Search | None = method.search(problem, Streams(seed))  # None between attempts

    @property
    def champion(self) -> Champion:
        return self.champions[-1]

    @property
    def solved(self) -> bool:
        return bool(self.champions) and self.champion.score.loss <= self.problem.target

    @property
    def planned(self) -> int:
        """The generation at which this attempt ends."""
        return len(self.history) + (self._search.remaining if self._search else 0)

    def run(
        self, generations: int | None = None, callback: Callback | None = None, checkpoint: Checkpoint | None = None
    ) -> list[Champion]:
        """Up to `generations` in all, or to the run's own end. Returns every champion, the last of which is the best.

        A callback ends the run by returning True. Whatever ends it, the checkpoint is left at a whole generation.
        """
        whole = self.state() if checkpoint else {}
        with threadpool_limits(1):  # BLAS would add up in an order that depends on its threads
            try:
                for row in self._rows(generations):
                    if checkpoint:
                        whole = self.state()
                        checkpoint.save_when_due(whole)
                    if callback and callback(dict(row)) is True:
                        break
            finally:
                if checkpoint and whole["history"]:
                    checkpoint.save(whole)
            return self._with(self._search.finalist() if self._search and not self.solved else None)[0]

    def _rows(self, generations: int | None) -> Iterator[dict[str, Any]]:
        while not self.solved and (not self._finished if generations is None else len(self.history) < generations):
            self.history.append({"generation": len(self.history) + 1, **self._step()})
            yield self.history[-1]

    @property
    def _finished(self) -> bool:
        return self._search is None and (self.champion.score.is_sufficient or self._attempt >= self._last_attempt)

    def _step(self) -> dict[str, Any]:
        problem, generation = self.problem, len(self.history) + 1
        if self._search is None:
            self._attempt, self._losses = self._attempt + 1, []
            self._search = self.method.search(problem, Streams(self.seed, self._attempt))
        if not problem.repeatable and problem.redraw_every and len(self.history) % problem.redraw_every == 0:
            self._rescore()  # so that luck does not keep its place
        step = self._search.step()
        self._evaluations += step.evaluations
        self.champions, loss = self._with(step.contender, generation)
        self._losses.append(min([loss, *self._losses[-1:]]))
        if not self._search.remaining or self._stuck():
            self._search = None
        return problem.record(step, self.champion, {"attempt": self._attempt + 1, "evaluations": self._evaluations})

    def _with(self, contender: Any, generation: int | None = None) -> tuple[list[Champion], float]:
        """The champions after a contender's challenge, and its loss."""
        if contender is None:
            return self.champions, math.inf
        score = self._validate(contender)
        if self.champions and score.loss >= self.champion.score.loss:
            return self.champions, score.loss
        return [*self.champions, Champion(generation or len(self.history), contender, score)], score.loss

    def _validate(self, candidate: Any) -> Score:
        score = self.problem.validate(candidate)
        return score if math.isfinite(score.loss) else score._replace(loss=math.inf)

    def _rescore(self) -> None:
        if self.champions:
            rescored = self.champion._replace(score=self._validate(self.champion.candidate))
            self.champions = [*self.champions[:-1], rescored]

    def _stuck(self) -> bool:
        """Whether the last `patience` generations gained under 1% of the loss, the gain so far and the way to go."""
        losses, patience = self._losses, self._patience
        if not patience or len(losses) <= patience:
            return False
        now = losses[-1]
        scale = min(abs(now), losses[0] - now, now - self.problem.target)
        return not losses[-patience - 1] - now > 0.01 * scale

    def state(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "attempt": self._attempt,
            "last_attempt": self._last_attempt,
            "evaluations": self._evaluations,
            "merits": list(self._losses) if self._patience else [],
            "history": list(self.history),
            "champions": [[each.generation, each.candidate, each.score.loss] for each in self.champions],
            "search": self._search and cast(SavedSearch, self._search).state(),
        }

    def resume(self, checkpoint: Checkpoint, state: Mapping[str, Any]) -> None:
        """Continue from a saved state. The champion is scored again, since the problem may have changed."""
        with checkpoint.reading():
            self.seed, self._attempt, self._last_attempt, self._evaluations = (
                int(state[key]) for key in ("seed", "attempt", "last_attempt", "evaluations")
            )
            self._losses = [float(loss) for loss in state["merits"]]
            self.history = [dict(row) for row in state["history"]]
            search = cast(SavedSearch, self.method.search(self.problem, Streams(self.seed, self._attempt)))
            self.champions = [
                Champion(int(generation), search.parse(candidate), Score(float(loss)))
                for generation, candidate, loss in state["champions"]
            ]
            if bool(self.champions) != bool(self.history):
                raise ValueError("it has a history without champions, or champions without a history")
            if state["search"]:
                search.restore(state["search"])
            self._search = search if state["search"] or not self.history else None
        before = [each.score.loss for each in self.champions[-1:]]
        self._rescore()
        if before != [each.score.loss for each in self.champions[-1:]]:
            self._losses = []
