"""From the text after --device to something that opens that device."""

import functools
import importlib
import sys
from collections.abc import Callable
from pathlib import Path

from neuro.errors import InputError
from rip_env.desk.devices import Device, qube
from rip_env.physics.rig import Rig


def built_in(name: str) -> str | None:
    """As it is spelt here. A built-in device has a rig of the same name."""
    spelt = name.strip().lower().replace("_", "-")
    return spelt if spelt in qube.CARDS else None


def opener(name: str, rig: Rig) -> Callable[[], Device]:
    """Nothing is switched on until it is called."""
    if card := built_in(name):
        qube.check_rig(card, rig)
        return functools.partial(qube.Qube, card, rig.period)
    module, _, attribute = name.rpartition(":")
    if not (module and attribute):
        raise InputError(
            f"--device is {name!r}; give {' or '.join(qube.CARDS)}, or a class of your own as MODULE:CLASS"
        )
    file = Path(module)
    folder, module = (file.parent, file.stem) if file.suffix == ".py" else (Path(), module)
    sys.path.append(str(folder.resolve()))  # last, so that a stray file there cannot stand in for a library
    try:
        kind = getattr(importlib.import_module(module), attribute)
    except Exception as error:
        raise InputError(f"--device {name}: cannot load it ({type(error).__name__}: {error})") from None
    if missing := [method for method in ("read", "write", "close") if not callable(getattr(kind, method, None))]:
        raise InputError(
            f"--device {name}: it has no {missing[0]}(); a device needs read(), write(command) and close()"
        )
    return kind
