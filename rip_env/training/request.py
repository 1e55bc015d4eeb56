"""What a run was asked to do, from its arguments or its checkpoint."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.support.config import CHECKED, Natural, choose, override, parse
from neuro.support.files import PathLike, read_toml
from rip_env.physics.rig import Rig, RigLike, built_in_rigs, load_rig
from rip_env.simulation.realism import UNCERTAINTIES
from rip_env.training.config import PRESETS, WIDE, TrainingConfig

ConfigLike = Mapping[str, Any] | PathLike


@dataclass(frozen=True, config=CHECKED)
class Request:
    rig: Rig
    preset: str
    seed: Natural
    config: TrainingConfig

    @classmethod
    def default(cls) -> Self:
        return cls(load_rig(), "default", 0, PRESETS["default"])

    def changed(
        self,
        rig: RigLike | None,
        preset: str | None,
        seed: int | None,
        generations: int | None,
        changes: ConfigLike | None,
        uncertainty: str | None = None,
    ) -> Self:
        """This request with every argument that is not None put in."""
        preset = self.preset if preset is None else choose("preset", preset, PRESETS)
        config = self.config if preset == self.preset else PRESETS[preset]
        changes = {} if changes is None else changes
        table, source = (changes, "config") if isinstance(changes, Mapping) else (read_toml(changes), changes)
        given: dict[str, Any] = {} if generations is None else {"generations": generations}
        if (named := table.get("uncertainty") if uncertainty is None else uncertainty) is not None:
            given["uncertainty"] = choose("uncertainty", named, UNCERTAINTIES)
        widened = given.get("uncertainty") == "wide" != config.uncertainty
        config = override(
            override(config, (WIDE if widened else {}) | given, "the arguments"), {**table, **given}, source
        )
        if uncertainty is not None and not config.hardware:
            raise InputError(f"the {preset} preset trains on an ideal rig; an uncertainty needs --preset robust")
        if isinstance(rig, str) and rig.lower() == self.rig.name in built_in_rigs():
            # A built-in rig's [hardware] table may have been corrected since the run began, and the run keeps its own.
            rig = dataclasses.replace(load_rig(rig), hardware=self.rig.hardware)
        fields = {"rig": load_rig(self.rig if rig is None else rig), "seed": self.seed if seed is None else seed}
        return parse(type(self), fields | {"preset": preset, "config": config}, "the arguments")

    def check_continues(self, saved: Self, checkpoint: PathLike) -> None:
        """A resumed run may change only how many generations it runs."""
        same_length = dataclasses.replace(self.config, generations=saved.config.generations or self.config.generations)
        differences = {
            f"rig ({saved.rig.name}, as it was then)": self.rig != saved.rig,
            f"preset ({saved.preset})": self.preset != saved.preset,
            f"seed ({saved.seed})": self.seed != saved.seed,
            f"uncertainty ({saved.config.uncertainty})": self.config.uncertainty != saved.config.uncertainty,
            "config": same_length != dataclasses.replace(saved.config, generations=same_length.generations),
        }
        for what, differs in differences.items():
            if differs:
                raise InputError(
                    f"{checkpoint} was made with another {what}. Leave that option out to resume, "
                    "or choose another --out"
                )
