"""A controller's exported header on the simulator in bench.c, with faults drawn here from the manual's tables."""

import ctypes
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

import numpy as np

import rip_env

SOURCE = Path(__file__).with_name("bench.c")
SCENARIOS = np.array([[0, 0.2, 0, 0], [np.pi / 2, -0.2, 0, 0], [0, np.pi, 0, 0], [np.pi / 2, np.pi, 0, 0]])
_FIELDS = """A B C G torque arm_damping pendulum_damping spring arm_friction pendulum_friction max_speed dead_zone delay
zero_error arm_step pendulum_step period target target_time guarded failure failure_time stop stated_dead_zone
seconds push push_time stuck backlash motor_inertia motor_damping tilt arm_weight
jitter change_time sag more_A more_B more_C more_G"""
FAILURES = {"frozen pendulum": (1, 6.0), "frozen arm": (2, 6.0), "reversed motor": (3, 0.0)}  # the number, and its time
NO_PENDULUM, STUCK_COMMAND = 4, 5  # further failures


def _model(rig: rip_env.Rig, factors: Any = (1,) * 7) -> dict[str, Any]:
    arm, pendulum, motor = rig.arm, rig.pendulum, rig.motor
    m, centre = factors[1] * pendulum.mass, factors[2] * pendulum.center_of_mass
    model = dict.fromkeys(_FIELDS.split(), 0.0) | {"period": rig.hardware.period, "seconds": 10.0}
    model |= {"B": factors[3] * pendulum.inertia_about_com + m * centre**2, "C": m * arm.length * centre}
    model |= {"G": m * 9.81 * centre, "pendulum_damping": factors[5] * pendulum.damping}
    model |= {"pendulum_friction": pendulum.friction, "arm_weight": m * 9.81 * arm.length}
    if motor.kind == "stepper":
        return model | {"max_speed": motor.max_speed}
    torque, back_emf = motor.efficiency * motor.gear_ratio * motor.torque_constant, 0
    if motor.kind == "voltage":
        torque, back_emf = torque / (factors[6] * motor.resistance), motor.gear_ratio * motor.back_emf_constant
    model |= {"A": factors[0] * arm.inertia_about_axis + m * arm.length**2, "torque": torque, "spring": arm.spring}
    model["motor_inertia"] = rig.hardware.motor_share * factors[0] * arm.inertia_about_axis
    model["motor_damping"] = torque * back_emf
    return model | {"arm_damping": factors[4] * arm.damping + torque * back_emf, "arm_friction": arm.friction}


def _of_the_family(limit: float, rng: np.random.Generator, count: int) -> dict[str, Any]:
    """Rods of 50 g on arms, with the ratios of the manual's table."""

    def between(low: float, high: float) -> Any:
        return rng.uniform(low, high, count)

    def spread(low: float, high: float) -> Any:
        return np.exp(between(np.log(low), np.log(high)))

    rate, m = spread(4.5, 15), 0.05
    rod = 1.5 * 9.81 / rate**2
    B, G, radius = m * rod**2 / 3, m * 9.81 * rod / 2, spread(0.5, 2) * rod * 2 / 3
    C = m * radius * rod / 2
    A = C**2 / (B * between(0.02, 0.6))
    one_g = (A - C**2 / B) * 9.81 / radius
    torque = spread(1.2, 30) * one_g
    model = dict.fromkeys(_FIELDS.split(), 0.0) | {"A": A, "B": B, "C": C, "G": G, "torque": torque / limit}
    model["arm_damping"] = model["motor_damping"] = torque / spread(15, 600)
    model |= {"pendulum_damping": between(0, 0.06) * np.sqrt(G * B), "spring": between(0, 0.04) * one_g}
    model |= {"arm_friction": between(0, 0.12) * one_g, "dead_zone": between(0, 0.2) * one_g / torque * limit}
    model |= {"period": 0.01, "seconds": 10.0, "delay": between(0.003, 0.015), "jitter": 0.05, "stop": 2.2}
    model |= {"arm_step": 2 * np.pi / spread(1400, 8192), "pendulum_step": 2 * np.pi / spread(2000, 8192)}
    model |= {"zero_error": np.radians(between(-1, 1)), "tilt": np.radians(between(-1, 1))}
    return model | {
        "backlash": between(0, 0.005),
        "motor_inertia": 0.3 * (A - m * radius**2),
        "arm_weight": m * 9.81 * radius,
    }


