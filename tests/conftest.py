import dataclasses
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

import rip_env

os.environ.update(MPLBACKEND="agg", SDL_VIDEODRIVER="dummy")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def make_rig():
    """make_rig(arm={"spring": 1e-3}): a built-in rig with some values changed."""

    def make(base="qube-servo-2", **tables):
        rig = rip_env.load_rig(base)
        parts = {name: dataclasses.replace(getattr(rig, name), **values) for name, values in tables.items()}
        return dataclasses.replace(rig, **parts)

    return make


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("run")


@pytest.fixture(scope="session")
def evolved(run_folder):
    """A real, shortened run on the ideal rig. What it finds differs between processors, so it may not be good."""
    config = {"founders": 2, "species_generations": 300, "restarts": 0}
    return rip_env.evolve_controller(seed=11, preset="ideal", config=config, out=run_folder)


@pytest.fixture(scope="session")
def stored():
    """A controller that solves the task on the ideal rig, with its report."""
    controller = rip_env.Controller.load(Path(__file__).parent / "data/rigs/qube-servo-2-ideal.json")
    return SimpleNamespace(controller=controller, report=rip_env.evaluate(controller))


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr("rip_env.runs.result._save_plots", lambda *_: None)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")
