import dataclasses
import json
import re
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from typer.testing import CliRunner

import rip_env
from neuro.io.config import to_dict
from rip_env.cli import app
from rip_env.evaluation.attribution import attribute
from rip_env.evaluation.trials import share_text
from rip_env.evaluation.verdict import verdict_of
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.scoring import score

DATA = Path(__file__).parents[1] / "data"
ROBUST = rip_env.Controller.load(DATA / "formats/1/robust")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def on(make_rig, **hardware):
    return dataclasses.replace(ROBUST, rig=make_rig(ROBUST.rig, hardware=hardware))


@pytest.mark.parametrize(
    ("hardware", "fault"),
    [
        ({"encoder_counts": 48}, "the encoders' steps"),
        ({"delay_steps": 5}, "the delay"),
        ({"dead_zone": 3.0}, "the dead zone"),
        ({"arm_limit": 0.6}, "the end stops"),
    ],
)
def test_the_fault_that_was_planted_is_blamed(make_rig, hardware, fault):
    sound = rip_env.Controller.load(DATA / "formats/2/qube-servo-2.json")  # the planted fault is the only cause
    found = attribute(dataclasses.replace(sound, rig=make_rig(sound.rig, hardware=hardware)))
    assert found.fault == fault and found.held_without > 0.9


def test_a_hopeless_rig_exits_1_with_the_cause_and_is_exported_only_by_force(run, make_rig, no_plots):
    rig = to_dict(make_rig(hardware={"encoder_counts": 48}))
    rig["hardware"] = {key: value for key, value in rig["hardware"].items() if value is not None}
    Path("coarse.toml").write_text(tomli_w.dumps(rig))
    evolved = run("evolve --rig coarse.toml --generations 5")
    assert evolved.exit_code == 1 and "90% is needed" in evolved.stdout and "encoders' steps" in evolved.stdout
    assert json.loads(Path("run/summary.json").read_text())["worst_fault"] == "the encoders' steps"
    for command in ("export run", "export run --out controller.py", "firmware run --board uno --out desk"):
        refused = run(command)
        assert refused.exit_code == 1 and "encoders' steps" in refused.stderr and "--force" in refused.stderr
    with pytest.raises(rip_env.InputError, match="force=True"):
        rip_env.export_c("run", "controller.h")
    assert {path.name for path in Path().iterdir()} == {"coarse.toml", "run"}
    assert run("export run --force").exit_code == run("firmware run --board uno --out desk --force").exit_code == 0
    for header in ("controller.h", "desk/controller.h"):
        assert "IT FAILS" in Path(header).read_text().split("*/")[0]


def test_a_controller_that_whirls_on_the_headers_rates_fails_however_many_trials_it_holds():
    controller = rip_env.Controller.load(DATA / "rigs/srv02-seed5.json")
    verdict = verdict_of(controller)
    assert rip_env.evaluate(controller, starts=1).solved
    assert not verdict._replace(trials=verdict.trials._replace(held=1.0)).passes
    assert verdict.unsolved == ("stabilize-arm",) and "stabilize-arm" in verdict.reasons


@pytest.mark.parametrize(
    ("volts", "dead_zone", "held"), [(2.4, 0, True), (2.6, 0, False), (2.6, 1, True), (3.6, 1, False)]
)
def test_a_loop_that_shakes_beyond_the_dead_zone_is_not_held(volts, dead_zone, held):
    conditions = Conditions.of(rip_env.load_rig(), rip_env.Realism(dead_zone=dead_zone))
    commands = volts * (-1.0) ** np.arange(1000)[:, None]
    assert score(conditions, np.zeros((1001, 4, 1)), commands, np.zeros((4, 1))).held.item() == held


