"""An exported controller and its guard, in C and in Python, behind one interface."""

import ctypes
import subprocess
from types import SimpleNamespace

import numpy as np

import rip_env

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wconversion", "-Wdouble-promotion", "-O2"]
LANGUAGES = {"c": ["cc", "-std=c99"], "c++": ["c++", "-std=c++11", "-x", "c++"]}
LIBRARY = """
#include "controller.h"
#include "controller.h"
#ifdef __cplusplus
extern "C" {
#endif
static rip_controller state;
static rip_guard guard_state;
void reset(void) { rip_controller_reset(&state), rip_guard_reset(&guard_state); }
void aim(float target) { rip_controller_set_target(&state, target); }
float step(float arm, float pendulum) { return rip_controller_step(&state, arm, pendulum); }
float guard(float arm, float pendulum, float command) { return rip_guard_step(&guard_state, arm, pendulum, command); }
int fault(void) { return guard_state.fault; }
int size(void) { return (int)sizeof state; }
#ifdef __cplusplus
}
#endif
"""


class Firmware:
    """The compiled header."""

    def __init__(self, controller, folder, language="c", flags=()):
        rip_env.export_c(controller, folder / "controller.h", force=True)
        (folder / "library.c").write_text(LIBRARY)
        compiler = [*LANGUAGES[language], *STRICT, *flags]
        subprocess.run([*compiler, "-fPIC", "-c", "library.c"], cwd=folder, check=True)
        subprocess.run(["cc", "-shared", "library.o", "-o", "library.so", "-lm"], cwd=folder, check=True)
        library = ctypes.CDLL(str(folder / "library.so"))
        self.reset, self.step, self.guard, self.fault = library.reset, library.step, library.guard, library.fault
        self.aim, self.state_size = lambda target: library.aim(ctypes.c_float(target)), library.size()
        self.step.argtypes, self.guard.argtypes = [ctypes.c_float] * 2, [ctypes.c_float] * 3
        self.step.restype = self.guard.restype = ctypes.c_float

    def act(self, state):
        return self.step(float(state[0]), float(state[1]))


class Twin(Firmware):
    """The exported Python file."""

    def __init__(self, controller, folder):
        rip_env.export_controller(controller, folder / "controller.py", force=True)
        exec(compile((folder / "controller.py").read_bytes(), "controller.py", "exec"), names := {})
        self.module = SimpleNamespace(**names)
        law, guard = self.module.Controller(), self.module.Guard()
        self.step, self.guard, self.fault = law.step, guard.step, lambda: guard.fault
        self.reset = lambda: (law.reset(), guard.reset())


def in_octave(controller, folder, rows):
    """The exported MATLAB function's command, fault and unguarded command, for each row of its arguments."""
    rip_env.export_controller(controller, folder / "my_law.m", force=True)
    np.savetxt(folder / "rows.txt", rows, "%.17g")
    script = (
        "rows = num2cell(load('rows.txt')); warning('error', 'Octave:language-extension');"
        "for k = 1:size(rows, 1), [a, b, c] = my_law(rows{k, :}); printf('%.17g %d %.17g\\n', a, b, c); end"
    )
    printed = subprocess.check_output(["octave-cli", "--norc", "--eval", script], cwd=folder, text=True)
    return np.loadtxt(printed.splitlines()).T
