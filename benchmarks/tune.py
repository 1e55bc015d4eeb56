"""`rip-env tune` on the desks of strange_desk.py.

python benchmarks/tune.py FOLDER [--first 0] [--desks 20]
"""

import argparse
import re
import time
from pathlib import Path

import pandas as pd
import strange_desk
from typer.testing import CliRunner

from rip_env.cli import app


def tuned(seed: int, folder: Path) -> dict[str, object]:
    world = strange_desk.Desk.world = strange_desk.World(seed)
    began = time.perf_counter()
    line = f"tune --device strange_desk:Desk {world.flags} --out {folder}"
    outcome = CliRunner().invoke(app, line, catch_exceptions=False)
    (folder / "output.txt").write_text(outcome.output)
    kept = re.search(r"Kept (\S+),", outcome.output)
    row = {"drive": world.kind, "held": outcome.exit_code == 0, "kept": kept and kept[1]}
    row |= {"any-rig held": bool(re.search(r"any-rig +yes", outcome.output)), "runs": len(list(folder.glob("*.csv")))}
    row["runs"] -= (folder / "history.csv").exists()
    row |= {"of the way to a stop": world.peak / world.stop, "rig's seconds": world.seconds}
    return row | {"seconds": time.perf_counter() - began}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--desks", type=int, default=20)
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.desks)
    print(pd.DataFrame([tuned(seed, options.folder / str(seed)) for seed in seeds], seeds).round(2).to_string())


if __name__ == "__main__":
    main()
