"""The classical law of controllers/classical_law.py as straight-line code."""

import math

from rip_env.controllers import classical as law
from rip_env.export.languages import Language
from rip_env.export.program import Program
from rip_env.training.baselines import LQR


def classical_program(controller: LQR, language: Language) -> Program:
    model, settings, n = controller.law.model, controller.law.settings[:, 0], language.number
    share = -settings[:4] / model.command_limit  # of the limit, for each unit of the state
    others = f"{n(share[1])} * pendulum + {n(share[2])} * arm_rate + {n(share[3])} * pendulum_rate"
    dead_zone = settings[law.BOOST_SLOPE], settings[law.BOOST]
    if not controller.swings_up:
        action = f"{n(share[0])} * arm + {others}".replace("+ -", "- ")
        return Program({}, [], action, 1, set(), None, dead_zone, leaks=False)

    omega, integral = math.sqrt(model.G / model.B), language.value(0)
    step, ahead = omega * model.period, settings[law.LOOK_AHEAD] / omega
    past = "".join(f" + {n(-gain)} * command_{age}" for age, gain in enumerate(settings[law.PAST :], start=1))
    is_near = f"rip_step({n(settings[law.CATCH_ANGLE])} - rip_abs(pendulum))"
    constants = {
        "caught": f"{is_near} * rip_step({n(settings[law.CATCH_ENERGY])} - rip_abs(energy))",
        "near_arm": f"rip_clip(arm, {n(settings[law.ARM_CLIP])})",
        "integral": f"caught * ({n(1 - step * settings[law.LEAK])} * {integral} + {n(step)} * near_arm)",
        "balance": f"{n(share[0])} * (near_arm + {n(settings[law.INTEGRAL])} * integral) + {others}{past}",
        "half_turns": f"{n(1 / math.pi)} * (pendulum + {n(ahead)} * pendulum_rate)",
        "sine": "rip_sin(half_turns)",
        "cosine": "rip_cos(half_turns)",
        "rate": f"pendulum_rate + {n(ahead * omega**2)} * sin_pendulum",
        "lack": f"{n(settings[law.SURPLUS] + 1)} - {n(0.5 / omega**2)} * rate * rate - cosine",
        "direction": f"rip_clip({n(settings[law.SHARPNESS] / omega)} * rate * cosine + {n(law.KICK)}, {n(1)})",
        "pump": f"rip_clip({n(settings[law.PUMP])} * lack, {n(settings[law.PUMP_LIMIT])}) * direction",
        "wanted": f"{n(model.G / model.C)} * pump - {n(settings[law.CENTRING] * omega**2)} * arm"
        f" - {n(settings[law.ARM_DAMPING] * omega)} * arm_rate",
        "swing": _action_for_wanted(controller, language),
    }
    return Program(
        constants={name: text.replace("+ -", "- ") for name, text in constants.items()},
        nodes=[[f"{integral} = integral"]],
        action=f"caught * balance + ({n(1)} - caught) * swing",
        values=1,
        activations={"step", "abs", "sin", "cos"},
        kinetic=0.5 / omega**2,
        dead_zone=dead_zone,
        leaks=False,
    )


def _action_for_wanted(controller: LQR, language: Language) -> str:
    """`dynamics.command_for`, over the drive's limit."""
    p, n = controller.law.model, language.number
    full = p.torque_per_unit * p.command_limit
    falling = f"{n(p.G / p.B)} * sine - {n(p.pendulum_damping / p.B)} * rate + sine * cosine * arm_rate * arm_rate"
    terms = (
        (p.A, "wanted"),
        (p.B, f"sine * (sine * wanted + {n(2)} * cosine * arm_rate * rate)"),
        (p.C, f"(sine * rate * rate - cosine * ({falling} + {n(p.C / p.B)} * cosine * wanted))"),
        (p.arm_damping, "arm_rate"),
        (p.spring, "arm"),
        (p.arm_friction, "(rip_step(arm_rate) - rip_step(-arm_rate))"),
    )
    return " + ".join(f"{n(torque / full)} * {factor}" for torque, factor in terms if torque)
