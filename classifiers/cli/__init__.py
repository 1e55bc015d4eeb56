"""The `neuro-classify` command. Each command imports what it needs when it runs, which keeps `--help` quick."""

import typer

from classifiers.cli.benchmark import benchmark
from classifiers.cli.export import export
from classifiers.cli.fit import fit
from classifiers.cli.predict import predict
from neuro.compiled.collector import collect_seldom

app = typer.Typer(
    help="Fit a classifier to a table by neuroevolution, predict with it, and compare it with others.",
    callback=collect_seldom,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for function in (fit, predict, export, benchmark):
    app.command()(function)
