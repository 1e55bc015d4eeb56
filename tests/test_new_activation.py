import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOFTSIGN = "@routine\ndef softsign(x: Real) -> Real:\n    return x / (1.0 + abs(x))\n\n\n"


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_one_edit_gives_an_activation_to_every_loop_export_and_margin(tmp_path):
    for package in ("neuro", "rip_env"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    table = tmp_path / "neuro/network/activations.py"
    source = table.read_text().replace("ACTIVATIONS: ", f"{SOFTSIGN}ACTIVATIONS: ", 1)
    table.write_text(source.replace("\n}\nNAMES", '\n"softsign": softsign}\nNAMES'))

    environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, ROOT / "tests/support/new_activation.py", tmp_path]
    checked = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
    assert "softsign" in (tmp_path / "controller.h").read_text()