def _with_tip_mass(model: dict[str, Any], share: float) -> dict[str, Any]:
    """The pendulum, taken as a uniform rod, gains that share of its mass at the tip."""
    more = {"A": share * model["C"] ** 2 / (0.75 * model["B"]), "B": 3 * share * model["B"]}
    more |= {key: 2 * share * model[key] for key in "CG"}
    return model | {f"more_{key}": value for key, value in more.items()}


def _faulty(rig: rip_env.Rig, uncertainty: str, rng: np.random.Generator, count: int) -> dict[str, Any]:
    if uncertainty == "any":
        return _of_the_family(rig.command_limit, rng, count)

    def between(low: float, high: float) -> Any:
        return rng.uniform(low, high, count)

    table, nominal, w = rig.hardware, _model(rig), {"narrow": 0.5, "typical": 0.5, "wide": 1.0}[uncertainty]
    model = _model(rig, [between(1 - 0.2 * w, 1 + 0.2 * w) for _ in range(7)])
    arm_counts = table.arm_counts or table.encoder_counts or getattr(rig.motor, "steps", np.inf)
    model["arm_step"] = 2 * np.pi / arm_counts
    model["pendulum_step"] = 2 * np.pi / (table.pendulum_counts or table.encoder_counts or np.inf)
    model["delay"] = table.delay_steps * table.period if table.delay is None else table.delay
    model["dead_zone"] = model["stated_dead_zone"] = table.dead_zone
    model |= {"backlash": table.backlash, "stop": table.arm_limit or np.inf}
    if uncertainty == "narrow":
        return model | {"spring": between(0.9 * rig.arm.spring, max(1.1 * rig.arm.spring, 2e-3))}
    unit, G = min(table.period, 0.01), nominal["G"]
    model["delay"] = np.maximum(model["delay"] + between(-unit * w, 2 * unit * w), 0)
    model["zero_error"] = between(-0.035 * w, 0.035 * w)
    if rig.motor.kind != "stepper":
        model["torque"] *= between(1 - 0.3 * w, 1 + 0.3 * w)
        model["dead_zone"] += between(0, 0.2 * G * w) / nominal["torque"]
        model["arm_friction"] += between(0, 0.13 * G * w)
        model["spring"] += between(0, 0.13 * G * w)
        model["backlash"] *= between(1 - 0.5 * w, 1 + 0.5 * w)
    return model


