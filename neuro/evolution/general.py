"""NEAT-DBM on a problem of which nothing is known: its defaults, and its run with a progress bar and a checkpoint."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from neuro.errors import FunctionError, InputError
from neuro.evolution.method import NEATDBM
from neuro.io.config import override, to_dict
from neuro.io.console import progress_bar
from neuro.io.files import PathLike
from neuro.io.formats import Format
from neuro.io.outputs import is_replaceable
from neuro.neat.config import NEATConfig
from neuro.network import Network
from neuro.search.checkpoint import Checkpoint
from neuro.search.problem import Champion, Phase
from neuro.search.run import Callback, Run

R = TypeVar("R")
GENERAL = NEATConfig(
    activations=("tanh", "relu", "abs"), start_with_changes=True, link_delay=0.3, node_leak=0.2, node_loop=0.2
)
MEMORY_KEYS = ("start_with_changes", "link_delay", "node_leak", "node_loop", "node_integrator")
PHASES = (Phase("population", 60),)
LIFE = 200  # generations of a species
MAX_MINIMAL = 10_000  # connections in the minimal network


def _onto_the_driver(saved: dict[str, Any]) -> dict[str, Any]:
    """From version 1, which had only a population."""
    request, history = saved["request"], saved["history"]
    if "champion" in saved:  # of a policy
        request, (loss, network) = request | {"scaling": saved["scaling"]}, saved["champion"]
        loss = -loss
    else:
        loss, network = min(filter(None, saved["best"]), key=lambda pair: pair[0])
    population = {"phase": 0, "age": 0, "draws": 0, "loop": saved["loop"]}
    run = {"seed": request["seed"] or 0, "attempt": 0, "last_attempt": 0, "evaluations": saved["loop"]["evaluations"]}
    run |= {"merits": [], "history": history, "champions": [[len(history), network, loss]]}
    run["search"] = {"leaders": [], "population": population, "species": [], "shown": None}
    return {"request": request, "seconds": 0.0, "run": run}


def _without_products(saved: dict[str, Any]) -> dict[str, Any]:
    """From version 2, which had neither product nodes nor integrating ones."""
    config = saved["request"]["config"] | {"node_integrator": 0.0, "node_product": 0.0}
    return saved | {"request": saved["request"] | {"config": config}}


RUN = Format("run", megabytes=1024, migrations=(_onto_the_driver, _without_products))


def general_config(config: NEATConfig | Mapping[str, Any] | None, recurrent: bool) -> NEATConfig:
    """Unless `config` says otherwise, there is memory if `recurrent` is true or a key asks for a kind of it."""
    if isinstance(config, NEATConfig):
        return config
    if config is not None and not isinstance(config, Mapping):
        raise InputError(f'config is {config!r:.60}; give a NEATConfig, or a dict like {{"population": 100}}')
    changes = dict(config or {})
    return override(GENERAL, {"recurrent": recurrent or any(map(changes.get, MEMORY_KEYS))} | changes, "config")


def general_method(n_inputs: int, n_outputs: int, config: NEATConfig, start: Network | None = None) -> NEATDBM:
    if (minimal := (n_inputs + 1) * n_outputs) > MAX_MINIMAL:
        raise InputError(
            f"the minimal network has {minimal:,} connections, past {MAX_MINIMAL:,}; use fewer inputs or outputs"
        )
    leaky_nodes = int(config.node_leak > 0)
    return NEATDBM(n_inputs, n_outputs, config, 1, LIFE, leaky_nodes, endless=True, start=start)


class Call:
    """A call of `evolve` or `evolve_policy`. `saved` is the request of the run that it resumes, or is empty."""

    def __init__(self, checkpoint: PathLike | None, resume: bool, overwrite: bool) -> None:
        if checkpoint is None and resume:
            raise InputError("there is no checkpoint to resume; name one, or leave out resume")
        if resume and overwrite:
            raise InputError("resume continues the checkpoint, and overwrite replaces it; give only one")
        if checkpoint is not None and not (resume or overwrite or is_replaceable(Path(checkpoint))):
            raise InputError(f"{checkpoint} exists; continue it with resume=True, or replace it with overwrite=True")
        self.checkpoint = None if checkpoint is None else Checkpoint(checkpoint, RUN)
        self._state = self.checkpoint.load() if self.checkpoint and resume else None
        self.saved = self.checkpoint.request if self.checkpoint else {}

    def begin(self, run: Run, request: Mapping[str, Any], config: NEATConfig, **kept: Any) -> None:
        """A resumed run must share `request`, as JSON values, with its checkpoint. `kept` is only saved."""
        if not self.checkpoint:
            return
        request = {**request, "config": to_dict(config) | {"population": None}}  # it may grow on resuming
        if self._state is not None:
            if differing := [key for key, value in request.items() if self.saved.get(key) != value]:
                raise InputError(
                    f"{self.checkpoint.path} was made with another {differing[0]}; give the same arguments to resume"
                )
            run.resume(self.checkpoint, self._state)
        self.checkpoint.request = {**request, **kept}

    def finish(
        self,
        run: Run,
        generations: int,
        note: Callable[[dict[str, Any]], str] | None,
        callback: Callback | None,
        result: Callable[[Champion], R],
    ) -> R:
        """`note` gives the progress bar's text from a row of the history. Without it there is no bar."""
        try:
            with progress_bar("generation", generations, note is not None) as show:

                def after(row: dict[str, Any]) -> object:
                    show(row["generation"], note(row) if note else "")
                    return callback and callback(row)

                return result(run.run(generations, after, self.checkpoint)[-1])
        except FunctionError as error:
            if run.history:
                error.result = result(run.champion)
                where = f", and in {self.checkpoint.path}" if self.checkpoint else ""
                error.args = (
                    f"{error}. The run up to generation {len(run.history)} is in this error's .result{where}",
                )
            raise
