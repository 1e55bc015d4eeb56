"""The page, in Debian's Chromium, by real clicks and keys."""

import dataclasses
import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from exported import Twin
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.controllers.own import traced
from rip_env.simulation.realism import stated_realism

ROOT = Path(__file__).parents[2]
QUBE = rip_env.Controller.load(ROOT / "tests/data/formats/2/qube-servo-2.json")
NAME = '</script><img src=x onerror="window.hacked=1"> & {{ 7*7 }}'
RIGS = ("qube-servo-2", "geared-50hz", "stepper-200hz")
HANGING = [0.1, 3.0, 0.0, 0.0]


def test_three_controllers_make_one_small_file(tmp_path):
    paths = [str(ROOT / "tests/data/formats/2/qube-servo-2.json"), "any-rig", "lqr"]
    assert CliRunner().invoke(app, ["play", *paths, "--out", str(tmp_path / "p.html")]).exit_code == 0
    text = (tmp_path / "p.html").read_text("utf-8")
    assert len(text.encode()) < 300_000 and text.count("<figure>") == 3 and "://" not in text and " src=" not in text


@pytest.mark.parametrize(
    ("line", "words"), [("play lqr --out p.txt", ".html"), ("play lqr --out mine.html", "--overwrite")]
)
def test_it_replaces_no_file_of_yours(line, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.html").write_text("mine")
    outcome = CliRunner().invoke(app, line)
    assert outcome.exit_code == 2 and words in outcome.output and Path("mine.html").read_text() == "mine"


@pytest.fixture(scope="module")
def browser():
    from browser import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture
def opened(browser, tmp_path):
    """opened(playground or path, **the browser's settings): the page, paused. It may log or fetch nothing."""
    problems, contexts = [], []

    def open_(subject, **settings):
        path = subject if isinstance(subject, Path) else tmp_path / "play.html"
        if path is not subject:
            subject.save(path)
        contexts.append(browser.new_context(**settings))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("window.pendulum?.pause()")
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not problems


def after(page, periods, start=None):
    return np.array(
        page.evaluate("([n, x]) => (x && pendulum.reset(x), pendulum.step(n), pendulum.state)", [periods, start])
    )


def subjects():
    yield from (lambda rig=rig: rip_env.Controller.load(ROOT / f"tests/data/formats/2/{rig}.json") for rig in RIGS)
    yield lambda: rip_env.Controller.load("any-rig").on(ROOT / "examples/real-qube.toml")
    yield lambda: runpy.run_path(str(ROOT / "examples/own_controllers.py"))["Energy"]()


@pytest.mark.slow
@pytest.mark.parametrize("hardware", [False, True])
@pytest.mark.parametrize("make", list(subjects()))
def test_it_follows_simulate_through_a_swing_up(opened, make, hardware, tmp_path):
    controller = make()
    rig = getattr(controller, "rig", QUBE.rig)
    actor = controller
    if hardware:  # the page then has the guard, which may brake
        actor = Twin(traced(controller, rig), tmp_path)
        actor.act = lambda state: actor.guard(*state[:2], actor.step(*state[:2]))
    run = rip_env.simulate(actor, rig, HANGING, realism=stated_realism(rig) if hardware else None)
    page, periods = opened(rip_env.play(controller, hardware=hardware)), round(1 / rig.period)
    assert np.ptp(run.states[:periods, 1]) > 0.5
    np.testing.assert_allclose(after(page, periods, HANGING)[:2], run.states[periods, :2], atol=1e-6, rtol=0)


@pytest.mark.slow
def test_the_sliders_change_the_rig_as_a_file_would(opened, make_rig):
    page = opened(rip_env.play(QUBE))
    for name, value in {"gain": "1.3", "added_delay": "0.013", "tip_mass": "0"}.items():
        page.locator(f"[name={name}]").fill(value)
    run = rip_env.simulate(QUBE, scenario=HANGING, realism={"delay": 0.013, "ranges": {"gain": (1.3, 1.3)}})
    np.testing.assert_allclose(after(page, 50, HANGING), run.states[50], atol=1e-6)
    for name, value in {"friction": "0.1", "tip_mass": "0.5"}.items():
        before = after(page, 50, HANGING)
        page.locator(f"[name={name}]").fill(value)
        assert abs(after(page, 50, HANGING) - before).max() > 0.05


@pytest.mark.slow
def test_keys_and_buttons_push_aim_pause_and_reset(opened):
    page = opened(rip_env.play([QUBE, rip_env.LQR()]))
    after(page, 0, [0, 0, 0, 0])
    page.keyboard.press("ArrowLeft")
    assert [state[3] for state in page.evaluate("pendulum.states")] == [2, 2]
    page.get_by_text("Push →").click(modifiers=["Shift"])
    assert after(page, 0)[3] == -5
    for _ in range(4):
        page.keyboard.press("d")
    assert after(page, 900, [0, 0, 0, 0])[0] == pytest.approx(0.4, abs=0.03)
    page.keyboard.press("r")
    assert page.evaluate("pendulum.time") == 0 and abs(after(page, 0)[1]) > 3
    page.keyboard.press("Space")
    page.wait_for_function("() => pendulum.time > 0.2")
    page.keyboard.press("s")
    page.get_by_text("Pause", exact=True).click()
    assert [button.inner_text() for button in page.locator("[aria-pressed=true]").all()] == ["Pause", "Slow"]


@pytest.mark.slow
def test_a_mouse_drags_the_pendulum_and_the_set_point(opened):
    page = opened(rip_env.play(rip_env.LinearController(QUBE.rig, [0, 0, 0, 0])))
    after(page, 0, [0, math.pi, 0, 0])
    box = page.locator("figure canvas").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y + 120)
    page.mouse.down()
    page.mouse.move(x - 20, y - 120, steps=5)
    page.evaluate("pendulum.resume()")
    page.wait_for_function("() => Math.cos(pendulum.state[1]) > 0.5")
    page.mouse.up()
    page.wait_for_function("() => Math.cos(pendulum.state[1]) < -0.5")
    page.mouse.move(x, y + 34)
    page.mouse.down()
    page.mouse.move(x + 50, y + 30, steps=3)
    page.mouse.up()
    assert float(page.locator("[name=target]").input_value()) > 0.3


