"""First-run compilation, and `--help` beside importing Gymnasium alone.

python benchmarks/startup.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

COMMAND = [sys.executable, "-m", "rip_env.cli"]


def seconds(*command: str, **variables: str) -> float:
    began = time.perf_counter()
    subprocess.run(command, env=os.environ | variables, capture_output=True, check=False)
    return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = [*COMMAND, "evolve", "--generations", "2", "--overwrite", "--out", f"{folder}/run"]
        cold, warm = (seconds(*run, NUMBA_CACHE_DIR=f"{folder}/cache") for _ in range(2))
    print(f"compilation: {cold - warm:.1f} s (a two-generation run takes {cold:.1f} s cold, {warm:.1f} s cached)")
    ours, floor = (
        statistics.median(seconds(*command) for _ in range(9))
        for command in ([*COMMAND, "--help"], [sys.executable, "-c", "import gymnasium"])
    )
    print(f"--help: {ours:.2f} s, {ours / floor:.2f} times `import gymnasium`")


if __name__ == "__main__":
    main()
