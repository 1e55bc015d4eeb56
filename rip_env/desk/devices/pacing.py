"""Keeping the period on a computer that is not made for it."""

import time

from rip_env.desk.devices import DeviceFault

_SPIN = 0.002  # s at the end of a wait in which it does not sleep, since a sleep overruns
_DRIFT = 0.002  # the share by which a device's clock may be slower than ours
_STALE, _STALE_PERIODS = 0.08, 3  # s; a sample that is older than both ends the run
_MOST_STRIKES = 40  # a late tick adds two, and a punctual one takes one away


def wait_until(moment: float) -> None:
    if (seconds := moment - time.perf_counter()) > _SPIN:
        time.sleep(seconds - _SPIN)
    while time.perf_counter() < moment:
        pass


class Metronome:
    """A `paced` device takes its samples on time and queues them, so there a late tick gets an old sample."""

    def __init__(self, period: float, paced: bool) -> None:
        self._period, self._paced = period, paced
        self.late: list[float] = []  # s, of each tick that was late by over a quarter of the period
        self.tick = time.perf_counter()  # when the last sample was due
        self._strikes = 0

    def wait(self) -> None:
        """For the next tick, before a reading."""
        self.tick += self._period
        if not self._paced:
            wait_until(self.tick)

    def check(self, driving: bool) -> int:
        """After a reading. Returns the number of ticks that were missed."""
        late = time.perf_counter() - self.tick
        if self._paced:
            self.tick += min(late, _DRIFT * self._period)
        if driving:
            self._judge(late)
        missed = 0 if self._paced else int(late / self._period)
        self.tick += missed * self._period
        return missed

    def _judge(self, late: float) -> None:
        if late < self._period / 4:
            self._strikes = max(self._strikes - 1, 0)
            return
        self.late.append(late)
        self._strikes += 2
        if late > max(_STALE, _STALE_PERIODS * self._period):
            raise DeviceFault(f"a sample was stale: it came {1000 * late:.0f} ms late")
        if self._strikes > _MOST_STRIKES * max(0.01 / self._period, 1):
            raise DeviceFault(
                "the samples are stale, since this computer cannot keep the period: close other programs, or lengthen "
                "hardware.period and evolve again"
            )
