"""`play`, and the page that it gives."""

import base64
import hashlib
import html
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.io.outputs import check_output, write_derived
from rip_env.controllers import Actor
from rip_env.controllers.neural import Controller
from rip_env.controllers.own import traced
from rip_env.controllers.traced import TracedController
from rip_env.evaluation.trajectory import rig_for
from rip_env.physics.rig import Rig, RigLike
from rip_env.playground.model import model_of

MOST_CONTROLLERS = 6
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rip_env.playground"), autoescape=True, undefined=jinja2.StrictUndefined
)


class Parts(NamedTuple):
    """For a page that holds it."""

    markup: Markup
    digest: str  # of its script, which is the only one that the page's policy lets run


class Playground:
    """A page in which controllers run side by side, as `play` gives it. A notebook shows it inline.

    Parameters
    ----------
    controllers : mapping of str to controller
        By name, each already traced.
    rig : Rig
        The rig that they run on.
    hardware : bool, default False
        As in `play`.
    """

    def __init__(self, controllers: Mapping[str, TracedController], rig: Rig, hardware: bool = False) -> None:
        self._title = f"{', '.join(controllers)} on {rig.name}"
        model, sources = model_of(controllers, rig)
        script = _TEMPLATES.get_template("script.js.jinja").render(model=model, sources=sources)
        markup = _TEMPLATES.get_template("widget.html.jinja").render(model=model, script=script, hardware=hardware)
        self.parts = Parts(
            Markup(markup), "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        )

    def _page(self) -> str:
        return _TEMPLATES.get_template("page.html.jinja").render(title=self._title, parts=self.parts)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write it as one HTML file, which needs no network.

        Parameters
        ----------
        path : str or path
            The file to write, ending in .html.
        overwrite : bool, default False
            Whether to replace a file that is not an unedited page.
        """
        check_page(path, overwrite)
        write_derived(path, self._page(), overwrite)

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts" title="The pendulum" style="width: 100%; height: 60rem; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self._page())}"></iframe>'

    def __repr__(self) -> str:
        return f"Playground({self._title!r})"


def check_page(path: PathLike, overwrite: bool) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: end a page's name in .html")
    check_output(path, overwrite)


def play(
    controllers: Actor | PathLike | Iterable[Actor | PathLike] | Mapping[str, Actor | PathLike],
    rig: RigLike | None = None,
    *,
    hardware: bool = False,
) -> Playground:
    """Make a page in which controllers run in real time, and you can push them.

    Parameters
    ----------
    controllers : controller, list of them, or dict from name to controller
        Up to six. Each is one of ours, an object with ``reset()`` and ``act(state)`` that can be traced, or a file.
    rig : Rig, str or path, optional
        The rig to run on. By default the first controller's, or else "qube-servo-2".
    hardware : bool, default False
        Whether it opens with the rig's sensors, delay and end stops, and with the guard. The page has a switch for it.

    Returns
    -------
    Playground
        Call its ``save``, or leave it as the value of a notebook's cell.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.play(["any-rig", rip_env.LQR("srv02")], "srv02").save("play.html")
    """
    given: Any = controllers
    given = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    pairs = list(given.items()) if isinstance(given, Mapping) else [(None, each) for each in given]
    if not 1 <= len(pairs) <= MOST_CONTROLLERS:
        raise InputError(f"there are {len(pairs)} controllers; give from 1 to {MOST_CONTROLLERS}")
    loaded = [Controller.load(each) if isinstance(each, str | os.PathLike) else each for _, each in pairs]
    # any-rig takes any rig, and brings its own period.
    rig = rig_for(next((each for each in loaded if not getattr(each, "suits_any_rig", False)), loaded[0]), rig)
    named: dict[str, TracedController] = {}
    for number, ((name, _), each) in enumerate(zip(pairs, loaded, strict=True), start=1):
        controller = traced(each, rig)
        name = controller.name if name is None else str(name)
        named[f"{name} {number}" if name in named else name] = controller
    return Playground(named, rig, hardware)
