"""A first run's compilation, on two cores. Numba holds the GIL as it compiles, so a second process takes one half."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from neuro.compiled.collector import collect_seldom
from neuro.compiled.jit import has_cache, on_first_compilation
from neuro.compiled.threads import Threads
from neuro.network import Network, Node
from rip_env.controllers.network_law import NetworkLaw
from rip_env.controllers.neural import Controller, Input
from rip_env.evaluation.report import evaluate
from rip_env.physics.rig import load_rig


@contextmanager
def compile_on_two_cores(threads: Threads) -> Iterator[None]:
    """If the search's kernels are not in the cache, those that judge a controller are compiled beside them."""
    with ExitStack() as running:

        def start() -> None:
            environment, quiet = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, subprocess.DEVNULL
            command = [sys.executable, "-P", "-m", __name__]
            running.enter_context(subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet))

        if threads.count > 1 and has_cache(NetworkLaw.__module__):
            running.enter_context(on_first_compilation(start))
        yield


if __name__ == "__main__":
    collect_seldom()
    network = Network(1, (Node("linear", ((0, 1.0),)),), (2,))
    evaluate(Controller(load_rig(), (Input("arm", 1.0),), False, network)).to_dict()  # which scores its runs too
