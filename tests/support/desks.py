"""Setting up a simulated desk, and reading what happened on it."""

import numpy as np
from desk import Desk

import rip_env
from rip_env.desk.firmware.project import write_project
from rip_env.desk.firmware.stream import Event


class Clock:
    """Time that passes only when it is asked to, so that a busy computer changes nothing."""

    now = 0.0

    def perf_counter(self):
        self.now += 1e-5
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def desk_for(folder, subject, board="uno", pins="", edit=None, processor=None, truth=None, **desk):
    subject = rip_env.load_rig(subject) if isinstance(subject, str) else subject
    (folder / "pins.toml").write_text(pins)
    write_project(subject, board, folder / "desk", folder / "pins.toml")
    if edit:
        (source := folder / "desk/rip_supervisor.h").write_text(source.read_text().replace(*edit))
    rig = truth or getattr(subject, "rig", subject)
    return Desk(folder / "desk", board, rig, processor=processor and processor(folder / "desk"), **desk)


def started(desk, seconds):
    desk.run(0.1)
    desk.send(b"start\n")
    desk.run(1.5 + seconds, ping=True)
    return desk


def events(desk, kind):
    return [each.text for each in desk.messages if isinstance(each, Event) and each.kind == kind]


def drive_is_off(desk):
    desk.run(0.2)
    last = np.array(desk.history[-50:])
    return np.abs(last[:, 2]).max() < 1e-3 if desk.pins.motor.step else not last[:, 4].any()
