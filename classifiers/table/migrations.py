"""The format of a model's file, and the steps from its earlier versions."""

from typing import Any

import numpy as np

from neuro.io.formats import Format


def _add_style_and_calibration(body: dict[str, Any]) -> dict[str, Any]:
    """An empty style reads a table as version 1 did. Its only calibration was an ELM's sharpness."""
    learned = body["estimator"]["learned"]
    calibration = {"sharpness": learned.get("sharpness_", 1.0), "blend": 0.0, "shares": 0.0}
    return {
        "table": body["table"] | {"style": {}, "typed_classes": []},
        "estimator": body["estimator"] | {"learned": {"calibration_": calibration} | learned},
    }


def _add_medians_and_inputs(body: dict[str, Any]) -> dict[str, Any]:
    """BAIS read every input, and under "default" it kept rows. A year of two digits was at most 2068."""
    estimator = body["estimator"]
    learned, parameters = dict(estimator["learned"]), dict(estimator["parameters"])
    learned["scaling_"] = learned["scaling_"] | {"median": learned["scaling_"]["centre"]}
    if estimator["kind"] == "BAISClassifier":
        learned["inputs_"] = np.arange(len(learned["scaling_"]["centre"]))
        parameters["keep_rows"] = any("scales" in member for member in learned["members_"])
    style = body["table"]["style"]
    columns = {
        name: each | {"latest_year": 2068} if each.get("date") else each
        for name, each in style.get("columns", {}).items()
    }
    return {
        "table": body["table"] | {"style": style | {"columns": columns}},
        "estimator": estimator | {"learned": learned, "parameters": parameters},
    }


def _add_times_and_privacy(body: dict[str, Any]) -> dict[str, Any]:
    """11:21 was hours and minutes, and a model held every category. In version 4, a node may have more keys too."""
    style, estimator = body["table"]["style"], body["estimator"]
    columns = {
        name: each | {"times": "hours"} if each.get("time") else each for name, each in style.get("columns", {}).items()
    }
    return {
        "table": body["table"] | {"style": style | {"columns": columns}},
        "estimator": estimator | {"learned": estimator["learned"] | {"_may_hold_cells": True}},
    }


_MIGRATIONS = _add_style_and_calibration, _add_medians_and_inputs, _add_times_and_privacy
MODEL = Format("classifier", megabytes=512, migrations=_MIGRATIONS)
