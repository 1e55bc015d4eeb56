"""Whether a controller that holds a trial goes on holding it: for ten minutes, and after a push."""

from typing import NamedTuple

from rip_env.controllers.traced import TracedController, only_balances
from rip_env.evaluation.trials import trial_scores
from rip_env.simulation.realism import Realism
from rip_env.simulation.task import PUSHED, TASK, Task

COUNT = 64
LONG = Task(seconds=600.0)


class Endurance(NamedTuple):
    """Of the trials that are `held` for ten seconds, so many are held at the end."""

    held: int
    after_ten_minutes: int
    after_a_push: int | None  # None for a controller that cannot swing up again

    def describe(self) -> str:
        text = f"Of {self.held} held trials, {self.after_ten_minutes} are still held after ten minutes"
        if self.after_a_push is None:
            return text
        return f"{text}, and {self.after_a_push} after a push of {PUSHED.push:g} rad/s"


def endurance_of(controller: TracedController, uncertainty: str, threads: int | None = None) -> Endurance:
    """Run the same COUNT trials under each task, with the guard. They are drawn as the verdict's are."""
    realism, lifted = Realism.of(controller.rig, uncertainty), only_balances(controller)
    held, *others = (
        trial_scores(controller, controller.rig, COUNT, threads, realism, task=task).held
        for task in ((TASK, LONG) if lifted else (TASK, LONG, PUSHED))
    )
    counts = [int((held & each).sum()) for each in others]
    return Endurance(int(held.sum()), counts[0], None if lifted else counts[1])
