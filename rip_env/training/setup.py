"""From a request to a run of the core."""

import dataclasses

import numpy as np

from neuro.compiled.threads import Threads
from neuro.evolution.method import NEATDBM
from neuro.network import Network, Networks, Node
from neuro.network.spare import with_spare_links
from neuro.search.problem import Stage
from neuro.search.run import Run
from neuro.species.life import Nature, Schedule
from rip_env.controllers.interpreted import InterpretedLaw
from rip_env.controllers.network_law import NetworkLaw
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import CATCHABLE, NEWNESS, SIGNALS
from rip_env.physics.linear import check_motor
from rip_env.physics.rig import ANY, DEFAULT_PERIOD
from rip_env.physics.unknown import central_rig
from rip_env.simulation.rates import RATE_FILTER
from rip_env.training.choice import problem_for
from rip_env.training.curriculum import Curriculum, PaperProblem
from rip_env.training.problem import Laws
from rip_env.training.request import Request
from rip_env.training.scaling import output_scale, scaled_inputs

INPUT_GAIN, GAIN_WITHOUT_RATES = 0.35, 0.8  # times the LQR's
LEAKY_NODES = {None: 0, "narrow": 1, "typical": 1, "wide": 2, ANY: 2}  # at a species' birth, by uncertainty
ROUND = 0.075  # the share of a life between contests of the species
# A loop with spare links takes up to twice as long, so each structure is settled as early as costs no quality.
_KNOWN_RIG = Schedule(growth_until=0.5, tuning_from=0.65, fine_from=0.75)
SCHEDULES = {
    None: Schedule(growth_until=0.4, pruning_from=0.15, tuning_from=0.55, fine_from=0.75),
    "narrow": _KNOWN_RIG,
    "typical": _KNOWN_RIG,
    "wide": _KNOWN_RIG._replace(growth_until=0.3, pruning_from=0.15, tuning_from=0.45),
}
# It has far more to learn, in a far longer life.
_FOR_ANY_RIG = Nature(
    hidden_nodes=6, is_shallow=True, slow_nodes=3, adaptation_time=1.5, spread=0.12, pace=25, haste=0.25
)


def blank_controller(request: Request) -> Controller:
    """All that surrounds the network, with one that does nothing."""
    rig, config, paper = request.rig, request.config, request.preset == "paper"
    if config.uncertainty == ANY and rig != central_rig():
        return blank_controller(dataclasses.replace(request, rig=central_rig())).on(rig)
    check_motor(rig)
    has_rates = any(SIGNALS[name][0].endswith("_rate") for name in config.inputs)
    gain, output = (1.0, 1.0) if paper else (INPUT_GAIN if has_rates else GAIN_WITHOUT_RATES, output_scale(rig))
    inputs, rate_filter = scaled_inputs(rig, config.inputs, gain, output), config.rate_filter
    if rate_filter is None and (rig.motor.kind, rig.period) != ("voltage", DEFAULT_PERIOD):
        rate_filter = RATE_FILTER
    network = Network(len(inputs), (Node("linear", ()),), (len(inputs) + 1,))
    dead_zone = rig.hardware.dead_zone if config.uncertainty else 0.0
    return Controller(
        rig,
        inputs,
        config.mirror,
        network,
        rate_filter or None,
        dead_zone,
        output,
        config.uncertainty,
        config.requirements,
    )


def new_run(request: Request, blank: Controller, threads: Threads) -> Run:
    config, rig = request.config, request.rig
    if config.uncertainty == ANY:
        rig, blank = central_rig(), blank.on(central_rig())
    if config.max_arm:  # training takes it for an end stop
        rig = dataclasses.replace(rig, hardware=dataclasses.replace(rig.hardware, arm_limit=config.max_arm))
    problem = problem_for(rig, config.uncertainty, config.regimen, _laws(blank.law), threads, request.seed)
    time_scale = float(np.clip(config.neat.time_scale * DEFAULT_PERIOD / rig.period, 0.1, 1e4))  # from steps of 10 ms
    method = NEATDBM(
        n_inputs=len(blank.inputs),
        n_outputs=1,
        config=dataclasses.replace(config.neat, time_scale=time_scale),
        founders=config.founders,
        generations=config.species_generations,
        leaky_nodes=LEAKY_NODES[config.uncertainty],
        remembered=[number for number, name in enumerate(config.inputs) if SIGNALS[name][1] in ("when_up", CATCHABLE)],
        reserved=blank.law.wiring.learning_inputs,
        wiring=1.0 if config.uncertainty in (None, ANY) else 0.5,  # those species start denser
    )
    if config.uncertainty == ANY:
        timing = [number for number, name in enumerate(config.inputs) if name in (NEWNESS, "cos_pendulum")]
        method = method._replace(nature=_FOR_ANY_RIG._replace(timing=timing))
    else:
        method = method._replace(round=ROUND, nature=Nature(schedule=SCHEDULES[config.uncertainty]))
    phased = PaperProblem(problem) if request.preset == "paper" else Curriculum(problem)
    return Run(phased, method, request.seed, config.restarts)


def _laws(blank: NetworkLaw) -> Laws:
    """To trace a loop takes as long as some tens of generations, so only a species' children get one."""
    wiring, reserved = blank.wiring, blank.wiring.learning_inputs
    ordinary = [number for number in range(len(wiring.signals)) if number not in reserved]
    of_populations = wiring._replace(signals=tuple(wiring.signals[number] for number in ordinary))

    def interpreted(networks: Networks) -> NetworkLaw:
        if networks.n_inputs == len(ordinary):
            return InterpretedLaw(of_populations, blank.scales[ordinary], networks)
        return InterpretedLaw(wiring, blank.scales, networks)

    def many(networks: Networks, stage: Stage) -> NetworkLaw:
        if stage.phase is not None:
            return interpreted(networks)
        return blank.with_networks(networks if stage.has_final_structure else with_spare_links(networks, reserved))

    return Laws(many, lambda network: interpreted(Networks.of([network])))
