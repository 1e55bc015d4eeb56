"""The time of a step with its guard on a 16 MHz ATmega328P in simavr, through a swing-up, beside export's estimate.

python benchmarks/avr_step.py CONTROLLER [CONTROLLER ...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from processors import Avr, Wires, build, sizes

import rip_env
from rip_env.desk.firmware.project import write_project
from rip_env.export.program import Footprint

STEPS = 600
PROGRAM = """
#include <avr/io.h>
#include <avr/pgmspace.h>
#include "controller.h"
static const float angles[] PROGMEM = {%s};
static rip_controller c;
static rip_guard g;
static __attribute__((noinline)) float step(float arm, float pendulum) {
    return rip_guard_step(&g, arm, pendulum, rip_controller_step(&c, arm, pendulum));
}
int main() {
    UCSR0B = _BV(TXEN0), TCCR1B = _BV(CS11);
    for (const float *at = angles; at < angles + sizeof angles / 4; at += 2) {
        const uint16_t began = TCNT1;
        const float command = step(pgm_read_float(at), pgm_read_float(at + 1));
        const float row[] = {8.0f * (uint16_t)(TCNT1 - began), command, (float)g.fault};
        for (unsigned i = 0; i < sizeof row; i++) {
            while (!(UCSR0A & _BV(UDRE0))) {}
            UDR0 = ((const uint8_t *)row)[i];
        }
    }
    for (;;) {}
}
"""


def run_on_avr(program: str, folder: Path, floats: int) -> np.ndarray:
    """The first numbers that it sends."""
    (folder / "step.cpp").write_text(program)
    subprocess.run(["avr-g++", "-Os", "-mmcu=atmega328p", "step.cpp", "-o", "step.elf"], cwd=folder, check=True)
    avr, wires, sent = Avr(folder / "step.elf", "uno"), Wires(pins=(-1,) * 11), b""
    avr.open(wires)
    for _ in range(3 * floats):
        avr.library.board_run()
        sent += bytes(wires.output[: wires.sent])
        if len(sent) >= 4 * floats:
            break
    return np.frombuffer(sent[: 4 * floats], np.float32)


def steps_on_avr(controller: rip_env.Controller, angles: np.ndarray, folder: Path) -> tuple[np.ndarray, int]:
    """A row of cycles, command and fault for each pair of angles, and the bytes of code."""
    rip_env.export_c(controller, folder / "controller.h", force=True)
    rows = run_on_avr(PROGRAM % ",".join(map(str, np.float32(angles).ravel())), folder, 3 * len(angles))
    return rows.reshape(len(angles), 3), sizes(folder / "step.elf")[0] - 4 * angles.size


def swing_up(controller: rip_env.Controller) -> np.ndarray:
    """The readings of a hardware trial."""
    steps = rip_env.Realism.of(controller.rig).effects(controller.rig).encoder_steps
    return np.rint(rip_env.simulate(controller, realism="hardware").states[:STEPS, :2] / steps) * steps


def main(paths: list[str]) -> None:
    print("controller | links | ms: median, worst, estimate | header's kB, estimate | firmware's kB, RAM before stack")
    for path in paths:
        controller = rip_env.Controller.load(path)
        controller = controller.on("qube-servo-2") if controller.rig.is_unknown else controller
        with tempfile.TemporaryDirectory() as name:
            rows, code = steps_on_avr(controller, swing_up(controller), Path(name))
            write_project(controller, "uno", Path(name, "desk"))
            flash, ram = sizes(build(Path(name, "desk"), "uno"))
        ms, estimate = rows[rows[:, 2] == 0, 0] / 16e3, Footprint.of(controller)
        print(
            f"{path} | {len(controller.network.links)} | {np.median(ms):.2f}, {ms.max():.2f}, "
            f"{1000 * estimate.seconds:.2f} | {code / 1000:.1f}, {estimate.flash / 1000:.1f} | "
            f"{flash / 1000:.1f}, {ram}",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
