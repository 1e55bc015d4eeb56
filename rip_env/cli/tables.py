"""Results, printed."""

import shlex
from collections.abc import Iterable
from pathlib import Path

import typer
from pydantic_core import to_json

from neuro.io.console import print_table, say, show
from neuro.io.notebook import Table
from rip_env.controllers.neural import Controller
from rip_env.controllers.wiring import COMMANDS, SIGNALS
from rip_env.evaluation.analysis import Analysis
from rip_env.evaluation.cells import cost_text
from rip_env.evaluation.tolerance import Tolerance
from rip_env.evaluation.trials import share_text
from rip_env.evaluation.verdict import Verdict, advice
from rip_env.runs.result import EvolutionResult


def print_summary(result: EvolutionResult, folder: Path) -> None:
    controller, report, verdict, run = result.controller, result.report, result.verdict, shlex.quote(str(folder))
    unsolved = [name for name, each in report.runs.items() if not each.solved]
    scenarios = f"Not solved: {', '.join(unsolved)}" if unsolved else "All four scenarios are solved"
    noise = ", but it chatters, which wears a motor" if report.solved and not report.quiet else ""
    show(f"Rig: {report.rig.name}, after {len(result.rows):,} generations")
    show(f"Network: {_size(controller)}")
    show(f"{scenarios} on the ideal rig, which has no end stops{noise}")
    show(f"The four-scenario cost is {cost_text(report.cost)}")
    solved = share_text(report.unseen_solved, report.unseen_starts)
    show(f"Unseen starts solved: {solved}, at a mean cost of {cost_text(report.unseen_cost)}")
    show(verdict.describe_trials())
    for line in verdict.describe_further_trials():
        show(line)
    show(verdict.analysis.margins.describe())
    show(f"Wrote {folder / 'controller.json'} and its plots. For one page about it, run: rip-env report {run}")
    show(f"To push it in a browser, run: rip-env play {run}")
    if verdict.passes:
        show("Verdict: it passes, in simulation. It has not been tried on hardware.")
        basics = " --limit X --arm-limit RAD --counts N" * controller.rig.is_unknown
        show(f"Next: rip-env firmware {run} --board uno --out desk{basics}")
        return
    show(f"Verdict: NOT FIT FOR HARDWARE. {verdict.reasons}")
    show(advice(controller, verdict))
    show(f"Next: rip-env plot {run}" + (" --kind tolerance" if controller.uncertainty else ""))


def _size(controller: Controller) -> str:
    network = controller.network
    signals = [SIGNALS[item.signal][0] for item in controller.inputs]
    read = {signals[source] for source, _, _ in network.links if source < len(signals)}
    memories = {
        "integrating node": len(network.integrators),
        "leaky node": sum(node.time_constant > 1 and not node.integrates for node in network.nodes),
        "backward link": sum(source >= target for source, target, _ in network.links),
        "past command": len(read.intersection(COMMANDS)),
    }
    memory = ", ".join(_counted(count, name) for name, count in memories.items() if count) or "none"
    links, hidden = _counted(len(network.links), "link"), _counted(len(network.nodes) - 1, "hidden node")
    return f"{links} and {hidden}. Memory: {memory}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def print_json(data: object) -> None:
    typer.echo(to_json(data, indent=2, inf_nan_mode="null"))


def print_parts(parts: Iterable[str | Table]) -> None:
    for part in parts:
        if isinstance(part, Table):
            print_table(*part)
        else:
            show(part)


def print_margins(analysis: Analysis | None) -> None:
    for line in [analysis.margins.describe(), *analysis.notes] if analysis else ():
        show(line)


def print_tolerance(tolerance: Tolerance) -> None:
    show(tolerance.method)
    print_table(tolerance.columns[:1], tolerance.columns[1:], tolerance.rows)


def print_export_verdict(verdict: Verdict) -> None:
    controller = verdict.analysis.controller
    for line in (verdict.describe_trials(), *verdict.describe_further_trials()):
        show(line)
    print_margins(verdict.analysis)
    if isinstance(controller, Controller) and controller.swings_up and not controller.rate_filter:
        say("It was evolved on exact rates, and the header has to estimate them from the angles.", "yellow")
    if not verdict.passes:
        say(f"It fails its verdict, and is likely to fail on a real rig. {verdict.reasons}", "yellow")
