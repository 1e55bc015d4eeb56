"""Three controllers of your own. Try: rip-env report examples/own_controllers.py:Observer --rig qube-servo-2"""

import control
import numpy as np

import rip_env


class PID:
    """On the pendulum, with a slower loop that brings the arm home."""

    swings_up = False

    def __init__(self, rig="qube-servo-2"):
        self.K = rip_env.LQR(rig).gain
        self.period = rip_env.load_rig(rig).period

    def reset(self):
        self.integral = 0.0

    def act(self, state):
        self.integral = np.clip(self.integral + self.period * state[0], -1, 1)
        return -self.K @ state - 0.5 * self.K[0] * self.integral


class Observer:
    """It reads only the angles, and predicts the state at the time when its command will act."""

    swings_up = False

    def __init__(self, rig="qube-servo-2"):
        period = rip_env.load_rig(rig).period
        model = control.ss(*rip_env.linearize(rig), np.eye(2, 4), 0).sample(period)
        self.A, self.B, self.C = model.A, model.B[:, 0], model.C
        self.L = control.dlqe(self.A, np.eye(4), self.C, np.diag([1e-6, 1e-6, 1, 1]), 1e-4 * np.eye(2))[0]
        self.K = rip_env.LQR(rig).gain
        self.limit = rip_env.load_rig(rig).command_limit

    def reset(self):
        self.estimate = None
        self.sent = 0.0

    def act(self, state):
        if self.estimate is None:
            self.estimate = np.array([state[0], state[1], 0.0, 0.0])
        error = state[:2] - self.C @ self.estimate
        self.estimate = self.A @ self.estimate + self.B * self.sent + self.L @ error
        self.sent = np.clip(-self.K @ self.estimate, -self.limit, self.limit)
        return self.sent


class Energy:
    """It pumps a QUBE's pendulum to the energy of upright, and catches it there."""

    def __init__(self):
        self.K = rip_env.LQR("qube-servo-2").gain

    def reset(self):
        pass

    def act(self, state):
        arm, pendulum, arm_rate, pendulum_rate = state
        pendulum = np.arctan2(np.sin(pendulum), np.cos(pendulum))
        energy = 0.0044 * pendulum_rate**2 + np.cos(pendulum) - 1
        pump = np.clip(12 * (0.5 - energy), -8, 8) * np.tanh(pendulum_rate * np.cos(pendulum) + 0.2)
        balance = -self.K @ np.array([arm, pendulum, arm_rate, pendulum_rate])
        return rip_env.where(abs(pendulum) < 0.4, balance, pump - 4 * arm)


if __name__ == "__main__":
    analyses = {kind.__name__: rip_env.analyze(kind()) for kind in (PID, Observer, Energy)}
    for name, analysis in analyses.items():
        print(f"{name}: {analysis}\n")
    rip_env.play([Energy(), rip_env.EnergySwingUp(balance=Observer())]).save("own.html")
