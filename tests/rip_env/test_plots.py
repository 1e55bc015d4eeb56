import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.patches import FancyArrowPatch
from PIL import Image

from neuro.network import Network, Node
from neuro.network.picture import plot_network
from rip_env import LQR, InputError, compare, plots, simulate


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
def test_it_draws_on_the_callers_axes_with_units(evolved, count):
    figure, axes = plt.subplots(count)
    assert evolved.report.runs["swing-up"].plot(ax=axes) is figure
    assert [a.get_ylabel() for a in figure.axes] == ["angle (rad)", "rate (rad/s)", "voltage (V)"][:count]
    with pytest.raises(InputError, match="3 × 1 axes"):
        evolved.report.runs["swing-up"].plot(ax=plt.subplots(2)[1])


def test_the_recovery_map_shows_what_simulate_finds():
    lqr = LQR()
    shown = plots.plot_recovery(lqr, cells=5).axes[0].collections[0].get_array()
    for row, column in [(2, 2), (3, 2), (2, 1), (0, 3)]:
        run = simulate(lqr, scenario=[(row - 2) * np.pi / 2, (column - 2) * np.pi / 2, 0, 0])
        assert shown[row, column] == pytest.approx(run.cost) if run.solved else shown.mask[row, column]


def test_backward_links_are_drawn_apart():
    network = Network(1, (Node("tanh", ((0, 1), (3, 1))), Node("linear", ((2, -1),))), (3,))
    arrows = [p for p in plot_network(network, ["x"], ["y"]).axes[0].patches if isinstance(p, FancyArrowPatch)]
    assert [arrow.get_linestyle() == "solid" for arrow in arrows] == [True, False, True]


def test_a_comparison_has_the_baselines_and_keeps_odd_names_as_text(evolved):
    name = r"_my $\frac$ net"
    comparison = compare({name: evolved.controller}, scenario="stabilize", push=(2, 2), starts=32)
    table = comparison.to_pandas().set_index("controller")
    assert table.index.tolist() == [name, "EnergySwingUp", "LQR"]
    assert table.loc[name, "four_scenario_cost"] == evolved.report.cost
    assert (table["settling_time"][["EnergySwingUp", "LQR"]] > 2).all()
    figure = comparison.plot()
    figure.canvas.draw()
    assert figure.axes[0].get_legend().texts[0].get_text().startswith("_my")


def test_a_gif_lasts_as_long_as_asked(evolved, tmp_path):
    plots.animate(evolved.report.runs["swing-up"], tmp_path / "a.gif", until=1, speed=0.5, size=120)
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.size, gif.n_frames, gif.info["duration"]) == ((120, 120), 51, 40)
