"""`rip-env evaluate`."""

from rip_env.cli.options import ControllerArgument, GenerationOption, JsonOption, RigOption, UncertaintyOption


def evaluate(
    controller: ControllerArgument,
    rig: RigOption = None,
    generation: GenerationOption = None,
    uncertainty: UncertaintyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a controller, on its own rig or another."""
    import rip_env
    from neuro.io.console import command
    from rip_env.cli.arguments import load_controller
    from rip_env.cli.tables import print_balancing, print_json, print_report
    from rip_env.evaluation.trials import only_balances, run_trials

    with command():
        loaded = load_controller(controller, rig, generation, uncertainty)
        report = rip_env.evaluate(loaded, rig, uncertainty=uncertainty)
        if as_json:
            print_json(report.to_dict())
        elif only_balances(loaded):
            realism = rip_env.Realism.of(report.rig, report.uncertainty)
            print_balancing(report, run_trials(loaded, report.rig, realism=realism, from_upright=True))
        else:
            print_report(report)
