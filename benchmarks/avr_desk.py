"""A desk in simulation: firmware built as the Arduino IDE builds it, run in simavr with our pendulum on its pins."""

import contextlib
import ctypes
import math
import os
import subprocess
import threading
import time
import tty
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import rip_env
from neuro.support.config import override
from rip_env.firmware.boards import BOARDS
from rip_env.firmware.pins import load_pins, with_sensors
from rip_env.firmware.stream import Decoder
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.simulator import COMMAND, Simulator

SOURCE, STEP, CYCLES = Path(__file__).with_name("avr_board.c"), 1e-3, 16_000
ROTOR = 400.0  # rad/s: a stepper's rotor follows its steps as if on a damped spring


def build(folder: Path, board: str) -> Path:
    """The ELF file, which goes beside the folder."""
    target = folder.with_name(f"{folder.name}-build")
    target.mkdir(exist_ok=True)
    command = ["arduino-builder", "-compile", "-hardware", "/usr/share/arduino/hardware", "-hardware"]
    command += ["/usr/share/arduino-builder", "-tools", "/usr/bin", "-warnings", "all", "-build-path", str(target)]
    command += ["-fqbn", {"uno": "arduino:avr:uno", "mega": "arduino:avr:mega:cpu=atmega2560"}[board]]
    command += ["-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=9"]  # Debian's core needs it, and its GCC lacks it
    done = subprocess.run([*command, folder / f"{folder.name}.ino"], capture_output=True, text=True)
    if done.returncode or any("warning" in line and folder.name in line for line in done.stderr.splitlines()):
        raise RuntimeError(done.stdout + done.stderr)
    return target / f"{folder.name}.ino.elf"


def sizes(elf: Path) -> tuple[int, int]:
    """The bytes of flash, and of RAM before any stack."""
    text, data, zeroed = map(int, subprocess.check_output(["avr-size", elf], text=True).splitlines()[1].split()[:3])
    return text + data, data + zeroed


def library(folder: Path) -> ctypes.CDLL:
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", SOURCE, "-o", folder / "board.so", "-lsimavr", "-lm"], check=True)
    loaded = ctypes.CDLL(str(folder / "board.so"))
    loaded.board_open.restype = ctypes.c_void_p
    return loaded


class Desk:
    """`rig` is the true one. `signs` are those of the motor, the arm's sensor and the pendulum's, as they are wired."""

    def __init__(self, folder: Path, board: str, rig: rip_env.Rig, signs=(1, 1, 1), swing: float = 0.0) -> None:
        self.elf, layout = build(folder, board), BOARDS[board]
        self.pins = pins = load_pins(folder / "pins.toml", rig, layout)
        self.rig, self.signs, self._library = with_sensors(rig, pins), signs, library(self.elf.parent)
        motor = pins.motor
        groups = motor.pwm, motor.step, motor.direction, motor.enable, pins.button, pins.arm.pins, pins.pendulum.pins
        names = [
            (*group, None, None)[i] for group, n in zip(groups, (2, 1, 2, 1, 1, 2, 2), strict=True) for i in range(n)
        ]
        ports = "".join(layout.pins[name].port if name else "-" for name in names).encode()
        bits = np.intc([layout.pins[name].bit if name else 0 for name in names])
        kinds = np.intc([("steps", "quadrature", "as5600").index(joint.sensor) for joint in pins.joints.values()])
        processor = layout.processor.lower().encode()
        self._board = ctypes.c_void_p(
            self._library.board_open(bytes(self.elf), processor, ports, bits.ctypes, kinds.ctypes)
        )
        strong = (
            {"max_acceleration": 1e5, "max_speed": 200}
            if motor.step
            else {f"max_{rig.motor.quantity}": motor.full_scale}
        )
        plant = override(
            rig, {"motor": strong, "hardware": {"period": STEP, "delay": None, "delay_steps": 1}}, "the desk"
        )
        self._simulator = Simulator(Conditions.of(plant))
        self._simulator.begin([0], np.array([0, math.pi + swing, 0, 0]), [np.random.default_rng(0)])
        self.state, self._first = self._simulator.table[:4, 0], self._simulator.table[:2, 0].copy()
        self._per_radian = np.array([self.rig.hardware.arm_counts, self.rig.hardware.pendulum_counts]) / math.tau
        self._goals, self._drive, self._output = np.zeros(2, np.intc), np.zeros(4), ctypes.create_string_buffer(4096)
        self.frozen, self.silent, self.button = np.zeros(2, bool), np.zeros(2, np.intc), False
        self.decoder, self.messages, self.history = Decoder(), [], []  # a row is the state, and what the drive gives

    @property
    def time(self) -> float:
        return STEP * len(self.history)

    @property
    def free_ram(self) -> int:
        return self._library.board_free_ram(self._board)

    def send(self, data: bytes) -> None:
        self._library.board_send(self._board, data, len(data))

    def run(self, seconds: float, ping: bool = False) -> bytes:
        """Returns what the board sent."""
        sent = b""
        for _ in range(round(seconds / STEP)):
            if ping and len(self.history) % 100 == 50:
                self.send(b"ping\n")
            ahead = self.state[:2] + STEP * self.state[2:] - self._first
            np.copyto(self._goals, np.rint(self.signs[1:] * ahead * self._per_radian), "unsafe", ~self.frozen)
            arguments = self._goals.ctypes, self.silent.ctypes, self.button, self._drive.ctypes, self._output
            length = self._library.board_run(self._board, CYCLES, *arguments)
            if length < 0:
                raise RuntimeError("the processor crashed")
            sent += self._output[:length]
            self._simulator.table[COMMAND] = command = self._command()
            self._simulator.step()
            self.history.append((*self.state, command))
        self.messages += self.decoder.feed(sent)
        return sent

    def _command(self) -> float:
        (forward, backward, steps, enable), motor = self._drive, self.pins.motor
        if motor.step:
            return ROTOR * (
                ROTOR * (self.signs[0] * math.tau * steps / self.rig.motor.steps - self.state[0]) - 1.6 * self.state[2]
            )
        if motor.enable and bool(enable) != (motor.enable_level == "high"):
            return 0.0
        share = max(forward + backward - motor.duty[0], 0) / (motor.duty[1] - motor.duty[0])
        share = 2 * share - 1 if len(motor.pwm + motor.direction) == 1 else math.copysign(share, forward - backward)
        command = self.signs[0] * motor.full_scale * share
        return command - np.clip(command, -self.rig.hardware.dead_zone, self.rig.hardware.dead_zone)

    @contextlib.contextmanager
    def port(self, speed: float = 2.0) -> Iterator[str]:
        """A pseudo-terminal's name. Until the block ends the desk runs on, at up to `speed` times real time."""
        (master, slave), done = os.openpty(), threading.Event()
        tty.setraw(slave)
        os.set_blocking(master, False)

        def serve() -> None:
            while not done.is_set():
                began = time.monotonic()
                with contextlib.suppress(BlockingIOError):
                    self.send(os.read(master, 32))
                with contextlib.suppress(BlockingIOError):
                    os.write(master, self.run(0.01))
                time.sleep(max(began + 0.01 / speed - time.monotonic(), 0))

        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield os.ttyname(slave)
        finally:
            done.set()
            thread.join()
            os.close(master), os.close(slave)
