"""The family of all rigs, and the controller that ships for it."""

import dataclasses
import math
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from bench import STUCK_COMMAND, Bench
from scipy import stats
from typer.testing import CliRunner

import rip_env
from rip_env.cli import app
from rip_env.evaluation.trials import run_trials
from rip_env.physics.family import CENTRE, with_tip_mass
from rip_env.physics.plant import Plant
from rip_env.physics.rig import built_in_rigs
from rip_env.physics.unknown import unknown_rig, with_ratios

ID = "rip_env:RotaryPendulum-v0"
LOGARITHMIC = {
    "falling_rate": (4.5, 15),
    "reach": (0.5, 2),
    "strength": (1.2, 30),
    "free_speed": (15, 600),
    "arm_counts": (1400, 8192),
    "pendulum_counts": (2000, 8192),
}
UNIFORM = {
    "coupling": (0.02, 0.6),
    "pendulum_damping": (0, 0.06),
    "spring": (0, 0.04),
    "friction": (0, 0.12),
    "dead_zone": (0, 0.2),
    "delay": (0.003, 0.015),
    "zero_error": (-0.01746, 0.01746),
    "backlash": (0, 0.005),
    "tilt": (-0.01746, 0.01746),
}


@pytest.fixture(scope="module")
def general():
    return rip_env.Controller.load("any-rig")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def test_the_ratios_are_drawn_as_the_manual_says():
    drawn = gymnasium.make_vec(ID, 2000, realism="any").reset(seed=0)[1]["parameters"]
    assert {name for name in drawn if name[0] != "_"} == {*LOGARITHMIC, *UNIFORM}
    for name, (low, high) in (LOGARITHMIC | UNIFORM).items():
        law = stats.loguniform(low, high) if name in LOGARITHMIC else stats.uniform(low, high - low)
        assert stats.kstest(drawn[name], law.cdf).pvalue > 1e-4, name


@pytest.mark.parametrize("rig", ["qube-servo-2", "stepper-200hz"])
def test_a_drawn_rig_moves_as_its_ratios_say(rig):
    """At upright, a full command accelerates the pivot at its strength in g, less its losses."""
    env, errors = gymnasium.make(ID, rig=rig, realism="any", period=0.01), []
    for seed in range(150):
        r = env.reset(seed=seed, options={"state": [0, 0, 0, 0]})[1]["parameters"]
        top = r["strength"] * r["falling_rate"] ** 2 / r["reach"]
        if top / r["free_speed"] < 1 and r["falling_rate"] < 9 and top < 200:  # damping and the lean stay small
            rates = [env.step([1.0])[4]["state"][2] for _ in range(4)]
            net = top * (1 - (r["friction"] + r["dead_zone"]) / r["strength"])
            errors.append(rates[-1] / (net * (0.04 - r["delay"])) - 1)
    assert len(errors) > 4 and np.abs(errors).max() < 0.15


def test_environments_with_and_without_the_family_keep_their_own_parameters():
    envs = gymnasium.make_vec(ID, 3, realism="any")
    envs.set_attr("realism", ["any", "wide", None])
    drawn = envs.reset(seed=4)[1]["parameters"]
    assert [drawn[f"_{name}"].tolist() for name in ("reach", "mass", "delay")] == [[1, 0, 0], [0, 1, 0], [1, 1, 0]]
    for number, realism in enumerate(("any", "wide")):
        alone = gymnasium.make(ID, realism=realism).reset(seed=4 + number)[1]["parameters"]
        assert alone == {name: drawn[name][number] for name in alone}


def test_the_family_refuses_what_it_would_ignore():
    with pytest.raises(rip_env.InputError, match="leave out delay"):
        gymnasium.make(ID, realism={"any_rig": True, "delay": 0.02})


@pytest.mark.parametrize("drive", ["voltage", "current"])
def test_a_rig_that_is_made_from_ratios_has_them(drive):
    ratios = CENTRE._replace(falling_rate=11.0, reach=0.7, coupling=0.2, strength=9.0, free_speed=40.0, spring=0.0)
    rig = with_ratios(unknown_rig(2.0, drive), ratios)
    A, B = rip_env.linearize(rig)
    assert 2.0 * B[2, 0] * rig.arm.length / 9.81 == pytest.approx(9.0, rel=1e-4)
    assert (B[3, 0] / B[2, 0], -2.0 * B[2, 0] / A[2, 2]) == pytest.approx((0.7, 40.0), rel=1e-4)
    assert A[3, 1] == pytest.approx(11.0**2 / (1 - 0.2), rel=1e-4)


def test_a_mass_at_the_tip_is_that_of_a_rig_which_has_one():
    rod = rip_env.load_rig("qube-servo-2")
    m, length = rod.pendulum.mass, 2 * rod.pendulum.center_of_mass
    rod = dataclasses.replace(rod, pendulum=dataclasses.replace(rod.pendulum, inertia_about_com=m * length**2 / 12))
    centre = length * (0.5 + 0.5) / 1.5
    inertia = m * length**2 * (1 / 3 + 0.5) - 1.5 * m * centre**2
    heavier = dataclasses.replace(rod.pendulum, mass=1.5 * m, center_of_mass=centre, inertia_about_com=inertia)
    assert with_tip_mass(Plant.of(rod), 0.5)[:4] == pytest.approx(
        Plant.of(dataclasses.replace(rod, pendulum=heavier))[:4]
    )


def test_the_network_reads_nothing_of_a_rig(general):
    states = np.random.default_rng(0).normal(0, 0.05, (200, 4)).cumsum(axis=0)
    shares = []
    for name in built_in_rigs():
        controller = general.on(name)
        controller.reset()
        shares.append([controller.act(state) / controller.rig.command_limit for state in states[:30]])
        assert controller.rig.period == 0.01
    np.testing.assert_allclose(shares, [shares[0]] * len(shares), atol=1e-6)
    assert np.ptp(shares[0]) > 0.01 and len(general.network.links) <= 200


