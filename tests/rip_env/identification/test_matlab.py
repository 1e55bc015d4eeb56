import gzip

import numpy as np
import pytest
from scipy.io import savemat

import rip_env
from neuro.tables.numbers import read_numbers
from neuro.tables.read import read_table

TIME, ARM, PENDULUM = np.arange(5) / 8, np.array([1.125, np.nan, -3, 1e-7, 5]), np.arange(5, dtype=np.int16)
COLUMNS = {"time": TIME, "arm": ARM, "pendulum": PENDULUM}
MATRIX = np.column_stack(list(COLUMNS.values()))
SIGNALS = np.array([(ARM, "arm"), (PENDULUM, "pendulum")], [("values", object), ("label", object)])


@pytest.mark.parametrize(
    ("variables", "options", "names"),
    [
        (COLUMNS | {"rate": 8, "note": "a run"}, {"do_compression": True}, list(COLUMNS)),
        (COLUMNS, {"format": "4", "oned_as": "column"}, list(COLUMNS)),
        ({"log": COLUMNS, "gains": [1.0, 2.0]}, {}, list(COLUMNS)),
        ({"scope": {"time": TIME, "signals": SIGNALS}}, {}, list(COLUMNS)),
        ({"t": TIME, "a": {"x": ARM}, "b": {"x": PENDULUM}}, {}, ["t", "a.x", "b.x"]),
        ({"t": TIME, "y": MATRIX[:, 1:]}, {}, ["t", "y 1", "y 2"]),
        ({"data": MATRIX.T}, {}, ["column 1", "column 2", "column 3"]),
    ],
)
def test_each_layout_gives_the_same_columns(tmp_path, variables, options, names):
    savemat(tmp_path / "log.mat", variables, **options)
    table = read_table(tmp_path / "log.mat")
    assert table.names == names and ("gains" in variables) == ("'gains'" in "".join(table.notes))
    np.testing.assert_array_equal(np.column_stack([read_numbers(table, name) for name in names]), MATRIX)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-20], "cannot read this MATLAB file"),
        (lambda data: data[:128], "no numeric vectors"),
        (lambda data: data.replace(b"MATLAB 5.0", b"MATLAB 7.3"), "version 7.3.*'-v7'"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cure(tmp_path, change, message):
    savemat(path := tmp_path / "log.mat", COLUMNS)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(rip_env.InputError, match=message):
        read_table(path)


def test_a_log_gives_the_same_rig_as_its_table(record, clean, tmp_path):
    savemat(tmp_path / "log.mat", {"data": record("hanging").to_numpy().T})
    (tmp_path / "log.mat.gz").write_bytes(gzip.compress((tmp_path / "log.mat").read_bytes()))
    result = rip_env.identify(tmp_path / "log.mat.gz")
    assert result.rig == clean("hanging").rig and "taken as time, command, arm and pendulum" in result.notes[0]