@pytest.mark.slow
def test_a_phone_taps_it_and_a_name_stays_text(opened):
    named = dataclasses.replace(QUBE, rig=dataclasses.replace(QUBE.rig, name=NAME))
    playground = rip_env.play({NAME: named, "b": "any-rig", "c": rip_env.LQR()})
    page = opened(playground, viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    after(page, 0, [0, 0, 0, 0])
    page.locator("figure canvas").first.tap(position={"x": 10, "y": 30})
    assert after(page, 0)[3] == -2 and page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("figcaption b").first.inner_text() == NAME and not page.evaluate("window.hacked")


@pytest.mark.slow
def test_any_rig_gets_other_rigs_and_a_guard_tells_its_fault(opened):
    page, texts, held = opened(rip_env.play("any-rig", hardware=True)), set(), []
    for _ in range(12):
        page.get_by_text("Another rig", exact=True).click()
        held.append(math.cos(after(page, 1000)[1]) > 0.99)
        texts.add(page.locator(".status").inner_text())
    assert sum(held) >= 9 and len(texts) > 4
    page = opened(rip_env.play(QUBE, hardware=True))
    page.locator("[name=gain]").fill("0.2")
    page.locator("[name=friction]").fill("0.2")
    after(page, 1500)
    page.get_by_text("The guard stopped it").wait_for()


@pytest.mark.slow
def test_the_report_has_it_and_shows_the_share_held_on_a_phone(opened, tmp_path):
    rip_env.write_report(QUBE, tmp_path / "report.html")
    page = opened(tmp_path / "report.html", viewport={"width": 390, "height": 800})
    assert math.cos(after(page, 500)[1]) > 0.99
    box = page.locator("#baseline ~ .scroll td").nth(1).bounding_box()
    assert "%" in page.locator("#baseline ~ .scroll td").nth(1).inner_text() and box["x"] + box["width"] < 390


@pytest.mark.slow
def test_it_runs_in_a_notebooks_frame(opened, tmp_path):
    (tmp_path / "cell.html").write_text('<meta charset="utf-8">' + rip_env.play(QUBE)._repr_html_(), "utf-8")
    frame = opened(tmp_path / "cell.html").frames[1]
    frame.wait_for_function("() => window.pendulum?.time > 0.1")
