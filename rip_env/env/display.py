"""The environments' render modes. Nothing for drawing is loaded until the first frame."""

import functools
import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from rip_env.physics.rig import Rig
from rip_env.simulation.simulator import ARM, COMMAND, PENDULUM, TARGET

if TYPE_CHECKING:
    from rip_env.env.scene import Scene


@functools.lru_cache(maxsize=4)  # not kept on the environment, which must stay copyable
def _scene(rig: Rig, size: int, text: bool) -> "Scene":
    from rip_env.env.scene import Scene

    return Scene(rig, size, text)


class Display:
    def __init__(self, size: int, text: bool) -> None:
        if not isinstance(size, int | np.integer) or not 32 <= size <= 2048:
            raise InputError(f"render_size is {size!r:.60}; give one whole number of pixels, from 32 to 2,048")
        self._size, self._text = int(size), bool(text)
        self._clock: Any = None  # set while a window is open

    def render(
        self, mode: str | None, rig: Rig, column: NDArray[np.float64], steps: int, aimed: bool
    ) -> NDArray[np.uint8] | None:
        """One column of a simulator's table."""
        if mode is None:
            return None
        scene, target = _scene(rig, self._size, self._text), column[TARGET] if aimed else None
        image = scene.draw(column[ARM], column[PENDULUM], column[COMMAND], steps * rig.period, target)
        if mode == "rgb_array":
            return np.array(image)
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame

        if self._clock is None or not pygame.display.get_surface():
            pygame.display.init()
            pygame.display.set_caption(rig.name)
            pygame.display.set_mode(image.size)
            self._clock = pygame.time.Clock()
        if window := pygame.display.get_surface():
            window.blit(pygame.image.frombytes(image.tobytes(), image.size, "RGB"))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(1 / rig.period)
        return None

    def close(self) -> None:
        if self._clock is not None:
            import pygame

            pygame.display.quit()
            self._clock = None
