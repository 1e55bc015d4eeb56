"""What `evolve` prints when it ends."""

import shlex
from pathlib import Path

from neuro.support.console import show
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import COMMANDS, SIGNALS
from rip_env.evaluation.cells import cost_text
from rip_env.evaluation.shares import share_text
from rip_env.evaluation.verdict import advice
from rip_env.training.result import EvolutionResult


def print_summary(result: EvolutionResult, folder: Path) -> None:
    controller, report, verdict, run = result.controller, result.report, result.verdict, shlex.quote(str(folder))
    unsolved = [name for name, each in report.runs.items() if not each.solved]
    scenarios = f"Not solved: {', '.join(unsolved)}" if unsolved else "All four scenarios are solved"
    noise = ", but it chatters, which wears a motor" if report.solved and not report.quiet else ""
    show(f"Rig: {report.rig.name}, after {len(result.rows):,} generations")
    show(f"Network: {_size(controller)}")
    show(f"{scenarios}{noise}. The four-scenario cost is {cost_text(report.cost)}")
    solved = share_text(report.unseen_solved, report.unseen_starts)
    show(f"Unseen starts solved: {solved}, at a mean cost of {cost_text(report.unseen_cost)}")
    show(verdict.describe_trials())
    if result.held_without_memory is not None:
        show(f"With the network's memory cut: {share_text(result.held_without_memory, report.hardware.trials)} held")
    show(verdict.analysis.margins.describe())
    show(f"Wrote {folder / 'controller.json'} and its plots. For one page about it, run: rip-env report {run}")
    if verdict.passes:
        show("Verdict: it passes, in simulation. It has not been tried on hardware.")
        show(f"Next: rip-env firmware {run} --board uno --out desk")
        return
    show(f"Verdict: NOT FIT FOR HARDWARE. {verdict.reasons}")
    show(advice(controller, verdict))
    show(f"Next: rip-env plot {run}" + (" --kind tolerance" if controller.uncertainty else ""))


def _size(controller: Controller) -> str:
    network = controller.network
    commands = {number for number, item in enumerate(controller.inputs) if SIGNALS[item.signal][0] in COMMANDS}
    memories = {
        "leaky node": sum(node.time_constant > 1 for node in network.nodes),
        "backward link": sum(source >= target for source, target, _ in network.links),
        "past command": len(commands & {source for source, _, _ in network.links}),
    }
    memory = ", ".join(_counted(count, name) for name, count in memories.items() if count) or "none"
    links, hidden = _counted(len(network.links), "link"), _counted(len(network.nodes) - 1, "hidden node")
    return f"{links} and {hidden}. Memory: {memory}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
