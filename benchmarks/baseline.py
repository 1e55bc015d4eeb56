"""The energy swing-up in hardware trials: tuned for the ideal rig, for the trials, and with NEAT-DBM's whole effort.

python benchmarks/baseline.py [RIG]
"""

import sys
import time
from unittest import mock

import rip_env
from rip_env.controllers import classical, hardware_tuning

# Attempts and generations that simulate about as many steps as a run of `robust` does.
EQUAL_EFFORT = {"typical": (4, 900), "wide": (6, 1200)}


def main(rig: str = "qube-servo-2") -> None:
    print("uncertainty | tuned | held | RMS while holding | seconds")
    for uncertainty in ("narrow", "typical", "wide"):
        ways = {"for the ideal rig": (None, ()), "for the trials": (uncertainty, ())}
        if uncertainty in EQUAL_EFFORT:
            ways["with equal effort"] = uncertainty, EQUAL_EFFORT[uncertainty]
        for way, (tuned_for, effort) in ways.items():
            began = time.perf_counter()
            with mock.patch.object(
                classical, "tune_for_hardware", lambda *a, effort=effort: hardware_tuning.tune_for_hardware(*a, *effort)
            ):
                baseline = rip_env.EnergySwingUp(rig, tuned_for)
            seconds, trials = time.perf_counter() - began, rip_env.evaluate(baseline, uncertainty=uncertainty).hardware
            print(f"{uncertainty} | {way} | {trials.held:.1%} | {trials.rms_volts:.2f} | {seconds:.0f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
