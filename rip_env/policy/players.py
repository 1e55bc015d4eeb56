"""Playing networks' episodes in an arena, in this process or shared among workers."""

import functools
import pickle
from typing import NamedTuple

import cloudpickle
import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.io.workers import local_workers
from neuro.network import Networks
from neuro.network.phenotype import new_memory, step_rows
from rip_env.policy.arena import Arena, VectorArena
from rip_env.policy.network import BoxActions, DiscreteActions

_SHARES = 4  # for each worker, since episodes differ in length


class Episodes(NamedTuple):
    networks: Networks
    members: NDArray[np.int64]  # the network that plays each
    seeds: NDArray[np.int64]
    scaling: NDArray[np.float64]  # each observation's offset and scale
    actions: DiscreteActions | BoxActions

    def part(self, first: int, count: int) -> "Episodes":
        return self._replace(members=self.members[first : first + count], seeds=self.seeds[first : first + count])


class Players:
    """An episode depends only on its network and its seed, so it is the same in any process."""

    def __init__(self, arena: Arena, n_jobs: int) -> None:
        if not n_jobs:
            raise InputError("n_jobs is 0; give the number of workers, or -1 for one on each core")
        self._arena, self._workers = arena, 1 if isinstance(arena, VectorArena) else effective_n_jobs(n_jobs)
        try:
            self._packed = cloudpickle.dumps(arena.envs[0]) if self._workers > 1 else b""
        except Exception as error:  # the environment is anyone's code
            raise InputError(f"the environment cannot be sent to workers ({error}); leave out n_jobs") from None

    def play(self, episodes: Episodes) -> tuple[NDArray[np.float64], int]:
        """The returns, and the number of steps that they took."""
        total = len(episodes.seeds)
        if self._workers == 1:
            return _play(self._arena, episodes)
        size = -(-total // (_SHARES * self._workers))
        jobs = (delayed(_play_in_worker)(self._packed, episodes.part(at, size)) for at in range(0, total, size))
        with local_workers():
            returns, steps = zip(*Parallel(self._workers, batch_size=1, max_nbytes=None)(jobs), strict=True)
        return np.concatenate(returns), sum(steps)


@functools.lru_cache(1)
def _unpacked(packed: bytes) -> Arena:
    return Arena([pickle.loads(packed)])


def _play_in_worker(packed: bytes, episodes: Episodes) -> tuple[NDArray[np.float64], int]:
    return _play(_unpacked(packed), episodes)


def _play(arena: Arena, episodes: Episodes) -> tuple[NDArray[np.float64], int]:
    batches = (episodes.part(at, arena.count) for at in range(0, len(episodes.seeds), arena.count))
    returns, steps = zip(*(_play_batch(arena, batch) for batch in batches), strict=True)
    return np.concatenate(returns), sum(steps)


def _play_batch(arena: Arena, episodes: Episodes) -> tuple[NDArray[np.float64], int]:
    networks, first, seeds, (offset, scale), actions = episodes
    members = np.pad(first, (0, arena.count - len(first)), constant_values=-1)
    memory, outputs = new_memory(networks, arena.count), np.zeros((arena.count, actions.n))
    seen, returns, playing = arena.reset(seeds), np.zeros(arena.count), members >= 0
    alive, steps = len(first), 0
    for _ in range(arena.max_steps):
        if not step_rows(networks, members, np.ascontiguousarray((seen - offset) * scale), memory, outputs):
            raise InputError("the environment gave an observation that is NaN or infinite")
        seen, rewards, ended = arena.step(actions.chosen(outputs), playing)
        np.add(returns, rewards, out=returns, where=playing)
        steps += alive
        if np.count_nonzero(ended):
            members[ended], playing[ended] = -1, False
            if not (alive := int(np.count_nonzero(playing))):
                break
    return returns[: len(first)], steps
