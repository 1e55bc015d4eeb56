"""The time of `evaluate`, with its 500 trials, for a user's controllers. Run it in each checkout that is compared.

python benchmarks/own.py
"""

import time

import numpy as np

import rip_env

K = np.array([-1.2, 27.0, -0.9, 2.3])


class PID:
    def reset(self) -> None:
        self.integral = 0.0

    def act(self, state: np.ndarray) -> float:
        self.integral = self.integral + 0.01 * state[0]
        return (abs(state[1]) < 0.4) * (-K @ state + 0.5 * self.integral)


if __name__ == "__main__":
    rip_env.evaluate(rip_env.LQR(), starts=1)  # to load and compile
    began = time.perf_counter()
    rip_env.evaluate(PID(), starts=500)
    print(f"{time.perf_counter() - began:.2f} s")
