"""A device of your own for `record`. This one is a simulated QUBE that moves in real time.

    rip-env record qube-servo-2 --device examples/own_device.py:SimulatedRig --out log.csv

For a real rig, let the three methods talk to your encoders and your motor's driver.
"""

import time

import gymnasium

STEP = 0.001  # s


class SimulatedRig:
    def __init__(self):
        self._env = gymnasium.make("rip_env:RotaryPendulum-v0", scenario="swing-up", period=STEP).unwrapped
        self._state = self._env.reset()[1]["state"]
        self._env.step([0.0])  # the first step is slow
        self._volts, self._time = 0.0, time.perf_counter()

    def read(self):
        """The arm's and the pendulum's angles in rad, from any zero."""
        while self._time < time.perf_counter():
            self._state = self._env.step([self._volts / self._env.rig.command_limit])[4]["state"]
            self._time += STEP
        return self._state[0], self._state[1]

    def write(self, command):
        self._volts = command

    def close(self):
        """Stop the drive, and disable it."""
        self._volts = 0.0
