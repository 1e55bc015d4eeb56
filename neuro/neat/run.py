"""A run of NEAT-DBM on a user's problem: its history, progress, callback and checkpoint."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from neuro.checkpoint import Checkpointer
from neuro.errors import FunctionError, InputError
from neuro.loop import Loop
from neuro.neat.config import NEATConfig
from neuro.neat.genome import Genomes
from neuro.support.config import override
from neuro.support.files import PathLike
from neuro.support.formats import Format
from neuro.support.progress import progress_bar

RUN = Format("run", megabytes=1024)
Callback = Callable[[dict[str, Any]], object]
# For a problem of which nothing is known, and which may need memory.
GENERAL = NEATConfig(
    activations=("tanh", "relu", "abs"), start_with_changes=True, link_delay=0.3, node_leak=0.2, node_loop=0.2
)


def general_config(config: NEATConfig | Mapping[str, Any] | None, base: NEATConfig = GENERAL) -> NEATConfig:
    if config is not None and not isinstance(config, NEATConfig | Mapping):
        raise InputError(f'config is {config!r:.60}; give a NEATConfig, or a dict like {{"population": 100}}')
    return config if isinstance(config, NEATConfig) else override(base, config or {}, "config")


class Run:
    """A subclass runs a generation in `step`, and says when it is `solved`."""

    loop: Loop[Genomes]

    def __init__(self, request: Mapping[str, Any]) -> None:
        self.request = dict(request)  # what a resumed run must share with its checkpoint, as JSON values
        self.history: list[dict[str, Any]] = []

    def step(self) -> dict[str, Any]:
        """Returns the history's row."""
        raise NotImplementedError

    @property
    def solved(self) -> bool:
        raise NotImplementedError

    def note(self) -> str:
        raise NotImplementedError

    def result(self, broken: bool = False) -> Any:
        """`broken` says that the user's function must not be called again."""
        raise NotImplementedError

    def state(self) -> dict[str, Any]:
        return {"request": self.request, "history": list(self.history), "loop": self.loop.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.loop.restore(state["loop"])
        self.history = [dict(row) for row in state["history"]]

    def run(
        self, generations: int, progress: bool, callback: Callback | None, checkpoint: PathLike | None, resume: bool
    ) -> Any:
        """Whatever ends it, the checkpoint is left at the last whole generation."""
        self._open(checkpoint, resume)
        whole = self.state()

        def save() -> None:
            if checkpoint is not None and whole["history"]:
                RUN.save_archive(checkpoint, whole)

        save_when_due = Checkpointer(save, first=0)  # at once, so that a path that cannot be written loses no work
        try:
            with progress_bar("generation", generations, progress) as show:
                while len(self.history) < generations and not (self.history and self.solved):
                    self.history.append({"generation": len(self.history) + 1, **self.step()})
                    whole = self.state() if checkpoint is not None else whole
                    save_when_due(None)
                    show(len(self.history), self.note())
                    if callback and callback(dict(self.history[-1])) is True:
                        break
        except FunctionError as error:
            if self.history:
                error.result = self.result(broken=True)
                where = "" if checkpoint is None else f", and in {checkpoint}"
                error.args = (
                    f"{error}. The run up to generation {len(self.history)} is in this error's .result{where}",
                )
            raise
        finally:
            save()
        return self.result()

    def _open(self, checkpoint: PathLike | None, resume: bool) -> None:
        exists = checkpoint is not None and Path(checkpoint).exists()
        if exists and not resume:
            raise InputError(f"{checkpoint} exists; continue it with resume=True, or choose another checkpoint")
        if resume and not exists:
            raise InputError(f"{checkpoint}: there is no checkpoint to resume; name one, or leave out resume")
        if checkpoint is None or not resume:
            return
        saved = RUN.load_archive(checkpoint)
        try:
            differing = [key for key, value in self.request.items() if saved["request"].get(key) != value]
            if not differing:
                self.restore(saved)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise RUN.damaged(checkpoint, error) from None
        if differing:
            raise InputError(f"{checkpoint} was made with another {differing[0]}; give the same arguments to resume")