def test_only_a_controller_for_any_rig_moves_to_another():
    with pytest.raises(rip_env.InputError, match="only any-rig"):
        rip_env.Controller.load(Path(__file__).parents[1] / "data/formats/2/qube-servo-2.json").on("srv02")


def test_both_simulators_find_that_it_holds_the_family(general):
    ours = run_trials(general, general.rig, 400, realism=rip_env.Realism.of(general.rig, "any")).held
    with Bench(general) as bench:
        theirs = bench.trials("any", count=150)[0]
    assert min(ours, theirs) > 0.92


@pytest.mark.parametrize("rig", ["srv02", "current-200hz", "stepper-200hz"])
def test_its_header_holds_each_kind_of_drive(general, rig):
    with Bench(general.on(rig)) as bench:
        assert bench.trials("narrow", count=30)[0] > 0.85


def test_the_guard_stops_a_rig_that_cannot_be_swung_up_and_a_reversed_motor(general):
    with Bench(general.on("qube-servo-2")) as bench:
        *_, fault, time = bench._trials("narrow", bench.rig, 10, guarded=1, pendulum_damping=5e-3, seconds=16.0)
        assert fault.all() and time.max() < 15.1
        assert np.median(bench.stops("reversed motor", "narrow", 20)[0]) < 3
        assert np.median(bench.stops("frozen pendulum", "narrow", 20)[0]) < 1


def test_the_guard_brakes_an_arm_whose_drive_it_does_not_know(general):
    with Bench(general.on("qube-servo-2")) as bench:
        failure = {"failure": STUCK_COMMAND, "failure_time": 7.0, "stuck": 2.0}
        guarded = bench.impacts("typical", 20, **failure)[0]
        unguarded = bench._outcomes("typical", bench.rig, 20, **failure)[-1]
    assert np.median(unguarded) > 5 and np.median(guarded) < 0.3 * np.median(unguarded)


def test_it_has_margins_on_a_rig_with_another_period(general):
    analysis = rip_env.analyze(general, "current-200hz")
    assert analysis.stable and analysis.rig.period == 0.01 and "learned" in analysis.notes[0]


@pytest.mark.parametrize("line", ["export any-rig --out made.h", "firmware any-rig --board teensy --out made"])
def test_it_is_exported_at_its_own_period_for_a_rig_with_another(tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, [*line.split(), "--rig", "stepper-200hz"])
    assert result.exit_code == 0, result.output
    assert any("PERIOD_US 10000" in header.read_text() for header in tmp_path.rglob("*.h"))


def test_it_is_refused_beside_a_controller_of_another_period(general):
    with pytest.raises(rip_env.InputError, match=r"any-rig runs every 0\.01 s"):
        rip_env.play([general, rip_env.LQR("geared-50hz")])


def test_a_run_on_the_family_names_its_rig(general):
    drawn = rip_env.simulate(general, realism="any", seed=3).drawn
    assert f"{drawn.errors['strength']:.2g} g" in drawn.describe(general.rig)


def test_the_preset_gives_a_controller_for_any_rig_and_resumes(tmp_path):
    small = {"founders": 1, "species_generations": 20, "starts": 8, "episode_periods": 3, "neat": {"population": 16}}
    rip_env.evolve_controller(preset="any-rig", config=small, generations=3, out=tmp_path)
    resumed = rip_env.evolve_controller(out=tmp_path, resume=True, generations=5)
    assert resumed.controller.uncertainty == resumed.verdict.uncertainty == "any" and len(resumed.history) == 5
    assert rip_env.Controller.load(tmp_path).on("srv02").rig.name == "srv02"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("firmware any-rig --board uno --out desk", "--limit and --arm-limit and --counts"),
        ("firmware any-rig --board uno --out desk --limit 12 --arm-limit 135 --counts 2048", "write 2.36"),
        ("firmware any-rig --board uno --out desk --limit 12 --arm-limit far --counts 2048", "or none"),
        ("firmware any-rig --board uno --out desk --limit 0 --arm-limit 2 --counts 2048", "--limit is 0"),
        ("firmware any-rig --board uno --out desk --limit 9 --arm-limit 2 --counts 99 --drive stepper", "--steps"),
        ("firmware any-rig --board uno --out desk --limit 9 --arm-limit 2 --counts 99 --steps 200", "--drive stepper"),
        ("firmware any-rig --board uno --out desk --rig srv02 --limit 12", "leave it out"),
        ("firmware srv02 --board uno --out desk --limit 12", "leave it out"),
        ("record any-rig --device mine:Mine --out log.csv --limit 12", "--arm-limit"),
        ("export any-rig", "--rig"),
        ("evaluate any-rig --generation 3", "leave out the generation"),
        ("evolve --preset any-rig --uncertainty wide", "any-rig preset"),
        ("evolve --preset any-rig --max-arm 1", "takes none"),
        ("tune --out desk", "--port and --board"),
    ],
)
def test_what_is_missing_or_in_conflict_is_named(run, line, message):
    outcome = run(line)
    assert outcome.exit_code == 2 and message in outcome.output and not list(Path().iterdir())


def test_firmware_needs_only_the_limit_the_stops_and_the_counts(run):
    outcome = run("firmware any-rig --board uno --out desk --limit 12 --arm-limit none --counts 600")
    header = Path("desk/controller.h").read_text()
    assert outcome.exit_code == 0 and "600 counts a turn" in outcome.output
    assert "MAX_COMMAND 12.0f" in header and "each on another rig" in header
    assert str(np.float32(math.tau / 600)) in Path("desk/rip_supervisor.h").read_text()
