from pathlib import Path

import gymnasium
import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from neuro.network import Network, Node
from neuro.network.picture import MEMORY, plot_network
from rip_env import LQR, Controller, InputError, Policy, compare, evaluate, plots, simulate


def coast(observation):
    return 0


def test_no_line_jumps_where_the_angle_wraps():
    run = simulate(coast, scenario=[0, np.pi, 0, 60])
    assert run.revolutions > 2

    def is_the_pendulums(values):
        values = values[~np.isnan(values)]
        return len(values) == len(run.states) and np.allclose(np.exp(1j * values), np.exp(1j * run.states[:, 1]))

    for figure in (run.plot(), plots.plot_overlay({"coast": run}), plots.plot_phase([run])):
        drawn = [values for axes in figure.axes for line in axes.lines for values in line.get_xydata().T]
        (angle,) = filter(is_the_pendulums, drawn)
        assert np.nanmax(np.abs(np.diff(angle))) < 1


@pytest.mark.parametrize("count", [1, 3])
def test_it_draws_on_the_callers_axes_with_units(stored, count):
    figure, axes = plt.subplots(count)
    assert stored.report.runs["swing-up"].plot(ax=axes) is figure
    assert [a.get_ylabel() for a in figure.axes] == ["angle (rad)", "rate (rad/s)", "voltage (V)"][:count]
    with pytest.raises(InputError, match="3 × 1 axes"):
        stored.report.runs["swing-up"].plot(ax=plt.subplots(2)[1])


def test_the_recovery_map_shows_what_simulate_finds(make_rig):
    lqr = LQR(make_rig(hardware={"arm_limit": None}))
    shown = plots.plot_recovery(lqr, cells=5).axes[0].collections[0].get_array()
    for row, column in [(2, 2), (3, 2), (2, 1), (0, 3)]:
        run = simulate(lqr, scenario=[(row - 2) * np.pi / 2, (column - 2) * np.pi / 2, 0, 0])
        assert shown[row, column] == pytest.approx(run.cost) if run.solved else shown.mask[row, column]


def test_the_recovery_map_counts_the_end_stops_and_draws_them(stored, make_rig):
    rig = make_rig(hardware={"arm_limit": 1.6})
    panel = plots.plot_recovery(stored.controller, rig, cells=5).axes[0]
    shown, stopped = (mesh.get_array() for mesh in panel.collections)
    assert [line.get_ydata()[0] for line in panel.lines] == [1.6, -1.6]
    runs = [
        [simulate(stored.controller, rig, np.pi / 2 * np.array([i, j, 0, 0])) for j in range(-2, 3)]
        for i in range(-2, 3)
    ]
    hits = np.array([[np.abs(run.states[:, 0]).max() > 1.6 for run in row] for row in runs])
    assert 10 < hits.sum() < 25 and np.array_equal(~stopped.mask, hits) and shown.mask[hits].all()


def test_a_steps_settling_times_are_those_of_python_control():
    import control

    run = simulate(LQR(), scenario=[0, 0, 0, 0], target=0.5, target_at=1)
    title = plots.plot_step(run).axes[0].get_title()
    for band in (0.05, 0.02):
        info = control.step_info(run.states[100:, 0], run.time[100:] - 1, final_output=0.5, SettlingTimeThreshold=band)
        assert f"settles to {band:.0%} in {info['SettlingTime']:.2f} s" in title


def test_a_hardware_trials_picture_says_what_was_drawn():
    run = simulate(LQR(), scenario="stabilize", seed=7, realism="wide")
    errors = gymnasium.make("rip_env:RotaryPendulum-v0", realism="wide", scenario="stabilize").reset(seed=7)[1][
        "parameters"
    ]
    for figure in (run.plot(), plots.plot_overlay({"lqr": run}), plots.plot_phase([run])):
        caption = " ".join(figure.get_supxlabel().split())
        assert "wide hardware trial, from seed 7" in caption
        assert f"gain ×{errors['gain']:.2f}" in caption and f"delay {1000 * errors['delay']:.2g} ms" in caption
    assert not simulate(LQR()).plot().get_supxlabel()


def test_a_networks_picture_has_each_weight_at_its_crossing_and_marks_memory():
    network = Network(1, (Node("tanh", ((0, 1.5), (3, 0.25)), 4.0), Node("linear", ((2, -7.0),))), (3,))
    texts = {text.get_text(): text for text in plot_network(network, ["x"], ["y"], scales=[2]).axes[0].texts}
    hidden = "h1: tanh\nτ = 4 steps"
    for weight, signal, node in [("3", "x", hidden), ("0.25", "y [k−1]", hidden), ("−7", hidden, "y")]:
        crossing = texts[node].get_position()[0], texts[signal].get_position()[1]
        assert texts[weight].get_position() == pytest.approx(crossing, abs=0.1)  # a wide box reaches to the left
    assert texts["y [k−1]"].get_color() == MEMORY != texts["x"].get_color()


@pytest.mark.parametrize("size", [None, (5, 4)])
@pytest.mark.parametrize("name", ["1/robust", "2/geared-50hz.json", "2/policy.json"])
def test_no_label_of_a_network_lies_over_another(name, size):
    owner = (Policy if "policy" in name else Controller).load(Path(__file__).parents[1] / "data/formats" / name)
    figure = plots.plot_network(owner, size and plt.subplots(figsize=size)[1])
    figure.canvas.draw()
    boxes = [text.get_window_extent() for text in (*figure.axes[0].texts, figure.axes[0].title)]
    assert len(boxes) > 15 and all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_comparison_under_faults_has_the_figures_of_evaluate(stored):
    faults = {"delay_steps": 5}
    row = compare({"it": stored.controller}, realism=faults, baselines=False, starts=32).to_pandas().iloc[0]
    report = evaluate(stored.controller, realism=faults, starts=32)
    assert (row["four_scenario_cost"], row["unseen_solved"]) == (report.cost, 0) and report.cost > 20
    assert (row["stable"], row["most_gain"]) == (report.analysis.stable, report.analysis.gain_margins[1])


def test_a_comparison_has_the_baselines_and_keeps_odd_names_as_text(stored):
    name = r"_my $\frac$ net"
    comparison = compare({name: stored.controller}, scenario="stabilize", push=(2, 2), starts=32)
    table = comparison.to_pandas().set_index("controller")
    assert table.index.tolist() == [name, "EnergySwingUp", "LQR"]
    assert table.loc[name, "four_scenario_cost"] == stored.report.cost
    assert (table["settling_time"][["EnergySwingUp", "LQR"]] > 2).all()
    figure = comparison.plot()
    figure.canvas.draw()
    assert figure.axes[0].get_legend().texts[0].get_text().startswith("_my")


def test_a_gif_lasts_as_long_as_asked(stored, tmp_path):
    plots.animate(stored.report.runs["swing-up"], tmp_path / "a.gif", until=1, speed=0.5, size=120)
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.size, gif.n_frames, gif.info["duration"]) == ((120, 120), 51, 40)
