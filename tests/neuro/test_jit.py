import os
import subprocess
import sys

import pytest

CALLEE = "from neuro.compiled.jit import inline\n\n@inline\ndef constant():\n    return {}\n"
CALLER = """
from neuro.compiled.jit import kernel, on_first_compilation
from demo.callee import constant

@kernel
def entry():
    return constant()

def main():
    with on_first_compilation(lambda: print("compiling")):
        print(entry())
"""


@pytest.fixture
def run(tmp_path):
    package = tmp_path / "demo"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)

    def run(value, cache):
        (package / "callee.py").write_text(CALLEE.format(value))
        command = [sys.executable, "-B", "-c", "from demo.caller import main; main()"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    return run


def test_the_cache_is_used_until_a_callee_in_another_file_changes(run, tmp_path):
    assert run(1, tmp_path / "cache") == ["compiling", "1"]
    assert run(1, tmp_path / "cache") == ["1"]
    assert run(2, tmp_path / "cache") == ["compiling", "2"]


def test_without_a_writable_cache_it_compiles(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(3, tmp_path / "file" / "cache") == ["compiling", "3"]
