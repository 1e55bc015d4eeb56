"""The format of a controller run's checkpoint, and how those of earlier releases become today's."""

import dataclasses
from typing import Any

import numpy as np

from neuro.io.config import override, parse, to_dict
from neuro.io.formats import Format
from neuro.neat import Genomes, pack
from neuro.neat.genome import LONGEST_MEMORY
from neuro.network import Network, Networks
from neuro.network.activations import LEAKY
from rip_env.training.curriculum import Curriculum
from rip_env.training.presets import PRESETS, settings_of
from rip_env.training.request import Request
from rip_env.training.scaling import output_scale, scaled_inputs
from rip_env.training.setup import blank_controller

Saved = dict[str, Any]
# Version 1 stored a history's row by position.
_HISTORY_1 = """generation attempt phase evaluations best_cost median_cost species champion_generation champion_cost
champion_solved champion_starts_solved champion_connections"""


def _name_the_fields(saved: Saved) -> Saved:
    """From version 1, in which one population served every attempt."""
    old, config = saved["search"], saved["request"]["config"]
    (_, phase, age, finished), finalist = old["position"], None
    stage = {"phase": phase, "age": age, "loop": old["loop"]} | (
        {"topology": old["topology"]} if old["topology"] else {}
    )
    if old["finalist"] and not old["topology"]:
        genomes = Genomes.restored(len(config["inputs"]), 1, old["finalist"]["neat"]["genes"])
        genomes.check(old["finalist"]["neat"]["next_id"])
        finalist = [old["finalist"]["merit"], to_dict(pack(genomes[:1]).network(0))]
    history = [dict(zip(_HISTORY_1.split(), row, strict=True)) for row in old["history"]["rows"]]
    search = {"finished": finished, "history": history, "champions": old["champions"], "finalist": finalist}
    request = saved["request"] | {"config": config | {"scale_output": False}}
    return saved | {"search": search | {"stage": stage}, "request": request}


def _onto_the_driver(saved: Saved) -> Saved:
    """From version 2, whose attempts were followed by CMA-ES on a frozen structure."""
    old, request = saved["search"], _request(saved["request"])
    last = old["history"][-1] if old["history"] else {"attempt": 1, "evaluations": 0}
    attempt = last["attempt"] - 1
    between = not old["stage"] and (old["finished"] or not old["history"])  # before the first attempt or after the last
    run = {
        "seed": request["seed"],
        "attempt": attempt,
        "last_attempt": attempt if old["finished"] else attempt + request["config"]["restarts"],
        "evaluations": last["evaluations"],
        "merits": [],
        "history": old["history"],
        "champions": [[each["generation"], each["network"], each["merit"]] for each in old["champions"]],
        "search": None if between else _search(old, request["preset"]),
    }
    return {"request": request, "seconds": saved["seconds"], "run": run}


def _request(old: Saved) -> Saved:
    """With the settings that still exist, and the controller that the others came to."""
    config = old["config"]
    preset = "robust" if config["hardware"] else "ideal" if config["curriculum"] else "paper"
    kept = {key: config[key] for key in ("generations", "inputs", "mirror", "rate_filter", "neat")}
    if config["hardware"]:
        kept["uncertainty"] = config.get("uncertainty", "narrow")
        kept["rate_filter"] = config["rate_filter"] or PRESETS[preset].rate_filter
    request = parse(
        Request,
        old | {"preset": preset, "config": override(settings_of(preset, kept.get("uncertainty")), kept, "")},
        "its settings",
    )
    if config["hardware"] and config["dead_zone"]:
        request = override(request, {"rig": {"hardware": {"dead_zone": config["dead_zone"]}}}, "its dead zone")
    scale, blank = output_scale(request.rig) if config["scale_output"] else 1.0, blank_controller(request)
    blank = dataclasses.replace(
        blank,
        inputs=scaled_inputs(request.rig, config["inputs"], config["input_gain"], scale),
        output_scale=scale,
        requirements=None,
        dead_zone=blank.dead_zone if config.get("cancel_dead_zone") else 0.0,
    )
    return to_dict(request) | {"controller": to_dict(blank)}


def _search(old: Saved, preset: str) -> Saved:
    """A population goes on, and a network that was being tuned founds a species."""
    stage, finalist, phases = old["stage"] or {}, old["finalist"], Curriculum.phases
    search: Saved = {"leaders": [], "population": None, "species": [], "shown": None}
    if "topology" in stage:
        return search | {"founder": _tuned(stage["topology"], stage["loop"]["optimizer"]["mean"])}
    if not stage:
        return search | {"founder": finalist[1] if finalist else old["champions"][-1]["network"]}
    age = stage["age"] if preset == "paper" else 0
    population = {"phase": stage["phase"], "age": age, "draws": 0, "loop": stage["loop"]}
    return search | {"population": population, "leaders": [[len(phases), finalist[1]]] if finalist else []}


def _tuned(topology: Saved, mean: np.ndarray) -> Saved:
    """CMA-ES had the packed weights, with ln τ for a leak and without the links from delay nodes."""
    network = parse(Network, topology, "a network")
    packed = Networks.of([network])
    weights, leaks = packed.weight.copy(), packed.first_link[:-1][packed.activation >= LEAKY]
    weights[packed.source <= network.outputs[0]] = mean
    weights[leaks] = np.exp(-weights[leaks].clip(0.01, LONGEST_MEMORY))
    return to_dict(packed._replace(weight=weights).network(0))


# Version 4 has more kinds of node, and requirements.
CHECKPOINT = Format("checkpoint", megabytes=1024, migrations=(_name_the_fields, _onto_the_driver, dict))
