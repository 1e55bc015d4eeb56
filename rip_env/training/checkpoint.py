"""The checkpoint's format, and its migrations."""

from typing import Any

from neuro.neat import Genomes, pack
from neuro.support.config import to_dict
from neuro.support.formats import Format

# Version 1 stored a history's row and a case by position. A dash is a column that is 0 at the start of an episode.
_HISTORY_1 = """generation attempt phase evaluations best_cost median_cost species champion_generation champion_cost
champion_solved champion_starts_solved champion_connections"""
_CASE_1 = """arm pendulum arm_rate pendulum_rate - - - - - - - - - seed - A B C G torque_per_unit arm_damping
pendulum_damping spring"""
# What version 1 did and had no key for.
_SETTINGS_1 = {"scale_output": False, "heat_generations": 0, "polish_samples": 127, "polish_step": 0.5}


def _name_the_fields(saved: dict[str, Any]) -> dict[str, Any]:
    """From version 1, in which one population and one random stream served every attempt."""
    old, config = saved["search"], saved["request"]["config"]
    (attempt, phase, age, finished), topology, finalist = old["position"], old["topology"], None
    stage = {"phase": 0 if topology else phase, "age": age, "rng": old["rng"], "loop": old["loop"]}
    rig = saved["request"]["rig"]
    shared = {"arm_friction": rig["arm"]["friction"], "delay": rig["hardware"]["delay_steps"]}
    shared |= {"dead_zone": config["dead_zone"], "zero_error": 0.0}
    for key in ("cases", "hard"):
        stage[key] = None if old[key] is None else dict(zip(_CASE_1.split(), old[key].T, strict=False)) | shared
    if topology:
        stage["topology"], stage["heat"], finalist = topology, False, [0.0, topology]
    elif old["finalist"]:
        genomes = Genomes.restored(len(config["inputs"]), 1, old["finalist"]["neat"]["genes"])
        genomes.check(old["finalist"]["neat"]["next_id"])
        finalist = [old["finalist"]["merit"], to_dict(pack(genomes[:1]).network(0))]
    history = [dict(zip(_HISTORY_1.split(), row, strict=True)) for row in old["history"]["rows"]]
    search = {"round": attempt // config["attempts"], "attempts_made": attempt + bool(topology), "finished": finished}
    search |= {"history": history, "champions": old["champions"], "finalist": finalist, "stage": stage}
    request = saved["request"] | {"config": config | _SETTINGS_1}
    return saved | {"search": search, "request": request}


CHECKPOINT = Format("checkpoint", megabytes=1024, migrations=(_name_the_fields,))
