"""The machine code that is kept on disk."""

import numba
import numpy as np
import pytest

from neuro.symbolic import kernel, machine


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives a program's results on 2 and 3, and whether it had to be compiled."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    built, build = [], kernel._module
    monkeypatch.setattr(kernel, "_module", lambda *program: built.append(program) or build(*program))

    def run(function):
        kernel._compiled.cache_clear()
        built.clear()
        trace, result = kernel.Trace(np.float64), np.empty((1, 1))
        program = kernel.Kernel(trace, {0: function(trace.row(0), trace.row(1))}, lanes=1)
        program.on(np.array([[2.0], [3.0]]), result).run()
        return result.item(), bool(built)

    return run


def test_it_is_used_again_with_other_constants(run):
    assert run(lambda a, b: a * b + 5) == (11, True)
    assert run(lambda a, b: a * b + 7) == (13, False)


def test_programs_that_share_a_file_never_get_each_others_code(run, monkeypatch):
    monkeypatch.setattr(machine, "_SLOTS", 1)
    assert [run(f) for f in (lambda a, b: a * b, lambda a, b: a - b, lambda a, b: a * b)] == [
        (6, True),
        (-1, True),
        (6, True),
    ]


def test_a_damaged_file_is_compiled_again(run, tmp_path):
    run(lambda a, b: a * b)
    (file,) = (tmp_path / "rip-neuro/loops").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert run(lambda a, b: a * b) == (6, True)
    assert run(lambda a, b: a * b) == (6, False)


def test_it_needs_no_folder_that_can_be_written(run, tmp_path):
    (tmp_path / "rip-neuro").touch()
    assert run(lambda a, b: a * b) == (6, True)
