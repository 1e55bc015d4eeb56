"""A rig drawn in perspective with Pillow, which needs no screen and no GPU."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from rip_env.physics.rig import Rig

SIZE = 480  # pixels a side
_FINE = 2  # drawn this much larger and reduced, for smooth edges
_AZIMUTH, _ELEVATION, _DISTANCE = math.radians(28), math.radians(22), 7.0  # the last in scene radii
_PLATE = -0.1  # the height of the stand's top
_UP = np.array([0.0, 0.0, 1.0])
Colour = tuple[int, int, int]
_BACKGROUND, _FLOOR, _SHADOW, _INK = (248, 249, 251), (228, 232, 238), (203, 208, 216), (40, 44, 52)
_BASE, _HUB, _STEEL, _ROD, _COMMAND = (58, 62, 70), (200, 45, 45), (165, 172, 182), (30, 110, 200), (230, 140, 20)
_TARGET = (0, 140, 100)


def _shade(colour: Colour, light: float) -> Colour:
    red, green, blue = (min(255, round(part * light)) for part in colour)
    return red, green, blue


def _circle(radius: float, height: float) -> NDArray[np.float64]:
    angles = np.linspace(0, 2 * np.pi, 49)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(49, height)])


class Scene:
    """The origin is where the arm meets the motor's axis, z is up, and the arm's zero is +x."""

    def __init__(self, rig: Rig, size: int = SIZE, text: bool = True) -> None:
        self._text = text
        self._limit, self._pixels = rig.command_limit, size * _FINE
        self._unit = rig.motor.unit.replace("²", "^2")  # Pillow's own font has no superscripts
        arm, rod = rig.arm.length, 2 * rig.pendulum.center_of_mass
        radius = math.hypot(arm, rod)  # the tip stays on this sphere, which is scaled to 1
        self._arm, self._rod = arm / radius, rod / radius
        self._floor = -max(1.12 * self._rod, 0.5)
        self._half = 0.58 * min(self._arm, 0.6)  # of the base's side; the pendulum clears its corners
        level = np.array([math.cos(_AZIMUTH), math.sin(_AZIMUTH), 0])
        toward, right = math.cos(_ELEVATION) * level + math.sin(_ELEVATION) * _UP, np.cross(_UP, level)
        self._view, self._eye = np.array([right, np.cross(toward, right), toward]).T, _DISTANCE * toward
        self._font = ImageFont.load_default(max(round(self._pixels / 28), 1))
        self._backdrop = self._draw_backdrop()

    def draw(
        self, theta: float, alpha: float, command: float, seconds: float, target: float | None = None
    ) -> Image.Image:
        image = self._backdrop.copy()
        pen = ImageDraw.Draw(image)
        if target is not None:
            mark = [1.05 * math.cos(target), 1.05 * math.sin(target), self._floor]
            pen.line(self._project([[0, 0, self._floor], mark]), _TARGET, max(self._pixels // 190, 2))
        if target is not None and self._text:
            pen.text((0.5 * self._pixels, 0.03 * self._pixels), f"target {target:z.2f} rad", _TARGET, self._font, "ma")
        out = np.array([math.cos(theta), math.sin(theta), 0])
        along = np.array([-math.sin(theta), math.cos(theta), 0])
        pivot = self._arm * out
        tip = pivot + self._rod * (math.cos(alpha) * _UP - math.sin(alpha) * along)
        pen.line(
            self._project([[0, 0, self._floor], [*pivot[:2], self._floor], [*tip[:2], self._floor]]),
            _SHADOW,
            self._pixels // 120,
        )
        # The pendulum moves in a plane outside the base, so it is wholly before or behind the rest.
        in_front = self._eye @ out > self._arm
        if not in_front:
            self._tube(pen, pivot, tip, 0.028, _ROD)
        self._draw_plate(pen)
        parts = [
            (-0.3 * self._half * out, 0.7 * self._half * out, 0.075, _HUB),
            (0.7 * self._half * out, pivot, 0.018, _STEEL),
        ]
        for start, end, radius, colour in parts if self._eye @ out > 0 else parts[::-1]:
            self._tube(pen, start, end, radius, colour)
        if in_front:
            self._tube(pen, pivot, tip, 0.028, _ROD)
            self._tube(pen, pivot, pivot, 0.036, _STEEL)
        if self._text:
            self._draw_gauges(pen, command, seconds)
        return image.reduce(_FINE)

    def _project(self, points: ArrayLike) -> list[tuple[float, float]]:
        seen = np.asarray(points) @ self._view
        flat = seen[:, :2] * (0.36 * _DISTANCE / (_DISTANCE - seen[:, 2:]))
        return [(x, y) for x, y in (self._pixels * ([0.5, 0.41] + flat * [1, -1])).tolist()]

    def _tube(self, pen: ImageDraw.ImageDraw, start: ArrayLike, end: ArrayLike, radius: float, colour: Colour) -> None:
        """Ever thinner and lighter strokes make it look round."""
        ends = self._project(np.array([start, end]))
        for share, light in ((1, 0.7), (0.7, 1), (0.3, 1.3)):
            half, tone = 0.36 * self._pixels * radius * share, _shade(colour, light)
            pen.line(ends, tone, round(2 * half))
            for centre in ends:
                pen.ellipse((centre[0] - half, centre[1] - half, centre[0] + half, centre[1] + half), tone)

    def _draw_backdrop(self) -> Image.Image:
        image = Image.new("RGB", (self._pixels, self._pixels), _BACKGROUND)
        pen = ImageDraw.Draw(image)
        pen.polygon(self._project(_circle(1.05, self._floor)), _FLOOR)
        pen.line(self._project(_circle(self._arm, self._floor)), _SHADOW, 2)
        pen.line(self._project([[0, 0, self._floor], [1.05, 0, self._floor]]), _STEEL, 3)
        self._draw_stand(pen)
        if not self._text:
            return image
        pen.text(self._project([[1.12, 0, self._floor]])[0], "arm zero", _shade(_STEEL, 0.7), self._font, "rt")
        for side, anchor in ((-1, "rm"), (1, "lm")):
            place = self._pixels * (0.5 + 0.27 * side), self._pixels * 0.96
            pen.text(place, f"{side * self._limit:+.3g} {self._unit}", _INK, self._font, anchor)
        return image

    def _corners(self, height: float) -> list[list[float]]:
        half = self._half * (1.0 if height == self._floor else 0.4)
        return [[half * x, half * y, height] for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]

    def _draw_stand(self, pen: ImageDraw.ImageDraw) -> None:
        """Open, and in the backdrop, so that it never hides the hanging pendulum."""
        pen.polygon(self._project(self._corners(self._floor)), _shade(_FLOOR, 0.84))
        for top, foot in zip(self._corners(_PLATE), self._corners(self._floor), strict=True):
            self._tube(pen, top, foot, 0.014, _shade(_BASE, 2.2))

    def _draw_plate(self, pen: ImageDraw.ImageDraw) -> None:
        top, bottom = self._corners(_PLATE), self._corners(_PLATE - 0.05)
        for side, light in ((1, 1), (2, 0.72)):  # the two seen
            pen.polygon(self._project([top[side], top[side + 1], bottom[side + 1], bottom[side]]), _shade(_BASE, light))
        pen.polygon(self._project(top), _shade(_BASE, 1.55))
        self._tube(pen, [0, 0, _PLATE + 0.02], [0, 0, 0], 0.035, _STEEL)

    def _draw_gauges(self, pen: ImageDraw.ImageDraw, command: float, seconds: float) -> None:
        n = self._pixels
        left, right = sorted((0.5, 0.5 + 0.25 * command / self._limit))
        pen.rectangle((0.25 * n, 0.945 * n, 0.75 * n, 0.975 * n), _FLOOR)
        pen.rectangle((left * n, 0.945 * n, right * n, 0.975 * n), _COMMAND)
        pen.line((0.5 * n, 0.935 * n, 0.5 * n, 0.985 * n), _INK, 2)
        pen.text((0.03 * n, 0.03 * n), f"{seconds:.2f} s", _INK, self._font)
        pen.text((0.97 * n, 0.03 * n), f"{command:+z.{1 + (self._limit < 5)}f} {self._unit}", _INK, self._font, "ra")
