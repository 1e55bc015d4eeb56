"""A firmware folder built for a simulated processor: an AVR in simavr, or this computer."""

import ctypes
import re
import subprocess
import tempfile
from pathlib import Path

from rip_env.desk.firmware.boards import BOARDS

HERE = Path(__file__).parent
_AVRS = {"uno": "uno", "nano": "nano:cpu=atmega328", "mega": "mega:cpu=atmega2560"}


def _array(kind: type, *sizes: tuple[str, int]) -> list[tuple[str, type]]:
    return [(name, kind * size if size else kind) for name, size in sizes]


class Wires(ctypes.Structure):
    """See desk_wires.h."""

    _fields_ = (
        *_array(ctypes.c_int, ("pins", 11), ("kinds", 2), ("channels", 2), ("turns", 2), ("goals", 2), ("silent", 2)),
        *_array(ctypes.c_int, ("button", 0), ("inverted", 0), ("filters", 2), ("steps", 0), ("sent", 0)),
        *_array(ctypes.c_double, ("duties", 3), ("enable", 0), ("shortest_pulse", 0)),
        ("output", ctypes.c_ubyte * 4096),
    )


def build(folder: Path, avr: str) -> Path:
    """As the Arduino IDE builds it. The ELF file goes beside the folder."""
    target = folder.with_name(f"{folder.name}-build")
    target.mkdir(exist_ok=True)
    command = ["arduino-builder", "-compile", "-hardware", "/usr/share/arduino/hardware", "-hardware"]
    command += ["/usr/share/arduino-builder", "-tools", "/usr/bin", "-warnings", "all", "-build-path", str(target)]
    command += ["-fqbn", f"arduino:avr:{_AVRS[avr]}"]
    command += ["-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=9"]  # Debian's core needs it, and its GCC lacks it
    done = subprocess.run([*command, folder / f"{folder.name}.ino"], capture_output=True, text=True)
    if done.returncode or any("warning" in line and folder.name in line for line in done.stderr.splitlines()):
        raise RuntimeError(done.stdout + done.stderr)
    return target / f"{folder.name}.ino.elf"


def sizes(elf: Path) -> tuple[int, int]:
    """The bytes of flash, and of RAM before any stack."""
    text, data, zeroed = map(int, subprocess.check_output(["avr-size", elf], text=True).splitlines()[1].split()[:3])
    return text + data, data + zeroed


def _library(*command: object) -> ctypes.CDLL:
    """A file of its own each time, so that no two boards share their variables."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*map(str, command), "-shared", "-fPIC", "-o", f"{folder}/board.so"], check=True)
        library = ctypes.CDLL(f"{folder}/board.so")
    library.board_duty.restype = ctypes.c_double
    return library


class Avr:
    def __init__(self, elf: Path, avr: str) -> None:
        self.elf, self._board = elf, BOARDS[avr]
        self.library = _library("cc", "-O2", HERE / "desk_avr.c", "-lsimavr", "-lm")

    def number(self, pin: str, analog: bool = False) -> int:
        return int(pin[1:]) if analog else 8 * ord(self._board.avr[pin].port) + self._board.avr[pin].bit

    def open(self, wires: Wires) -> None:
        processor = self._board.macro.strip("_").removeprefix("AVR_").lower()
        self.library.board_open(ctypes.byref(wires), bytes(self.elf), processor.encode())


class Host:
    """With UBSan, which ends the process at undefined behaviour."""

    def __init__(self, folder: Path, board: str, *flags: str) -> None:
        named = sorted(set(re.findall(r"\b(?:A|P[A-H])\d+\b", (folder / "pins.toml").read_text())))
        self._numbers = {name: 100 + place for place, name in enumerate(named)}
        macros = [f"-D{name}={number}" for name, number in self._numbers.items()]
        macros += [f"-D{BOARDS[board].macro or 'ARDUINO'}", *flags]
        checks = "-std=c++17 -O1 -Wall -Wextra -Werror -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover"
        sources = HERE / "desk_host.cpp", folder / "rip_board.cpp", "-xc++", folder / f"{folder.name}.ino"
        self.library = _library("c++", *checks.split(), "-fno-gnu-unique", *macros, f"-I{HERE / 'host'}", *sources)

    def number(self, pin: str, analog: bool = False) -> int:
        return self._numbers.get(pin) or int(pin)

    def open(self, wires: Wires) -> None:
        self.library.board_open(ctypes.byref(wires))
