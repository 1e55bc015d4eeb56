"""The paper's population, taken from minimal networks through a problem's phases. Its leader becomes a founder."""

from collections.abc import Mapping
from typing import Any

from neuro.neat.config import NEATConfig
from neuro.neat.genome import Genomes
from neuro.neat.optimizer import NEAT
from neuro.neat.packing import pack
from neuro.network import Network, Networks
from neuro.search.loop import Evaluation, Loop
from neuro.search.problem import Problem, Stage, Step, worst_if_not_finite
from neuro.search.run import Streams

GATE_EVERY = 5  # generations between tries at passing a phase
_GENES, _CASES = range(2)  # random streams


class Population:
    def __init__(
        self,
        problem: Problem[Networks, Network],
        shape: tuple[int, int],
        config: NEATConfig,
        streams: Streams,
        number: int,
        setbacks: int,
    ) -> None:
        self._problem, self._streams, self._number, self._setbacks = problem, streams, number, setbacks
        self._neat = NEAT(*shape, config, streams.sequence(_GENES, *[number] if number else []))
        self._loop = Loop(self._neat, self._evaluate)
        self.phase, self._age, self._draws = 0, 0, 0
        self._redraw()

    @property
    def leader(self) -> Network:
        return pack(self._neat.population[:1]).network(0)

    @property
    def remaining(self) -> int:
        """It is 0 at the end of the last phase, and once it is stuck in a gated one."""
        phases = self._problem.phases
        if self.phase == len(phases) or self._age >= phases[self.phase].generations:
            return 0
        return sum(GATE_EVERY if each.gated else each.generations for each in phases[self.phase :]) - (
            0 if phases[self.phase].gated else self._age
        )

    def step(self) -> Step:
        problem, neat, loop, phase = self._problem, self._neat, self._loop, self._problem.phases[self.phase]
        before = loop.evaluations
        costs = loop.run(loop.generation + 1).optimizer.costs
        self._age += 1
        mastered = costs[0] <= problem.target  # these cases have nothing more to teach
        if phase.gated:
            done = self._age % GATE_EVERY == 0 and problem.passes(self.leader, self.phase)
        else:
            done = self._age >= phase.generations
        if done:
            self.phase, self._age = self.phase + 1, 0
        due = loop.generation % problem.review_every == 0 or mastered or not self.remaining
        contender = self.leader if due or (loop.generation, self._number) == (1, 0) else None
        if self.remaining and (done or (problem.redraw_every and (mastered or self._age % problem.redraw_every == 0))):
            self._draws += 1
            self._redraw()
            neat.forget()
        return Step(phase.name, costs, loop.evaluations - before, neat.n_species, contender)

    def _redraw(self) -> None:
        self._stage = Stage(self.phase, 0, setbacks=self._setbacks)
        self._cases = self._problem.draw(self._stage, self._streams.rng(_CASES, self._number, self._draws))

    def _evaluate(self, genomes: Genomes) -> Evaluation:
        return Evaluation(self._problem.costs(pack(genomes), self._cases, self._stage))

    def state(self) -> dict[str, Any]:
        return {"phase": self.phase, "age": self._age, "draws": self._draws, "loop": self._loop.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.phase, self._age, self._draws = (int(state[key]) for key in ("phase", "age", "draws"))
        if not (0 <= self.phase < len(self._problem.phases) and self.remaining):
            raise ValueError("its phase is out of range")
        self._loop.restore(state["loop"])
        self._redraw()
        neat = self._neat
        if len(neat.costs) and (worst_if_not_finite(self._evaluate(neat.population).cost) != neat.costs).any():
            neat.forget()  # the problem has changed