def test_an_arm_limit_in_degrees_is_refused_but_a_controller_that_has_one_opens(run, make_rig):
    with pytest.raises(rip_env.InputError, match=r"degrees, write 1\.57.*leave the key out"):
        rip_env.load_rig(DATA / "rigs/limit-degrees.toml")
    with pytest.raises(rip_env.InputError, match="degrees"):
        rip_env.simulate(ROBUST, realism={"arm_limit": 90})
    on(make_rig, arm_limit=90).save("c.json")
    assert run("evaluate c.json").exit_code == 0
    refused = run("export c.json --force")
    assert refused.exit_code == 2 and "degrees" in refused.stderr and not Path("controller.h").exists()


@pytest.mark.slow
@pytest.mark.parametrize("rig", ["nano", "real-hardware"])
def test_a_hard_rig_holds_through_its_header_or_is_refused_with_the_cause(rig, run, no_plots):
    import bench

    evolved = run(["evolve", "--rig", str(DATA / f"rigs/{rig}.toml"), "--uncertainty", "typical"])
    if rig == "nano" or evolved.exit_code == 0:
        with bench.Bench(rip_env.Controller.load("run")) as simulator:
            assert evolved.exit_code == 0 and simulator.trials("typical")[0] > 0.87
    else:
        assert evolved.exit_code == run("export run").exit_code == 1 and "beats it most often" in evolved.stdout


def test_a_header_that_passes_says_so_with_its_figure(tmp_path):
    trials = rip_env.export_c(ROBUST, tmp_path / "c.h")
    comment = (tmp_path / "c.h").read_text().split("*/")[0]
    assert "it passes" in comment and f"{share_text(trials.held, 500)} of 500 at narrow" in comment


def test_nothing_is_written_for_a_rig_that_cannot_be_simulated(run, make_rig):
    dataclasses.replace(ROBUST, rig=make_rig(arm={"damping": 1e4})).save("c.json")
    Path("controller.h").write_text("mine")
    assert run("export c.json").exit_code == 2 and Path("controller.h").read_text() == "mine"


def test_trials_get_harder_with_the_uncertainty(run):
    ROBUST.save("c.json")
    flags = "", "--uncertainty typical", "--uncertainty WIDE"
    narrow, typical, wide = (json.loads(run(f"evaluate c.json --json {flag}").stdout)["hardware"] for flag in flags)
    assert narrow["held"] > typical["held"] > wide["held"] and wide["uncertainty"] == "wide"
    assert run("evaluate c.json --uncertainty huge").exit_code == 2


@pytest.mark.slow
def test_compare_adds_a_baseline_that_is_tuned_for_the_trials():
    held = rip_env.compare({}, uncertainty="typical", starts=200).to_pandas().set_index("controller")["hardware_held"]
    assert held.index.tolist() == ["EnergySwingUp (typical)", "EnergySwingUp", "LQR"]
    assert held.iloc[0] > 0.8 > held.iloc[1]


@pytest.mark.slow
def test_the_tolerance_picture_shows_what_trials_with_that_fault_give():
    rig = rip_env.load_rig()
    panels = {axes.get_title().split("\n")[0]: axes for axes in rip_env.plots.plot_tolerance(ROBUST, rig).axes}
    milliseconds, held = panels["delay"].lines[0].get_data()
    assert len(panels) == 15 and held[abs(milliseconds).argmin()] > 80 and held[-1] == 0
    late = dataclasses.replace(rig, hardware=dataclasses.replace(rig.hardware, delay_steps=7))
    assert milliseconds[-1] == pytest.approx(60) and rip_env.evaluate(ROBUST, late, starts=48).hardware.held == 0


def test_it_says_what_the_rigs_file_left_unchecked():
    def printed(rig):
        return " ".join(CliRunner().invoke(app, ["evaluate", "lqr", "--rig", rig]).stdout.split())

    free, stepper = printed("srv02"), printed("stepper-200hz")
    assert "travel was not checked" in free and "hit an end stop" not in free and "torque" not in free
    assert "torque was not checked" in stepper and "hit an end stop" in stepper and "has no end stops" in stepper
    # Under full acceleration, the pendulum's mass at the arm's end takes 0.034 Nm at most.
    assert 0.003 < float(re.search(r"needs ([\d.]+) Nm", stepper)[1]) < 0.04
