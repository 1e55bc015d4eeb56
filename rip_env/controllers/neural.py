"""An evolved controller, and its file."""

import dataclasses
import functools
import math
import re
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.io.config import CHECKED, Finite, NonNegative, Positive, parse, to_dict
from neuro.io.files import PathLike
from neuro.io.formats import Format
from neuro.io.outputs import check_output
from neuro.network import Network, Networks
from neuro.network.equations import DIGITS
from rip_env.controllers.equations import controller_page
from rip_env.controllers.network_law import NetworkLaw
from rip_env.controllers.requirements import Requirements
from rip_env.controllers.traced import TracedController
from rip_env.controllers.wiring import COMMANDS, SIGNALS, Wiring, check_signals
from rip_env.physics.plant import Factors, Plant
from rip_env.physics.rig import ANY, Rig, RigLike, Uncertainty, load_rig
from rip_env.physics.unknown import at_default_period, central_rig
from rip_env.simulation.rates import RateFilter, weight_at


def _name_the_uncertainty(saved: dict[str, Any]) -> dict[str, Any]:
    """From version 1, in which only `robust` estimated rates. The other new keys' defaults are what it meant."""
    return saved | {"uncertainty": "narrow" if saved.get("rate_filter") else None}


# Version 3 has more keys of a rig, and version 4 more kinds of node, the requirements and `swings_up`.
CONTROLLER = Format("controller", megabytes=8, migrations=(_name_the_uncertainty, dict, dict))
CHAMPIONS = Format("champions", megabytes=256, migrations=(dict, dict))  # each version has more kinds of node
CONTROLLER_FILE, CHAMPIONS_FILE = "controller.json", "champions.json"
ANY_RIG = "any-rig"  # the preset, and the shipped controller that it made
_ROOM_WITHOUT_STOPS = 3.0  # rad that the arm may use for a catch


@dataclass(frozen=True, config=CHECKED)
class Input:
    signal: str
    scale: Finite


