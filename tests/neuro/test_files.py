import numpy as np
import pytest

from neuro import InputError
from neuro.io.files import atomic, read_bytes
from neuro.io.formats import Format

SAMPLE = Format("sample", megabytes=1, migrations=(lambda body: body | {"second": body["first"] + 1},))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(RuntimeError), atomic(path) as file:
        file.write(b"new")
        raise RuntimeError
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big").write_bytes(bytes(2**20 + 1))
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_bytes(tmp_path / "big", 1)


def test_an_archive_keeps_nested_arrays_and_big_integers(tmp_path):
    body = {"a": [np.arange(3), {"b": np.eye(2)}], "rng": 2**100, "worst": np.inf}
    SAMPLE.save_archive(tmp_path / "x.npz", body)
    np.testing.assert_equal(SAMPLE.load_archive(tmp_path / "x.npz"), body)


@pytest.mark.parametrize("kind", ["json", "archive"])
def test_cut_foreign_and_newer_files_are_named(tmp_path, kind):
    path, load = tmp_path / "x", getattr(SAMPLE, f"load_{kind}")
    getattr(SAMPLE, f"save_{kind}")(path, {"a": 1})
    whole = path.read_bytes()
    for length in range(0, len(whole) - 2, 7):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut short"):
            load(path)
    getattr(Format("other", 1), f"save_{kind}")(path, {})
    with pytest.raises(InputError, match="rip-neuro other"):
        load(path)
    getattr(Format("sample", 1, (dict, dict)), f"save_{kind}")(path, {})
    with pytest.raises(InputError, match="upgrade"):
        load(path)


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "x.npz", document=np.array([{}], object))
    with pytest.raises(InputError, match="allow_pickle"):
        SAMPLE.load_archive(tmp_path / "x.npz")


@pytest.mark.parametrize("kind", ["json", "archive"])
def test_an_older_file_goes_through_each_later_migration_in_order(tmp_path, kind):
    newest = Format("sample", 1, (*SAMPLE.migrations, lambda body: {"third": 10 * body["second"]}))
    path, load = tmp_path / "file", getattr(newest, f"load_{kind}")
    for older, body in ((Format("sample", 1), {"first": 1}), (SAMPLE, {"second": 2}), (newest, {"third": 20})):
        getattr(older, f"save_{kind}")(path, body)
        assert load(path) == {"third": 20}
    getattr(SAMPLE, f"save_{kind}")(path, {})
    with pytest.raises(InputError, match="damaged"):
        load(path)
