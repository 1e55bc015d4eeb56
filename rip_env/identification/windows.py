"""Short stretches of logs, simulated side by side from starting states that are fitted to each."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.symbolic.kernel import Kernel, Trace
from rip_env.identification.logs import Floats, Log
from rip_env.identification.model import Model
from rip_env.physics.backlash import Play, step_with_play
from rip_env.physics.dynamics import State, integrate
from rip_env.physics.plant import Plant

_WIDTH = 16
_COMMAND, _ROWS = 4, 5  # a step's rows are the state, and then its command. Any play's come after those
MOST_SAMPLES = 72  # in a window; a faster log is thinned
MOST_UNEVEN = 20.0  # times that one joint's errors may weigh the other's
_NUDGE = 1e-6
_SIZES = np.array([0.3, 0.3, 5, 5, 1])  # the longest step in a state: in rad, rad/s and, with backlash, half of that


def _simulate(plant: Plant, backlash: float | None, starts: Floats, commands: Floats, h: float) -> Floats:
    """From `starts` (states, lanes) and `commands` (steps, lanes), give the rows at each step's edge."""
    has_play = backlash is not None
    history = np.empty((len(commands) + 1, _ROWS + len(Play._fields) * has_play, starts.shape[1]))
    history[0] = 0
    history[0, :_COMMAND] = starts[:_COMMAND]
    if backlash:
        history[0, _ROWS] = 0.5 * backlash * starts[_COMMAND].clip(-1, 1)
    history[:-1, _COMMAND] = commands
    kernel = _integrator(plant.sticks, bool(plant.pendulum_friction), bool(plant.max_speed), has_play)
    kernel.on(history[:-1], history[1:], np.array([*plant, backlash or 0, h], float)).run()
    return history


@functools.cache
def _integrator(sticks: bool, has_pendulum_friction: bool, is_stepper: bool, has_play: bool) -> Kernel:
    """A fit tries many plants, so their numbers are parameters."""
    trace = Trace(np.float64)
    *numbers, backlash, h = map(trace.parameter, range(len(Plant._fields) + 2))
    plant: Any = Plant._make(numbers)._replace(sticks=sticks, tilt=0.0)
    if not has_pendulum_friction:
        plant = plant._replace(pendulum_friction=0.0)
    if not is_stepper:
        plant = plant._replace(max_speed=0.0)
    x, command = State.of(*map(trace.row, range(_COMMAND))), trace.row(_COMMAND)
    if not has_play:
        return Kernel(trace, dict(enumerate(integrate(plant, x, command, h)[:_COMMAND])), _WIDTH)
    play = Play(trace.row(_ROWS), trace.row(_ROWS + 1))
    x, play = step_with_play(integrate, plant, backlash, x._replace(theta=x.theta - play.angle), play, command, h)
    read = x._replace(theta=x.theta + play.angle)  # by the encoder, on the motor
    return Kernel(trace, dict(enumerate(read[:_COMMAND])) | dict(enumerate(play, start=_ROWS)), _WIDTH)


