"""The settings that a study compares, by name."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path

from neuro.errors import InputError
from neuro.neat.config import DBM_MEANS, with_dbm
from rip_env.physics.linear import check_motor
from rip_env.physics.rig import RigLike
from rip_env.training.config import PRESETS
from rip_env.training.request import Request

DBM_SWEEP = ("no-dbm", *(f"dbm-{mean}" for mean in DBM_MEANS))


def find_variants(
    names: Sequence[str], rig: RigLike | None, preset: str | None, generations: int | None
) -> dict[str, Request]:
    """A variant is a preset, or a change to `preset`: a settings file, `no-dbm`, or `dbm-F` with F's mean."""
    base, variants = Request.default().changed(rig, preset, None, generations, None), {}
    check_motor(base.rig)
    seen: set[Path | str] = set()
    for name in names:
        word = name.strip().lower().replace("_", "-")
        if (same := Path(name).resolve() if Path(name).is_file() else word) in seen:
            raise InputError(f"{name}: this variant is given twice; name each once")
        seen.add(same)
        if Path(name).is_file():
            variants[name if name.isprintable() else repr(name)] = base.changed(None, None, None, generations, name)
        elif word in PRESETS:
            variants[word] = base.changed(None, word, None, generations, None)
        elif match := re.fullmatch(r"no-dbm|dbm-(\d(?:\.\d+)?)", word):
            neat = with_dbm(base.config.neat, float(match[1]) if match[1] else None)
            variants[word] = dataclasses.replace(base, config=dataclasses.replace(base.config, neat=neat))
        else:
            raise InputError(
                f"{name}: no such variant; give a TOML file of settings, a preset ({', '.join(PRESETS)}), no-dbm, "
                "or a mean of F like dbm-0.3"
            )
    return variants
