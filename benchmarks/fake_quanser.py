"""A stand-in for `quanser.hardware` with a simulated QUBE behind it. Its time passes only when a sample is read."""

import math
import sys
import types

import numpy as np

import rip_env
from rip_env.simulation.conditions import Conditions
from rip_env.simulation.simulator import COMMAND, Simulator


class HILError(Exception):
    def get_error_message(self) -> str:
        return str(self)


class Pendulum:
    """A rig that hangs at first, with its dead zone."""

    def __init__(self, rig: rip_env.Rig) -> None:
        self._simulator = Simulator(Conditions.of(rig, rip_env.Realism(dead_zone=rig.hardware.dead_zone)))
        self._simulator.begin(np.array([0, math.pi, 0, 0]), [np.random.default_rng(0)])
        self.state, self.history = self._simulator.table[:4, 0], []

    def step(self, command: float) -> None:
        self._simulator.table[COMMAND] = command
        self._simulator.step()
        self.history.append((*self.state, command))


def _checked(channels: np.ndarray, count: int, buffer: np.ndarray, kind: type) -> None:
    assert (channels.dtype, buffer.dtype) == (np.uint32, kind) and len(channels) == len(buffer) == count


def module(rig: rip_env.Rig) -> types.ModuleType:
    """Its `cards` are those that were opened."""
    hardware = types.ModuleType("quanser.hardware")

    hardware.identifier = "0"

    class HIL:
        INFINITE = -1

        def __init__(self, kind: str, number: str) -> None:
            if kind not in ("qube_servo2_usb", "qube_servo3_usb") or number != hardware.identifier:
                raise HILError("no such card")
            self.kind, self.pendulum, self.volts, self.enabled, self.inputs = kind, Pendulum(rig), 0.0, False, [0, 0, 0]
            self.endings, self.options, self.watchdog = [], None, None
            hardware.cards.append(self)

        def set_card_specific_options(self, options: str, size: int) -> None:
            self.options = options

        def write_analog(self, channels, count, buffer) -> None:
            _checked(channels, count, buffer, np.float64)
            self.volts = buffer[0]

        def write_digital(self, channels, count, buffer) -> None:
            _checked(channels, count, buffer, np.int8)
            self.enabled = bool(buffer[0])

        def read_digital(self, channels, count, buffer) -> None:
            _checked(channels, count, buffer, np.int8)
            buffer[:] = [self.inputs[channel] for channel in channels]

        def watchdog_set_analog_expiration_state(self, channels, count, buffer) -> None:
            _checked(channels, count, buffer, np.float64)

        def watchdog_start(self, seconds: float) -> None:
            self.watchdog = seconds

        def watchdog_reload(self) -> bool:
            return bool(self.watchdog)

        def task_create_encoder_reader(self, samples: int, channels, count: int) -> str:
            assert list(channels) == [0, 1] and count == 2
            return "task"

        def task_start(self, task: str, clock: int, hertz: float, samples: int) -> None:
            assert math.isclose(hertz * rig.period, 1) and samples == self.INFINITE

        def task_read_encoder(self, task: str, samples: int, buffer: np.ndarray) -> int:
            assert buffer.dtype == np.int32
            self.pendulum.step(-self.volts * self.enabled)
            hardware.on_read(self)
            angles = -self.pendulum.state[0], self.pendulum.state[1] - math.pi
            buffer[:] = np.rint(np.array(angles) * 2048 / math.tau) + np.array([700, -65_000])  # from any zero
            return 1

        def task_stop(self, task: str) -> None:
            self.endings.append("task_stop")

        def task_delete(self, task: str) -> None:
            self.endings.append("task_delete")

        def close(self) -> None:
            self.endings.append("close")

    hardware.__dict__.update(HIL=HIL, HILError=HILError, Clock=types.SimpleNamespace(HARDWARE_CLOCK_0=0))
    hardware.__dict__.update(cards=[], on_read=lambda card: None)
    return hardware


def install(rig: rip_env.Rig, put=sys.modules.__setitem__) -> types.ModuleType:
    hardware = module(rig)
    put("quanser", types.SimpleNamespace(hardware=hardware))
    put("quanser.hardware", hardware)
    return hardware
