import base64
import dataclasses
import functools
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.training import tuning

SAMPLES = Path(__file__).parents[2] / "data/formats"
NAME = '<script>alert(1)</script> "$x^$" & {{ 7*7 }}'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def run(tmp_path, monkeypatch):
    """With a baseline that is tuned only briefly, and few sizes of each fault."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tuning, "tune_swing_up", functools.partial(tuning.tune_swing_up, generations=3))
    monkeypatch.setattr("rip_env.evaluation.tolerance._SIZES", 3)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def test_the_report_stands_alone_has_every_part_and_keeps_a_name_as_text(run):
    saved = rip_env.Controller.load(SAMPLES / "2/qube-servo-2.json")
    controller = dataclasses.replace(saved, rig=dataclasses.replace(saved.rig, name=NAME))
    controller.save("c.json")
    assert run("report c.json").exit_code == 0
    page, report = Page(Path("report.html").read_text("utf-8")), rip_env.evaluate(controller)
    assert NAME in page.text and [tag for tag, _ in page.tags].count("script") == 1
    addresses = [attributes[key] for _, attributes in page.tags for key in ("src", "href") if key in attributes]
    assert all(each.startswith(("data:image/", "#")) for each in addresses)
    images = [base64.b64decode(each.partition(",")[2]) for each in addresses if each.startswith("data:")]
    assert len(images) == 4 + 4 + 15 + 1
    baseline = rip_env.evaluate(rip_env.EnergySwingUp(controller.rig, "typical"))
    for part in (
        "It passes its verdict",
        controller.equations(),
        report.analysis.margins.describe(),
        f"this controller{report.hardware.held:.1%}",
        f"){report.cost:.3f}{report.unseen_solved:.1%}",
        f"EnergySwingUp (typical){baseline.hardware.held:.1%}",
        "with their swing-up, are held from 1 to 1 times the drive's gain",
        "mass0.024 kg",
    ):
        assert part in page.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "words"),
    [([str(SAMPLES / "1/default")], "not fit for hardware"), (["lqr", "--rig", "stepper-200hz"], "near upright")],
)
def test_a_controller_that_fails_and_an_lqr_have_reports_too(run, arguments, words):
    assert run(["report", *arguments]).exit_code == 0
    assert words in Page(Path("report.html").read_text("utf-8")).text


def test_it_keeps_another_page_and_asks_for_html(run):
    Path("mine.html").write_text("mine")
    assert run("report lqr --out mine.html").exit_code == 2 and Path("mine.html").read_text() == "mine"
    assert ".html" in run("report lqr --out report.pdf").stderr


def test_plot_prints_the_tolerance_and_a_hardware_trials_figures(run):
    printed = run("plot lqr --rig stepper-200hz --kind tolerance").stdout
    assert "48 narrow hardware trials" in printed and re.search(r"pendulum's mass.* 0.4 to 2.5 .*0.9 to 1.1", printed)
    printed = run("plot lqr --hardware --uncertainty wide --seed 3 --start stabilize").stdout
    cost = rip_env.simulate(rip_env.LQR(), scenario="stabilize", seed=3, realism="wide").cost
    assert "wide hardware trial, from seed 3: pendulum's mass ×" in printed and f"{cost:.3f}" in printed
