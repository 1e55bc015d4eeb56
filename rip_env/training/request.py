"""What a run was asked to do, from its arguments or its checkpoint."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.io.config import CHECKED, Natural, choose, override, parse
from neuro.io.files import PathLike, read_toml
from rip_env.physics.rig import ANY, Rig, RigLike, built_in_rigs, load_rig
from rip_env.physics.unknown import central_rig
from rip_env.simulation.realism import UNCERTAINTIES
from rip_env.training.presets import PRESETS, TrainingConfig, settings_of

ConfigLike = Mapping[str, Any] | PathLike


@dataclass(frozen=True, config=CHECKED)
class Request:
    rig: Rig
    preset: str
    seed: Natural
    config: TrainingConfig

    def __post_init__(self) -> None:
        choose("preset", self.preset, PRESETS)
        if self.config.uncertainty:
            _check_takes_uncertainty(self.preset)
        if PRESETS[self.preset].uncertainty == ANY != self.config.uncertainty:
            raise ValueError(f"the {self.preset} preset is for the uncertainty any; for another use --preset default")
        if PRESETS[self.preset].uncertainty and not self.config.uncertainty:
            raise ValueError(f"the {self.preset} preset needs an uncertainty; for an ideal rig use --preset ideal")
        self.config.requirements.check(self.rig)
        if self.preset == "paper" and (self.config.species_generations or not self.config.generations):
            raise ValueError("the paper preset has one population; set 'generations', and not 'species_generations'")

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
        **requirements: float | None,
    ) -> Self:
        """This request with every argument that is not None put in. The arguments come before the settings."""
        table, source = _settings({} if changes is None else changes)
        named = table.pop("preset", self.preset)
        preset = choose("preset", named if preset is None else preset, PRESETS)
        has_no_rig = rig is None and self == self.default()
        rig = self._rig(rig)
        arguments = {"generations": generations, **requirements}
        given: dict[str, Any] = {name: value for name, value in arguments.items() if value is not None}
        is_same_run = (preset, rig) == (self.preset, self.rig)
        if (named := table.get("uncertainty") if uncertainty is None else uncertainty) is not None:
            given["uncertainty"] = choose("uncertainty", named, UNCERTAINTIES)
            _check_takes_uncertainty(preset)
        elif preset == "default" and not is_same_run and "uncertainty" not in table:
            given["uncertainty"] = rig.hardware.uncertainty
        if is_same_run and given.get("uncertainty", self.config.uncertainty) == self.config.uncertainty:
            config = self.config
        else:
            config = settings_of(preset, given.get("uncertainty"))
        config = override(override(config, given, "the arguments"), table | given, source)
        if config.uncertainty == ANY and has_no_rig:
            rig = central_rig()
        fields = {"rig": rig, "seed": self.seed if seed is None else seed, "preset": preset, "config": config}
        return parse(type(self), fields, "the arguments")

    def _rig(self, rig: RigLike | None) -> Rig:
        if isinstance(rig, str) and rig.lower() == self.rig.name in built_in_rigs():
            # A built-in rig's [hardware] table may have been corrected since the run began, and the run keeps its own.
            return dataclasses.replace(load_rig(rig), hardware=self.rig.hardware)
        return load_rig(self.rig if rig is None else rig)

    def check_continues(self, saved: Self, checkpoint: PathLike) -> None:
        """A resumed run may change only how many generations it runs."""
        differences = {
            f"rig ({saved.rig.name}, as it was then)": self.rig != saved.rig,
            f"preset ({saved.preset})": self.preset != saved.preset,
            f"seed ({saved.seed})": self.seed != saved.seed,
            f"uncertainty ({saved.config.uncertainty})": self.config.uncertainty != saved.config.uncertainty,
            "config": self.config != dataclasses.replace(saved.config, generations=self.config.generations),
        }
        for what, differs in differences.items():
            if differs:
                raise InputError(
                    f"{checkpoint} was made with another {what}. Leave that option out to resume, "
                    "or choose another --out"
                )


def _check_takes_uncertainty(preset: str) -> None:
    if not PRESETS[preset].uncertainty:
        raise InputError(f"the {preset} preset trains on an ideal rig; an uncertainty needs --preset default or robust")


def _settings(changes: ConfigLike) -> tuple[dict[str, Any], object]:
    """A table of them, and what to call it in a message."""
    return (dict(changes), "config") if isinstance(changes, Mapping) else (read_toml(changes), changes)
