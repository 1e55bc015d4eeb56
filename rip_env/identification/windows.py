"""Short stretches of logs, simulated side by side from starting states that are fitted to each."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.jit import kernel
from neuro.compiled.lanes import load, store, zeros
from rip_env.identification.logs import Floats, Log
from rip_env.physics.dynamics import integrate, load_state
from rip_env.physics.plant import Plant

_WIDTH = 16
MOST_SAMPLES = 72  # in a window; a faster log is thinned
_NUDGE = 1e-6


@kernel
def _simulate(plant: Plant, starts: Floats, volts: Floats, h: float, angles: Floats) -> None:
    """`starts` is (4, lanes) and `volts` (steps, lanes). `angles` gets θ and α in turn, for each step's edge."""
    zero = zeros(starts, _WIDTH)
    for lane in range(0, starts.shape[1], _WIDTH):
        x = load_state(starts, lane, zero)
        for t in range(len(volts) + 1):
            store(angles, 2 * t, lane, x.theta)
            store(angles, 2 * t + 1, lane, x.alpha)
            if t < len(volts):
                x = integrate(plant, x, load(volts, t, lane, zero), h)


@dataclass(frozen=True, eq=False)
class Model:
    """A plant, and what belongs to the logs rather than to the rig."""

    plant: Plant
    delay: float  # s, from a logged command to the motor
    lean: Floats  # rad: each log's reading of the pendulum at upright
    bias: Floats  # V: each log's steady pull on the arm, as from a spring that is not at rest at 0


class Windows:
    """Each starts at sample `first` of log `owner`, and lasts `seconds`. Angles are (windows, 2, samples)."""

    def __init__(
        self, logs: list[Log], owner: NDArray[np.intp], first: NDArray[np.intp], seconds: float, step: float
    ) -> None:
        self.logs, self.owner, self.first, self.seconds, self.step = logs, owner, first, seconds, step
        self.steps, self.count = math.ceil(seconds / step) + 1, len(first)
        self._lanes = np.arange(-(-self.count // _WIDTH) * _WIDTH) % self.count
        samples = min(MOST_SAMPLES, max(math.ceil(1.2 * seconds / log.period) + 1 for log in logs))
        self.time, self.measured = np.empty((self.count, samples)), np.empty((self.count, 2, samples))
        self.used, self.guess = np.empty((self.count, samples), bool), np.empty((self.count, 4))
        for number, log in enumerate(logs):
            mine = owner == number
            begin = log.time[first[mine]]
            last = np.searchsorted(log.time, begin + seconds + 1e-6) - 1
            rows = np.rint(np.linspace(first[mine], last, samples, axis=1)).astype(int)
            self.time[mine], self.measured[mine] = log.time[rows], log.angles[:, rows].transpose(1, 0, 2)
            self.used[mine] = np.diff(rows, prepend=-1) > 0
            span = max(log.period, 0.01)
            rates = [(np.interp(begin + span, log.time, a) - a[first[mine]]) / span for a in log.angles]
            self.guess[mine] = np.column_stack([*log.angles[:, first[mine]], *rates])
        self.elapsed = self.time - self.time[:, :1]
        edge, self._share = np.divmod(self.elapsed[:, None] / step, 1)
        self._places = (2 * edge.astype(int) + [[0], [1]]) * len(self._lanes) + np.arange(self.count)[:, None, None]
        self._delayed: tuple[float, Floats] | None = None

    def subset(self, keep: NDArray[np.bool_]) -> "Windows":
        return Windows(self.logs, self.owner[keep], self.first[keep], self.seconds, self.step)

    def predict(self, model: Model, states: Floats) -> Floats:
        """The readings that follow from `states` (windows, 4), which are readings too."""
        lean = model.lean[self.owner, None] * [0, 1, 0, 0]
        volts = np.ascontiguousarray(self._volts(model.delay) + model.bias[self.owner[self._lanes]])
        angles = np.empty((2 * self.steps + 2, len(self._lanes)))
        _simulate(model.plant, np.ascontiguousarray((states - lean)[self._lanes].T), volts, self.step, angles)
        # A step is so short that a straight line between its edges will do.
        before, after = angles.take(self._places), angles.take(self._places + 2 * len(self._lanes))
        with np.errstate(invalid="ignore", over="ignore"):
            predicted = before + self._share * (after - before) + lean[:, :2, None]
        return np.fmax(np.fmin(predicted, self.measured + 100), self.measured - 100)  # finite, even if it diverged

    def errors(self, model: Model, states: Floats, used: NDArray[np.bool_] | None = None) -> Floats:
        """(windows, 2 · samples), and 0 where a sample is not used."""
        used = self.used if used is None else used
        return ((self.predict(model, states) - self.measured) * used[:, None]).reshape(self.count, -1)

    def fit_states(
        self, model: Model, states: Floats | None = None, rounds: int = 4, used: NDArray[np.bool_] | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """By Gauss-Newton: the states, their errors, and an orthonormal basis of the errors that a state can change."""
        if states is None:  # near upright, a rough guess holds only for a short time
            states, early = self.guess, self.used if used is None else used
            for share in (0.3, 0.6):
                enough = (self.elapsed <= share * self.seconds) | (np.cumsum(early, axis=1) <= 3)
                states = self.fit_states(model, states, 2, early & enough)[0]
        errors, step_size = self.errors(model, states, used), np.ones((self.count, 1))
        for _ in range(rounds):
            slopes = [(self.errors(model, states + nudge, used) - errors) / _NUDGE for nudge in _NUDGE * np.eye(4)]
            basis, triangle = np.linalg.qr(np.stack(slopes, axis=2))
            change = (np.linalg.pinv(triangle) @ (basis.mT @ errors[..., None]))[..., 0]
            change /= np.maximum(np.abs(change / [0.3, 0.3, 5, 5]).max(axis=1, keepdims=True), 1)  # rad and rad/s
            tried = self.errors(model, states - step_size * change, used)
            better = (tried**2).sum(axis=1, keepdims=True) <= (errors**2).sum(axis=1, keepdims=True)
            states, errors = np.where(better, states - step_size * change, states), np.where(better, tried, errors)
            step_size = np.where(better, 1, step_size / 3)
        return states, errors, basis

    def rms(self, errors: Floats) -> Floats:
        return np.sqrt((errors**2).sum(axis=1) / (2 * self.used.sum(axis=1)))

    def motion(self) -> Floats:
        """Each window's RMS distance from its own mean angles."""
        return np.sqrt(self.measured.var(axis=2).mean(axis=1))

    def _volts(self, delay: float) -> Floats:
        if self._delayed is None or self._delayed[0] != delay:
            edges = self.time[:, :1] + self.step * np.arange(self.steps + 1) - delay
            volts = np.empty((self.count, self.steps))
            for number, log in enumerate(self.logs):
                volts[self.owner == number] = log.mean_volts(edges[self.owner == number])
            self._delayed = delay, np.ascontiguousarray(volts[self._lanes].T)
        return self._delayed[1]


def tile(logs: list[Log], seconds: float, strict: bool) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The owner and first sample of windows that follow one another, and span no gap."""
    owners, firsts = [], []
    for number, log in enumerate(logs):
        for part in log.stretches(strict):
            time, first = log.time[part], 0
            while (following := int(np.searchsorted(time, time[first] + seconds + 1e-6))) < len(time):
                owners.append(number)
                firsts.append(part.start + first)
                first = following
    return np.array(owners, np.intp), np.array(firsts, np.intp)
