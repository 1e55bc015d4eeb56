"""A page in a headless Chromium, and how much faster than real time three controllers run in it.

python benchmarks/browser.py RUN
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import rip_env

TIMED = "() => { const began = performance.now(); pendulum.step(6000); return performance.now() - began; }"


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def main(run: str) -> None:
    controller = rip_env.Controller.load(run)
    others = ["any-rig", rip_env.EnergySwingUp(controller.rig, "typical")]
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        rip_env.play([controller, *others], hardware=True).save(path := Path(folder, "play.html"))
        page = browser.new_page()
        page.goto(path.as_uri())
        clocks = "[pendulum.time, performance.now() / 1000]"
        first = page.evaluate(clocks)
        page.wait_for_timeout(5000)
        last = page.evaluate(clocks)
        print(f"{path.stat().st_size / 1000:.0f} kB; {(last[0] - first[0]) / (last[1] - first[1]):.3f} of real time")
        print(f"without drawing, {6e6 * controller.rig.period / page.evaluate(TIMED):.0f} times real time")


if __name__ == "__main__":
    main(sys.argv[1])
