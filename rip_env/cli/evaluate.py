"""`rip-env evaluate`."""

from rip_env.cli.options import ControllerArgument, GenerationOption, JsonOption, RigOption


def evaluate(
    controller: ControllerArgument,
    rig: RigOption = None,
    generation: GenerationOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a controller, on its own rig or another."""
    import rip_env
    from neuro.support.console import command
    from rip_env.cli.arguments import load_controller
    from rip_env.cli.tables import print_json, print_report

    with command():
        report = rip_env.evaluate(load_controller(controller, rig, generation), rig)
        if as_json:
            print_json(report.to_dict())
        else:
            print_report(report)
