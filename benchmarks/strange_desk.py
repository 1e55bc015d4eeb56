"""Desks for `--device`, whose physics is not ours.

A winding has inductance, gears have springy teeth, friction is highest at rest, and a stepper's rotor lags its steps.
The sensors have any zero and any sign, and wrap. Time passes only while the desk is read, and it keeps its state from
one opening to the next, so a run finds the pendulum as the last one left it.
"""

import math

import numpy as np

KINDS = ("voltage", "current", "voltage", "stepper")
_PARTS, _PERIOD = 50, 0.01  # steps in a period; s


class World:
    """A rod with a weight on it, on an arm. The sizes are those of desks that people build."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng([33, seed])

        def spread(low: float, high: float) -> float:
            return math.exp(rng.uniform(math.log(low), math.log(high)))

        self.kind, rod, mass, weight = KINDS[seed % 4], spread(0.1, 0.45), spread(0.015, 0.12), rng.uniform(0, 0.4)
        moment, self.B = mass * rod * (0.5 + 0.8 * weight), mass * rod**2 * (1 / 3 + 0.64 * weight)
        radius = spread(0.6, 1.7) * self.B / moment
        self.C, self.G = moment * radius, moment * 9.81
        carried = mass * (1 + weight) * radius**2
        self.A = carried * (1 + spread(0.4, 5))
        self.rotor = (self.A - carried) * rng.uniform(0.2, 0.5)
        one_g = (self.A - self.C**2 / self.B) * 9.81 / radius
        self.limit = {"voltage": rng.choice([6.0, 12.0, 24.0]), "current": rng.choice([1.0, 2.0])}.get(self.kind)
        self.limit = self.limit or round(spread(1.6, 4) * 9.81 / radius)
        self.torque = spread(2, 20) * one_g  # at the limit
        self.back_emf = self.torque / spread(20, 300) if self.kind == "voltage" else 0.0
        self.lag = spread(0.0005, 0.004)  # s: L/R, or the current loop's
        self.play = rng.uniform(0, 0.008) if self.kind == "voltage" else rng.uniform(0, 0.002)
        self.friction, self.spring = rng.uniform(0.01, 0.1) * one_g, rng.uniform(0, 0.03) * one_g
        self.dead_zone = rng.uniform(0, 0.03) * (self.kind == "voltage")  # of the limit
        self.damping = spread(0.004, 0.05) * math.sqrt(self.G * self.B)
        self.stop = round(rng.uniform(1.8, 2.8), 1)
        self.steps = [math.tau / rng.choice([1440, 2048, 2400, 4096, 8192]), math.tau / rng.choice([2048, 2400, 4096])]
        self.signs, self.zeros = rng.choice([-1.0, 1.0], 3).tolist(), rng.uniform(-3, 3, 2).tolist()
        self.state = [0.0, math.pi, 0.0, 0.0]
        self.motor = self.motor_rate = self.drive = self.command = self.seconds = self.peak = 0.0
        self.is_open = False

    @property
    def flags(self) -> str:
        stepper = " --steps 3200 --max-speed 30" * (self.kind == "stepper")
        return f"--drive {self.kind} --limit {self.limit:g} --arm-limit {self.stop:g}{stepper}"

    def _on_the_arm(self, share: float, h: float) -> float:
        """Move the motor, and give the torque in its teeth."""
        arm, rate = self.state[0], self.state[2]
        self.drive += (self.torque * share - self.back_emf * self.motor_rate - self.drive) * min(h / self.lag, 1)
        gap = self.motor - arm
        depth = gap - max(-self.play / 2, min(gap, self.play / 2))
        inertia = 1 / (1 / self.rotor + 1 / (self.A - self.rotor - self.C**2 / self.B))
        teeth = inertia * 1200 * (1200 * depth + 1.2 * (self.motor_rate - rate))
        teeth = teeth if teeth * depth > 0 else 0.0
        holding = h * self.friction * (1 + 0.4 * math.exp(-abs(self.motor_rate) / 0.3))
        momentum = self.rotor * self.motor_rate + h * (self.drive - teeth)
        self.motor_rate = (momentum - max(-holding, min(momentum, holding))) / self.rotor
        self.motor += h * self.motor_rate
        return teeth

    def _following_its_steps(self, share: float, h: float) -> float:
        """Move the field, and give the arm's acceleration."""
        self.motor_rate = max(-30, min(self.motor_rate + h * self.limit * share, 30))
        self.motor += h * self.motor_rate
        field = round(self.motor * 3200 / math.tau) * math.tau / 3200
        return 500 * (500 * (field - self.state[0]) + 0.8 * (self.motor_rate - self.state[2]))

    def advance(self) -> None:
        share, h = self.signs[0] * max(-1, min(self.command / self.limit, 1)), _PERIOD / _PARTS
        share -= max(-self.dead_zone, min(share, self.dead_zone))
        for _ in range(_PARTS):
            arm, pendulum, v, w = self.state
            s, c = math.sin(pendulum), math.cos(pendulum)
            second = self.G * s - self.damping * w * (1 + 0.02 * abs(w)) + self.B * s * c * v * v
            if self.kind == "stepper":
                acceleration = self._following_its_steps(share, h)
            else:
                first = self._on_the_arm(share, h) - self.spring * arm - (2 * self.B * c * v + self.C * w) * s * w
                inertia = self.A - self.rotor + self.B * s * s - (self.C * c) ** 2 / self.B
                acceleration = (first + self.C * c * second / self.B) / inertia
            v, w = v + h * acceleration, w + h * (second + self.C * c * acceleration) / self.B
            self.state = [arm + h * v, pendulum + h * w, v, w]
        self.seconds += _PERIOD
        self.peak = max(self.peak, abs(self.state[0]))

    def readings(self) -> list[float]:
        angles = self.state[0] if self.kind == "stepper" else self.motor, self.state[1]
        parts = zip(angles, self.steps, self.signs[1:], self.zeros, strict=True)
        return [(sign * step * round(angle / step) + zero) % math.tau for angle, step, sign, zero in parts]


class Desk:
    paced = True
    world = World(0)

    def __init__(self) -> None:
        self.world.is_open = True

    def read(self) -> list[float]:
        self.world.advance()
        return self.world.readings()

    def write(self, command: float) -> None:
        self.world.command = command

    def close(self) -> None:
        self.world.command, self.world.is_open = 0.0, False