@dataclass(unsafe_hash=True, config=CHECKED)  # frozen, but for its target
class Controller(TracedController):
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
        It has one output, which gives the share of the drive's limit.
    rate_filter : float, optional
        If given, the controller reads only the angles and estimates their rates, with this weight on the newest
        difference. The weight is that for 10 ms, and is converted to the rig's period.
    dead_zone : float, default 0
        Added to the size of every command, to cancel the drive's. It is left out on the ideal rig, which has none.
    output_scale : float, default 1
        The network's output is multiplied by it.
    uncertainty : {"narrow", "typical", "wide", "any"}, optional
        The hardware trials that it was evolved for. None is an ideal rig. With "any", the network reads nothing of
        `rig`, and its command is scaled to that rig's limit.
    requirements : Requirements, optional
        The ``max_command``, ``max_arm`` and ``settle`` that it was evolved for, each of which may be None. Without
        any, as in a file before version 4, its verdict is the easier one of a controller that was not evolved.
    swings_up : bool, default True
        If not, as for a saved `LQR`, its trials start near upright, and its guard waits until the pendulum is lifted.

    Attributes
    ----------
    target : float
        Where the arm should stand, in rad. It starts at 0 and may be set at any time. After a swing-up it acts once
        the pendulum is caught. `reset` leaves it, and it is not saved.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.evolve_controller(generations=2).controller.save("controller.json")
    >>> controller = rip_env.Controller.load("controller.json")
    >>> controller.reset()
    >>> abs(controller.act([0.0, 0.1, 0.0, 0.0])) <= controller.rig.command_limit
    True
    """

    rig: Rig
    inputs: tuple[Input, ...]
    mirror: bool
    network: Network
    rate_filter: RateFilter | None = None
    dead_zone: NonNegative = 0.0
    output_scale: Positive = 1.0
    uncertainty: Uncertainty | None = None
    requirements: Requirements | None = None
    swings_up: bool = True

    def __post_init__(self) -> None:
        check_signals([item.signal for item in self.inputs])
        if (self.network.n_inputs, len(self.network.outputs)) != (len(self.inputs), 1):
            raise ValueError(f"the network must have {len(self.inputs)} inputs, as 'inputs' has, and one output")

    def __setattr__(self, name: str, value: object) -> None:
        if name != "target":
            raise dataclasses.FrozenInstanceError(f"cannot assign to {name!r}; use dataclasses.replace")
        super().__setattr__(name, value)

    @property
    def suits_any_rig(self) -> bool:
        return self.uncertainty == ANY

    @property
    def name(self) -> str:
        """What tables and plots call it."""
        return ANY_RIG if self.suits_any_rig else "evolved controller" if self.swings_up else "regulator"

    @functools.cached_property
    def law(self) -> NetworkLaw:
        rig, limit = self.rig, self.rig.command_limit
        known = central_rig() if self.suits_any_rig else rig
        plant = Plant.scaled(known, Factors(), 0.0)
        travel = (self.requirements and self.requirements.max_arm) or known.hardware.arm_limit
        wiring = Wiring(
            signals=tuple(item.signal for item in self.inputs),
            mirror=self.mirror,
            gain=self.output_scale * limit,
            command_limit=self.max_command,
            period=rig.period,
            rate_filter=weight_at(rig.period, self.rate_filter or 0.0),
            kinetic=plant.kinetic,
            dead_zone=self.dead_zone,
            falling_time=math.sqrt(plant.B / plant.G),
            room=travel or _ROOM_WITHOUT_STOPS,
            has_stops=bool(travel),
        )
        # The network reads a past command as a share of the limit.
        scales = [item.scale / (limit if SIGNALS[item.signal][0] in COMMANDS else 1) for item in self.inputs]
        return NetworkLaw(wiring, np.array(scales), Networks.of([self.network]))

    def on(self, rig: RigLike) -> Self:
        """Give a controller for any rig the limit, the sensors and the end stops of one. It keeps its own period.

        Parameters
        ----------
        rig : Rig, str or path
            The rig that it is to run on.

        Returns
        -------
        Controller
            The same network, with the same target.
        """
        if not self.suits_any_rig:
            raise InputError(f"the controller was evolved for rig {self.rig.name}; only any-rig can move to another")
        if (rig := at_default_period(load_rig(rig))) == self.rig:
            return self
        moved = dataclasses.replace(self, rig=rig)
        moved.target = self.target
        return moved

    def equations(self, digits: int = DIGITS) -> str:
        """Write the controller as difference equations in the signals' own units. They are valid Python too.

        Parameters
        ----------
        digits : int, default 6
            The significant digits of each number. With 17, they give what `act` gives to its last few bits.

        Returns
        -------
        str
            A page from which the controller can be written again.
        """
        return controller_page(self.law, self.rig, digits)

    def for_ideal_drive(self) -> Self:
        """A copy that adds nothing for a dead zone."""
        return dataclasses.replace(self, dead_zone=0.0) if self.dead_zone else self

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the controller as JSON.

        Parameters
        ----------
        path : str or path
            The file to write. It is replaced only once the new one is whole.
        overwrite : bool, default False
            Whether to replace a file that is there.
        """
        check_output(path, overwrite)
        CONTROLLER.save_json(path, to_dict(self))

    @classmethod
    def load(cls, path: PathLike, generation: int | None = None) -> Self:
        """Read a saved controller.

        Parameters
        ----------
        path : str or path
            A controller's file, a run's folder, or "any-rig" for the one that ships with the package.
        generation : int, optional
            Gives the run's champion as it was at this generation.

        Returns
        -------
        Controller
            The controller, freshly reset.
        """
        if names_any_rig(path):
            if generation is not None:
                raise InputError(f"{ANY_RIG} ships without its earlier champions; leave out the generation")
            with resources.as_file(resources.files("rip_env.controllers") / f"{ANY_RIG}.json") as shipped:
                return cls.load(shipped)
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


def names_any_rig(text: PathLike) -> bool:
    """A controller's file or a run's folder of that name comes first."""
    is_saved = Path(text).is_file() or Path(text, CONTROLLER_FILE).is_file()
    return not is_saved and re.sub("[-_ ]", "", str(text).lower()) == "anyrig"


def save_champions(path: PathLike, champions: Mapping[int, Controller]) -> None:
    CHAMPIONS.save_json(path, {"networks": {str(since): to_dict(item.network) for since, item in champions.items()}})
