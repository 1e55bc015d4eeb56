"""A desk in simulation: firmware on a simulated processor, with our pendulum on its pins."""

import contextlib
import math
import os
import threading
import time
import tty
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from processors import Avr, Host, Wires, build

import rip_env
from neuro.io.config import override
from rip_env.desk.firmware.boards import BOARDS
from rip_env.desk.firmware.pins import load_pins
from rip_env.desk.firmware.stream import Decoder
from rip_env.desk.firmware.wiring import own_turn, with_sensors
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.simulator import COMMAND, Simulator

STEP = 1e-3  # s
ROTOR = 400.0  # rad/s: a stepper's rotor follows its steps as if on a damped spring
_KINDS = {"quadrature": 1, "as5600": 2, "analog": 3}


class Desk:
    """`rig` is the true one. `signs` are those of the motor, the arm's sensor and the pendulum's, as they are wired.

    An AVR's firmware runs in simavr, and any other on this computer, unless a `processor` is given.
    """

    def __init__(
        self, folder: Path, board: str, rig: rip_env.Rig, signs=(1, 1, 1), swing: float = 0.0, processor=None
    ) -> None:
        self.processor = processor or (Avr(build(folder, board), board) if BOARDS[board].avr else Host(folder, board))
        self.pins = load_pins(folder / "pins.toml", rig, BOARDS[board])
        self.rig, self.signs = with_sensors(rig, self.pins, BOARDS[board]), signs
        counts = self.rig.hardware.arm_counts, self.rig.hardware.pendulum_counts
        self.wires, self._per_radian = self._wires(counts), np.array(counts) / math.tau
        self.processor.open(self.wires)
        if rig.motor.kind == "stepper":
            strong = {"max_acceleration": 1e5, "max_speed": 200}
        else:
            strong = {f"max_{rig.motor.quantity}": 2 * self.pins.motor.full_scale}
        plant = override(rig, {"motor": strong, "hardware": {"period": STEP, "delay": None, "delay_steps": 1}}, "desk")
        self._simulator, self._rng = Simulator(Conditions.of(plant)), np.random.default_rng(0)
        self._simulator.begin(np.array([0, math.pi + swing, 0, 0]), [self._rng])
        self.state, self._first = self._simulator.table[:4, 0], self._simulator.table[:2, 0].copy()
        self.goals, self.frozen = np.ctypeslib.as_array(self.wires.goals), np.zeros(2, bool)
        self.decoder, self.messages, self.history = Decoder(), [], []  # a row is the state, and what the drive gives

    def _wires(self, counts: tuple[float, float]) -> Wires:
        motor, joints, wires = self.pins.motor, list(self.pins.joints.values()), Wires()
        groups = [(motor.pwm, 2), (motor.step, 1), (motor.direction, 2), (motor.enable, 1), (self.pins.button, 1)]
        analog = [pin for joint in joints if joint.sensor == "analog" for pin in joint.pins]
        wires.pins[:] = [
            self.processor.number(names[i], names[i] in analog) if i < len(names) else -1
            for names, size in (*groups, *((joint.pins, 2) for joint in joints))
            for i in range(size)
        ]
        wires.kinds[:] = [_KINDS.get(joint.sensor, 0) for joint in joints]
        wires.channels[:] = [-1 if joint.channel is None else joint.channel for joint in joints]
        wires.turns[:] = list(map(own_turn, joints, counts))
        wires.inverted = motor.inverted
        return wires

    @property
    def time(self) -> float:
        return STEP * len(self.history)

    def duty(self, pin: object) -> float:
        return self.processor.library.board_duty(self.processor.number(str(pin)))

    def send(self, data: bytes) -> None:
        self.processor.library.board_send(data, len(data))

    def run(self, seconds: float, ping: bool = False) -> bytes:
        """Returns what the board sent."""
        sent, noise = b"", self.rig.hardware.angle_noise
        for _ in range(round(seconds / STEP)):
            if ping and len(self.history) % 100 == 50:
                self.send(b"ping\n")
            ahead = self.state[:2] + STEP * self.state[2:] - self._first + (noise and self._rng.normal(0, noise, 2))
            np.copyto(self.goals, np.rint(self.signs[1:] * ahead * self._per_radian), "unsafe", ~self.frozen)
            if self.processor.library.board_run():
                raise RuntimeError("the processor crashed, or its watchdog expired")
            sent += bytes(self.wires.output[: self.wires.sent])
            command, coasting = self._command()
            self._simulator.table[COMMAND] = self._with_coasting(command, coasting) if coasting else command
            self._simulator.step()
            self.history.append((*self.state, command))
        self.messages += self.decoder.feed(sent)
        return sent

    def _command(self) -> tuple[float, float]:
        """The mean that the driver gives, and the share of the time for which its bridge is open."""
        motor, wires = self.pins.motor, self.wires
        if motor.step:
            error = self.signs[0] * math.tau * wires.steps / self.rig.motor.steps - self.state[0]
            return ROTOR * (ROTOR * error - 1.6 * self.state[2]), 0.0
        if not motor.pwm or (motor.enable and (wires.enable > 0.5) != (motor.enable_level == "high")):
            return 0.0, 0.0
        forwards, backwards, other = wires.duties
        if len(motor.pwm) == 2:  # as on a DRV8871, two highs brake and two lows coast
            share, coasting = forwards - other, max(1 - max(forwards, other), 0)
        else:
            duty = forwards + backwards
            share, coasting = max(duty - motor.duty[0], 0) / (motor.duty[1] - motor.duty[0]), 0.0
            share = math.copysign(share, forwards - backwards) if motor.direction else 2 * share - 1
        command = self.signs[0] * motor.full_scale * share * (abs(share) > 1e-9)
        return command - np.clip(command, -self.rig.hardware.dead_zone, self.rig.hardware.dead_zone), coasting

    def _with_coasting(self, command: float, share: float) -> float:
        """In an open bridge the current flows back into the supply, until it is 0."""
        back_emf = self.rig.motor.gear_ratio * self.rig.motor.back_emf_constant * self.state[2]
        surplus = command - back_emf
        return back_emf + math.copysign(max(abs(surplus) - share * self.pins.motor.full_scale, 0), surplus)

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
