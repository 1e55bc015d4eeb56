"""An evolved controller, and its file."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.network import Network, Networks
from neuro.support.config import CHECKED, Finite, parse, to_dict
from neuro.support.files import PathLike
from neuro.support.formats import Format
from rip_env.controllers import BatchLaw
from rip_env.controllers.network_law import NetworkLaw, act
from rip_env.controllers.wiring import MEMORY, Wiring, check_signals
from rip_env.physics.rig import Rig
from rip_env.simulation.rates import RateFilter
from rip_env.task.scenarios import check_state

# Version 2 adds keys to the rig, and their defaults are what version 1 meant.
CONTROLLER = Format("controller", megabytes=8, migrations=(dict,))
CHAMPIONS = Format("champions", megabytes=256)
CONTROLLER_FILE, CHAMPIONS_FILE = "controller.json", "champions.json"


@dataclass(frozen=True, config=CHECKED)
class Input:
    signal: str
    scale: Finite


@dataclass(frozen=True, config=CHECKED)
class Controller:
    """An evolved recurrent network, with its input scaling and the rig that it was evolved for.

    `evolve_controller` makes one, and `Controller.load` reads one.

    Parameters
    ----------
    rig : Rig
        The rig that it was evolved for.
    inputs : tuple of Input
        Each input's ``signal`` and ``scale``.
    mirror : bool
        Whether the action is ½ (f(x) − f(−x)), with f the network.
    network : Network
        It has one output, the share of the drive's limit.
    rate_filter : float, optional
        If given, the controller reads only the angles and estimates their rates, with this weight on the newest
        difference. The weight is that for 10 ms, and is converted to the rig's period.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.evolve_controller(generations=2).controller.save("controller.json")
    >>> controller = rip_env.Controller.load("controller.json")
    >>> controller.reset()
    >>> abs(controller.act([0.0, 0.1, 0.0, 0.0])) <= controller.rig.motor.max_voltage
    True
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
        wiring = Wiring.of({item.signal: item.scale for item in self.inputs}, self.mirror, self.rig, self.rate_filter)
        self.__dict__["_law"] = NetworkLaw(wiring, Networks.of([self.network]))  # the fields are frozen
        self.__dict__["_values"] = np.zeros((1, self.network.n_values + MEMORY, 2))

    @property
    def law(self) -> NetworkLaw:
        return self.__dict__["_law"]

    def reset(self) -> None:
        """Clear the network's memory. Call it before each run."""
        self.__dict__["_values"].fill(0)

    def act(self, state: ArrayLike) -> float:
        """Give the command for the next period.

        Parameters
        ----------
        state : array_like of shape (4,)
            θ and α in rad, then their rates in rad/s. α may be wrapped or not.

        Returns
        -------
        float
            The command, in the drive's unit and within its limit.
        """
        return self._commands(self.__dict__["_values"], check_state(state, limit=np.inf)[:, None]).item()

    def batch(self, count: int) -> BatchLaw:
        """Make freshly reset copies of the controller, to run side by side.

        Parameters
        ----------
        count : int
            The number of copies.

        Returns
        -------
        callable
            A function from states of shape (4, count) to commands of shape (count,).
        """
        return functools.partial(self._commands, np.zeros((count, *self.__dict__["_values"].shape[1:])))

    def _commands(self, values: NDArray[np.float64], states: NDArray[np.float64]) -> NDArray[np.float64]:
        commands = np.empty((1, len(values)))
        act(self.law, np.array(states.reshape(4, len(values)), np.float64, order="C"), values, commands)
        return commands[0]

    def save(self, path: PathLike) -> None:
        """Write the controller as JSON.

        Parameters
        ----------
        path : str or path
            The file to write. It is replaced only once the new one is whole.
        """
        CONTROLLER.save_json(path, to_dict(self))

    @classmethod
    def load(cls, path: PathLike, generation: int | None = None) -> Self:
        """Read a saved controller.

        Parameters
        ----------
        path : str or path
            A controller's file, or a run's folder.
        generation : int, optional
            Gives the run's champion as it was at this generation.

        Returns
        -------
        Controller
            The controller, freshly reset.
        """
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
