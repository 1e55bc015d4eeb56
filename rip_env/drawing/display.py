"""The environments' render modes. Nothing for drawing is loaded until the first frame."""

import functools
import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rip_env.physics.rig import Rig
from rip_env.simulation.simulator import ARM, COMMAND, PENDULUM

if TYPE_CHECKING:
    from rip_env.drawing.scene import Scene


@functools.lru_cache(maxsize=4)  # not kept on the environment, which must stay copyable
def _scene(rig: Rig) -> "Scene":
    from rip_env.drawing.scene import Scene

    return Scene(rig)


class Display:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._clock: Any = None  # set while a window is open

    def render(self, mode: str | None, column: NDArray[np.float64], steps: int) -> NDArray[np.uint8] | None:
        """One column of a simulator's table."""
        if mode is None:
            return None
        image = _scene(self._rig).draw(column[ARM], column[PENDULUM], column[COMMAND], steps * self._rig.period)
        if mode == "rgb_array":
            return np.array(image)
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame

        if self._clock is None or not pygame.display.get_surface():
            pygame.display.init()
            pygame.display.set_caption(self._rig.name)
            pygame.display.set_mode(image.size)
            self._clock = pygame.time.Clock()
        if window := pygame.display.get_surface():
            window.blit(pygame.image.frombytes(image.tobytes(), image.size, "RGB"))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(1 / self._rig.period)
        return None

    def close(self) -> None:
        if self._clock is not None:
            import pygame

            pygame.display.quit()
            self._clock = None
