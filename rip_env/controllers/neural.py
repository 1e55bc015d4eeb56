"""An evolved controller, and its file."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic.dataclasses import dataclass

from neuro.compiled.jit import kernel
from neuro.compiled.lanes import store, zeros
from neuro.compiled.threads import Threads
from neuro.errors import InputError
from neuro.network import Network, Networks
from neuro.support.config import CHECKED, Finite, parse, to_dict
from neuro.support.files import PathLike
from neuro.support.formats import Format
from rip_env.controllers import BatchLaw
from rip_env.controllers.rollout import HUGE_WEIGHT, rollout
from rip_env.controllers.wiring import MEMORY, Wiring, check_signals, command, sense
from rip_env.physics.dynamics import load_state
from rip_env.physics.plant import Plant
from rip_env.physics.rig import Rig
from rip_env.simulation.rates import RateFilter
from rip_env.simulation.scoring import Scores
from rip_env.task.scenarios import check_state

CONTROLLER = Format("controller", megabytes=8)
CHAMPIONS = Format("champions", megabytes=256)
CONTROLLER_FILE, CHAMPIONS_FILE = "controller.json", "champions.json"


@dataclass(frozen=True, config=CHECKED)
class Input:
    signal: str
    scale: Finite


@dataclass(frozen=True, config=CHECKED)
class Controller:
    """A recurrent network with its input scaling and the rig that it was evolved for.

    With a `rate_filter` it reads only the angles, and estimates their rates itself.
    """

    rig: Rig
    inputs: tuple[Input, ...]
    mirror: bool
    network: Network
    rate_filter: RateFilter | None = None

    def __post_init__(self) -> None:
        check_signals([item.signal for item in self.inputs])
        if (self.network.n_inputs, len(self.network.outputs)) != (len(self.inputs), 1):
            raise ValueError(f"the network must have {len(self.inputs)} inputs, as 'inputs' has, and one output")
        self.__dict__.update(  # derived from the frozen fields, or working memory
            _wiring=Wiring.of(
                {item.signal: item.scale for item in self.inputs},
                self.mirror,
                self.rig.motor.max_voltage,
                self.rate_filter,
            ),
            _networks=Networks.of([self.network]),
            _values=np.zeros((1, self.network.n_values + MEMORY, 2)),
        )

    @property
    def packed(self) -> tuple[Wiring, Networks]:
        return self.__dict__["_wiring"], self.__dict__["_networks"]

    @functools.cached_property
    def has_huge_weight(self) -> bool:
        """If so, its runs count as diverged."""
        return any(abs(weight) > HUGE_WEIGHT for _, _, weight in self.network.links)

    def reset(self) -> None:
        """Clear the network's memory. Call it before each run."""
        self.__dict__["_values"].fill(0)

    def act(self, state: ArrayLike) -> float:
        """Volts for the next 10 ms, from (θ, α, θ̇, α̇). α may be wrapped or not."""
        return self._volts(self.__dict__["_values"], check_state(state, limit=np.inf)[:, None]).item()

    def batch(self, count: int) -> BatchLaw:
        return functools.partial(self._volts, np.zeros((count, *self.__dict__["_values"].shape[1:])))

    def _volts(self, values: NDArray[np.float64], states: NDArray[np.float64]) -> NDArray[np.float64]:
        actions = np.empty((1, len(values)))
        _act(*self.packed, np.array(states.reshape(4, len(values)), np.float64, order="C"), values, actions)
        return actions[0] * self.rig.motor.max_voltage

    def scores(self, plant: Plant, starts: NDArray[np.float64], threads: Threads) -> Scores:
        return rollout(plant, *self.packed, starts, threads)

    def save(self, path: PathLike) -> None:
        CONTROLLER.save_json(path, to_dict(self))

    @classmethod
    def load(cls, path: PathLike, generation: int | None = None) -> Self:
        """From a file or a run's folder. With `generation`, the run's champion as it was then."""
        file = Path(path, CONTROLLER_FILE) if Path(path).is_dir() else Path(path)
        final = parse(cls, CONTROLLER.load_json(file), file)
        if generation is None:
            return final
        lineage = file.with_name(CHAMPIONS_FILE)
        networks = parse(dict[int, Network], CHAMPIONS.load_json(lineage).get("networks"), lineage)
        if not networks or networks[max(networks)] != final.network:
            raise InputError(f"{lineage} is from another run than {file}; keep a run's files together")
        if generation < min(networks):
            raise InputError(f"{lineage}: there is no champion before generation {min(networks)}")
        network = networks[max(since for since in networks if since <= generation)]
        return parse(cls, to_dict(final) | {"network": network}, lineage)


def save_champions(path: PathLike, champions: Mapping[int, Controller]) -> None:
    CHAMPIONS.save_json(path, {"networks": {str(since): to_dict(item.network) for since, item in champions.items()}})


@kernel
def _act(wiring: Wiring, networks: Networks, states: NDArray[Any], values: NDArray[Any], actions: NDArray[Any]) -> None:
    one = zeros(values, 1)
    for i in range(len(values)):
        sense(wiring, load_state(states, i, one), values[i])
        store(actions, 0, i, command(wiring, networks, values[i], one))