class Windows:
    """Each starts at sample `first` of log `owner`, and lasts `seconds`. Angles are (windows, 2, samples).

    `balance` (logs, 2) weighs each joint's errors, since one encoder may be far coarser than the other.
    """

    def __init__(
        self,
        logs: list[Log],
        owner: NDArray[np.intp],
        first: NDArray[np.intp],
        seconds: float,
        step: float,
        balance: Floats | None = None,
    ) -> None:
        self.balance = np.ones((len(logs), 2)) if balance is None else balance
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
            span = max(log.period, 0.02)
            rates = [(np.interp(begin + span, log.time, a) - a[first[mine]]) / span for a in log.angles]
            self.guess[mine] = np.column_stack([*log.angles[:, first[mine]], *rates])
        self.elapsed = self.time - self.time[:, :1]
        edge, self._share = np.divmod(self.elapsed[:, None] / step, 1)
        self._edges = edge.astype(int) * len(self._lanes)
        self._joints = np.array([[0], [1]]) * len(self._lanes) + np.arange(self.count)[:, None, None]
        self._delayed: tuple[tuple[float, ...], Floats] | None = None

    def subset(self, keep: NDArray[np.bool_]) -> "Windows":
        return Windows(self.logs, self.owner[keep], self.first[keep], self.seconds, self.step, self.balance)

    def predict(self, model: Model, states: Floats) -> Floats:
        """The readings that follow from `states` (windows, 4 or 5), which are readings too."""
        lean = model.lean[self.owner, None] * (np.arange(states.shape[1]) == 1)
        commands = self._commands(model) + model.bias[self.owner[self._lanes]]
        starts, angles = (states - lean)[self._lanes].T, None
        for plant in dict.fromkeys(model.plants):  # one, unless the motor was off in some logs
            run = _simulate(plant, model.backlash, starts, commands, self.step)
            mine = np.array([plant == other for other in model.plants])[self.owner[self._lanes]]
            angles = run if angles is None else np.where(mine, run, angles)
        assert angles is not None
        # A step is so short that a straight line between its edges will do.
        places = angles.shape[1] * self._edges + self._joints
        before, after = angles.take(places), angles.take(places + angles[0].size)
        with np.errstate(invalid="ignore", over="ignore"):
            predicted = before + self._share * (after - before) + lean[:, :2, None]
            for joint, (sine, cosine) in enumerate(model.runout):
                if sine or cosine:
                    angle = predicted[:, joint]
                    angle += sine * np.sin(angle) + cosine * (np.cos(angle) - 1)
            if any(model.scales) or model.drift:
                predicted = self._misread(model, predicted)
        return np.fmax(np.fmin(predicted, self.measured + 100), self.measured - 100)  # finite, even if it diverged

    def _misread(self, model: Model, angles: Floats) -> Floats:
        """By sensors with wrong counts, and a zero that drifts."""
        middles = np.array([log.middle for log in self.logs])[self.owner, :, None]
        lengths = np.array([log.time[-1] for log in self.logs])[self.owner, None]
        angles = angles + np.array(model.scales)[:, None] * (angles - middles)
        angles[:, 1] += model.drift * (self.time / lengths - 0.5)
        return angles

    def errors(self, model: Model, states: Floats, used: NDArray[np.bool_] | None = None) -> Floats:
        """(windows, 2 · samples), and 0 where a sample is not used."""
        used = self.used if used is None else used
        weights = used[:, None] * self.balance[self.owner, :, None]
        return ((self.predict(model, states) - self.measured) * weights).reshape(self.count, -1)

    def fit_states(
        self, model: Model, used: NDArray[np.bool_] | None = None, known: Floats | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """As `refine_states`, but the best from several starts: a joint that sticks makes local minima."""
        used = self.used if used is None else used
        plants = [plant._replace(arm_friction=0.0, pendulum_friction=0.0, sticks=False) for plant in model.plants]
        width = _COMMAND + (model.backlash is not None)
        starts = [] if known is None else [np.pad(known, ((0, 0), (0, width - known.shape[1])))]
        for guide in [model, replace(model, plants=plants)] if plants != model.plants else [model]:
            states = np.pad(self.guess, ((0, 0), (0, width - _COMMAND)))
            for share in (0.3, 0.6):  # near upright, a rough guess holds only for a short time
                enough = (self.elapsed <= share * self.seconds) | (np.cumsum(used, axis=1) <= 3)
                states = self.refine_states(guide, states, 3, used & enough)[0]
            starts.append(states if guide is model else self.refine_states(guide, states, 2, used)[0])
        fits = [self.refine_states(model, states, 6, used) for states in starts]
        best = np.argmin([(errors**2).sum(axis=1) for _, errors, _ in fits], axis=0), np.arange(self.count)
        states, errors, basis = (np.array(part)[best] for part in zip(*fits, strict=True))
        return states, errors, basis

    def refine_states(
        self, model: Model, states: Floats, rounds: int, used: NDArray[np.bool_] | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """By Levenberg-Marquardt: the states, their errors, and an orthonormal basis of what a state can change."""
        errors, damping = self.errors(model, states, used), np.full((self.count, 1), 1e-4)
        sizes = _SIZES[: states.shape[1]]
        for _ in range(rounds):
            nudged = [self.errors(model, states + nudge, used) for nudge in np.diag(_NUDGE * sizes)]
            basis, triangle = np.linalg.qr((np.stack(nudged, axis=2) - errors[..., None]) / _NUDGE)
            normal = triangle.mT @ triangle + damping[..., None] * np.eye(len(sizes))
            change = np.linalg.solve(normal, triangle.mT @ (basis.mT @ errors[..., None]))[..., 0]
            change *= sizes / np.maximum(np.abs(change).max(axis=1, keepdims=True), 1)
            tried = self.errors(model, states - change, used)
            better = (tried**2).sum(axis=1, keepdims=True) <= (errors**2).sum(axis=1, keepdims=True)
            states, errors = np.where(better, states - change, states), np.where(better, tried, errors)
            damping = np.where(better, damping / 3, np.maximum(30 * damping, 0.1))
            if np.abs(change / sizes).max() < 1e-5:
                break
        return states, errors, basis

    def rms(self, errors: Floats) -> Floats:
        return np.sqrt((errors**2).sum(axis=1) / (2 * self.used.sum(axis=1)))

    def balanced(self, errors: Floats, trusted: NDArray[np.bool_]) -> Floats:
        """The balance that would make the two joints' errors alike in each log."""
        balance, squares = self.balance.copy(), (errors.reshape(self.measured.shape) ** 2).sum(axis=2)
        for number in np.unique(self.owner[trusted]):
            mine = trusted & (self.owner == number)
            variance = np.median(squares[mine] / self.used[mine].sum(axis=1, keepdims=True), axis=0)
            arm, pendulum = np.maximum(variance / balance[number] ** 2, np.square(self.logs[number].resolution) / 12)
            ratio = np.clip((pendulum + 1e-12) / (arm + 1e-12), MOST_UNEVEN**-2, MOST_UNEVEN**2)
            balance[number] = ratio ** np.array([0.25, -0.25])
        return balance

    def motion(self) -> Floats:
        """Each window's RMS distance from its own mean angles."""
        return np.sqrt(self.measured.var(axis=2).mean(axis=1))

    def driven(self) -> NDArray[np.bool_]:
        """Whether the motor gets a command in each window."""
        plain = Model([], 0.0, 0.0, *np.ones((3, len(self.logs))))
        return np.asarray(self._commands(plain)[:, : self.count].any(axis=0))

    def _commands(self, model: Model) -> Floats:
        key = model.delay, model.dead_zone, *model.gain
        if self._delayed is None or self._delayed[0] != key:
            edges = self.time[:, :1] + self.step * np.arange(self.steps + 1) - model.delay
            commands = np.empty((self.count, self.steps))
            for number, log in enumerate(self.logs):
                mine = self.owner == number
                commands[mine] = log.mean_command(edges[mine], model.dead_zone, model.gain[number])
            self._delayed = key, np.ascontiguousarray(commands[self._lanes].T)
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
