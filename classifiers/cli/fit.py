"""`neuro-classify fit`."""

from pathlib import Path
from typing import Annotated

import typer

from classifiers.cli import options
from classifiers.cli.options import MethodName, Preset
from neuro.io.options import DecimalOption, EncodingOption, HeaderRowOption, OverwriteOption, SheetOption

_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".arff", ".gz")
_MOST_SHOWN = 80  # connections, whose equations fit on a screen


def fit(
    table: options.TableArgument,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="Where to save the model, like model.npz.")],
    target: options.TargetOption = None,
    method: Annotated[MethodName, typer.Option(case_sensitive=False, help="What to evolve.")] = MethodName.BAIS,
    preset: Annotated[Preset, typer.Option(case_sensitive=False, help="The method's settings.")] = Preset.DEFAULT,
    keep_rows: Annotated[
        bool, typer.Option("--keep-rows", help="Let a BAIS model store training rows, which can be read back.")
    ] = False,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same model.")
    ] = 0,
    jobs: Annotated[int | None, typer.Option(metavar="N", min=1, max=256, help="Cores; all if left out.")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the model and its test: PNG, SVG or PDF.")
    ] = None,
    metric: options.MetricOption = options.MetricName.ACCURACY,
    group: options.GroupOption = None,
    order: options.OrderOption = None,
    test: options.TestOption = None,
    balance: options.BalanceOption = False,
    drop: options.DropOption = None,
    categorical: options.CategoricalOption = None,
    numeric: options.NumericOption = None,
    skip_unlabelled: options.SkipUnlabelledOption = False,
    missing: options.MissingOption = None,
    not_missing: options.NotMissingOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    decimal: DecimalOption = None,
    dates: options.DatesOption = None,
    latest_year: options.LatestYearOption = None,
    times: options.TimesOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Test a method on held-out rows of a table, then fit it to all rows and save the model."""
    from sklearn.base import clone

    from classifiers.cli.report import print_columns, print_held_out
    from classifiers.table import Columns, Encoder, Reading, TableModel, load_dataset
    from classifiers.table.holdout import HeldOut, choose_split
    from classifiers.table.metrics import METRICS
    from classifiers.table.testfile import with_test_rows
    from neuro.errors import InputError
    from neuro.io.console import command, exit_on_interrupt, say, show

    with command():
        options.check_one_split(group=group, order=order, test=test)
        if keep_rows and method is not MethodName.BAIS:
            raise InputError(f"--keep-rows is for --method bais; a model of {method.value} holds no rows")
        _check_outputs([table, test] if test else [table], out, plot, overwrite)
        columns = Columns(target, drop or (), categorical or (), numeric or (), skip_unlabelled, group, order)
        reading = Reading(
            encoding, sheet, header_row, decimal, missing or (), not_missing or (), dates, latest_year, times
        )
        learned = load_dataset(table, columns, reading)
        dataset = with_test_rows(learned, test, columns, reading) if test else learned
        Encoder.fit(dataset.features).check_size(len(dataset.labels), dataset.source)
        for note in dataset.notes:
            say(note, "yellow")
        split, held, rows = choose_split(dataset, METRICS[metric], seed), None, len(learned.labels)
        print_columns(learned)

        estimator = method.estimator(
            random_state=seed, preset=preset.value, n_jobs=jobs or -1, class_weight="balanced" if balance else None
        )
        if method is MethodName.BAIS:
            estimator.keep_rows = keep_rows
        with exit_on_interrupt(lambda: say("Interrupted; nothing was saved.")):
            if split:
                say(f"Fitting {method.value} to {len(split[0]):,} rows, to test it on the other {len(split[1]):,}.")
                tested = TableModel.fit(dataset, clone(estimator), split[0])
                print_held_out(held := HeldOut(dataset, tested, split, METRICS[metric], seed))
            else:
                show("No held-out accuracy: no class has the three rows that it takes.")
            if not test:
                say(f"Fitting {method.value} to all {rows:,} rows.")
            model = tested if test else TableModel.fit(dataset, estimator)
        model.save(out, overwrite=overwrite)
        show(f"Model, fitted to all {rows:,} rows: {model.estimator.describe()}")
        if method is MethodName.NEAT and model.estimator.n_connections_ <= _MOST_SHOWN:
            show(f"\n{model.equations(digits=3)}")
        say(f"Saved the model as {out}.")
        if plot:
            from classifiers.table.picture import plot_fit
            from neuro.io.plots import save_figure

            save_figure(plot_fit(model, held), plot, overwrite)
            say(f"Saved the picture as {plot}.")


def _check_outputs(tables: list[Path], out: Path, plot: Path | None, overwrite: bool) -> None:
    """Before any work, and so that a slip cannot write one kind of file over another."""
    from neuro.errors import InputError
    from neuro.io.outputs import check_output

    check_output(out, overwrite, *tables)
    if out.suffix.lower() in _TABLE_ENDINGS:
        raise InputError(f"{out}: --out takes the model's name, and this is a table's; give one like model.npz")
    if plot:
        from neuro.io.plots import picture_format

        picture_format(plot)
        check_output(plot, overwrite, *tables)
        if plot.resolve() == out.resolve():
            raise InputError(f"{plot}: --plot and --out name the same file; give each its own")