class Bench:
    seed = 72  # of the trials

    def __init__(self, controller: rip_env.Controller) -> None:
        self.rig, self._folder = controller.rig, tempfile.TemporaryDirectory()
        self._cancelled = controller.dead_zone
        folder = Path(self._folder.name)
        rip_env.export_c(controller, folder / "controller.h", force=True)
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", "-I.", SOURCE, "-o", "bench.so", "-lm"], cwd=folder, check=True
        )
        self._library = ctypes.CDLL(str(folder / "bench.so"))

    def _run(self, model: dict[str, Any], starts: np.ndarray) -> np.ndarray:
        trials = np.column_stack(np.broadcast_arrays(*model.values(), *starts.T, *starts.T[::2])).astype(
            float, order="C"
        )
        outcomes = np.empty((len(trials), 9))
        self._library.run_all(trials.ctypes, outcomes.ctypes, len(trials))
        return outcomes.T

    def scenarios(self, starts: np.ndarray = SCENARIOS) -> tuple[np.ndarray, np.ndarray]:
        """Whether each start is solved on the ideal rig, with any dead zone that is cancelled, and its cost."""
        cost, _, arm, pendulum, *_ = self._run(_model(self.rig) | {"dead_zone": self._cancelled}, starts)
        return (arm < 0.1) & (pendulum < 0.05), cost

    def unseen(self, count: int = 300) -> float:
        starts = np.random.default_rng(71).uniform(-1, 1, (count, 4)) * [np.pi / 2, np.pi, 2, 2]
        return self.scenarios(starts)[0].mean()

    def trials(
        self, uncertainty: str, rig: rip_env.Rig | None = None, count: int = 300, step: float = 0.0
    ) -> tuple[float, float]:
        """The share held, and the RMS command while holding, with the guard. `step` moves the set-point at 4 s."""
        held, rms, *_ = self._trials(uncertainty, rig or self.rig, count, guarded=1, target=step, target_time=4.0)
        return held.mean(), rms[held].mean() if held.any() else np.nan

    def still_held(self, uncertainty: str, count: int, **settings: float) -> float:
        """Of the trials that are held for ten seconds, the share that is held at the end of a longer or harder one."""
        held, still = (self._trials(uncertainty, self.rig, count, guarded=1, **each)[0] for each in ({}, settings))
        return still[held].mean()

    def false_stops(self, uncertainty: str, count: int = 500, step: float = 0.0) -> tuple[np.ndarray, int]:
        """The guard's fault in each trial that holds without it, and how many of those do not hold with it."""
        (held, *_), (guarded, _, fault, _) = (
            self._trials(uncertainty, self.rig, count, guarded=on, target=step, target_time=4.0) for on in (0, 1)
        )
        return fault[held], int(np.sum(held & ~guarded))

    def stops(self, failure: str, uncertainty: str, count: int = 200) -> tuple[np.ndarray, np.ndarray]:
        """The seconds from one of FAILURES to the stop, and the fault, in the trials that had not stopped before."""
        number, time = FAILURES[failure]
        *_, fault, when = self._trials(uncertainty, self.rig, count, guarded=1, failure=number, failure_time=time)
        seconds = np.where(fault, when - time, np.inf)
        return seconds[seconds >= 0], fault[seconds >= 0]

    def impacts(self, uncertainty: str, count: int, **failure: Any) -> tuple[np.ndarray, np.ndarray]:
        """The arm's speed where it first reaches a stop, which is 0 if it never does, and the guard's fault."""
        *_, fault, _, _, impact = self._outcomes(uncertainty, self.rig, count, guarded=1, **failure)
        return impact, fault

    def _outcomes(self, uncertainty: str, rig: rip_env.Rig, count: int, **settings: Any) -> np.ndarray:
        return self._run(*self._cases(uncertainty, rig, count, **settings))

    def _cases(self, uncertainty: str, rig: rip_env.Rig, count: int, tip: float = 0.0, **settings: Any) -> tuple:
        rng = np.random.default_rng(self.seed)
        starts = rng.uniform(-1, 1, (count, 4)) * [0.3, 0.1, 0, 0] + SCENARIOS[2]
        return _with_tip_mass(_faulty(rig, uncertainty, rng, count), tip) | settings, starts

    def _trials(self, uncertainty: str, rig: rip_env.Rig, count: int, **settings: float) -> tuple[np.ndarray, ...]:
        p, starts = self._cases(uncertainty, rig, count, **settings)
        _, peak, arm, pendulum, *others, drive, _ = self._run(p, starts)
        calm = 0.25 * rig.command_limit
        if uncertainty == "any":  # 0.4 g, of the rig as it is at the end
            A, B, C, G = (p[key] + p[f"more_{key}"] for key in "ABCG")
            calm = 0.4 * (A - C**2 / B) * G / C / (p["torque"] * (1 - p["sag"]))
        return (arm < 0.25) & (pendulum < 0.1) & (peak <= p["stop"]) & (drive < calm), *others

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()
