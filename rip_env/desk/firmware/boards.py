"""The supported boards, and what each of their pins can do."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

AVR_CLOCK = 16_000_000  # Hz


class AvrPin(NamedTuple):
    port: str
    bit: int
    interrupt: str | None = None  # its vector: INTn for the pin alone, or PCINTn for its port


class Board(NamedTuple):
    title: str  # with its article
    chip: str  # its file in templates/chips
    macro: str | None  # that its core defines
    platformio: Mapping[str, str]
    defaults: Mapping[str, Any]  # the pins of `drive`, `direction`, `enable`, `button`, `arm` and `pendulum`
    pins: tuple[str, ...]
    pwm: tuple[str, ...]
    analog: tuple[str, ...]
    reserved: Mapping[str, str] = {}  # with the reason
    without_pull_up: tuple[str, ...] = ()
    aliases: Mapping[str, str] = {}
    avr: Mapping[str, AvrPin] = {}
    adc_bits: int = 12
    shortest_tick: int = 15  # µs, of the stepper's timer
    slowness: float = 0.0  # its time for a step over a 16 MHz AVR's; 0 where that is unknown, or never matters
    fqbn: str | None = None  # its name in arduino-cli
    flash: int = 2**20  # bytes beside the bootloader

    def pin(self, typed: str) -> str:
        """As the core names it, from "d9", "GP9", "GPIO9", "IO9", "pa_5" or "a0"."""
        name = re.sub(r"^(?:D|GP|GPIO|IO)_?(?=\d)|(?<=P[A-H])_", "", typed.strip().upper())
        return self.aliases.get(name, name)

    @property
    def interrupts(self) -> list[str]:
        return [name for name in self.pins if not self.avr or self.avr[name].interrupt]


def _numbers(*spans: range | int, prefix: str = "") -> tuple[str, ...]:
    return tuple(f"{prefix}{n}" for span in spans for n in (span if isinstance(span, range) else [span]))


def _defaults(drive: object, direction: object, enable: object, button: object, *encoders: object) -> dict[str, Any]:
    pins = {"pwm": drive, "step": drive, "direction": direction, "enable": enable, "button": button}
    return pins | {"arm": encoders[:2], "pendulum": encoders[2:]}


def _avr(
    title: str, processor: str, name: str, ports: tuple[str, str], vectors: Mapping[str, str], **rest: Any
) -> Board:
    """Its PWM is Timer1's channels A and B. The other timers have 8 bits, or keep the time."""
    digital, analog = (
        {f"{prefix}{n}": pin for n, pin in enumerate(text.split())}
        for prefix, text in zip(("", "A"), ports, strict=True)
    )
    avr = {
        key: AvrPin(pin[0], int(pin[1]), vectors.get(pin) or vectors.get(pin[0]))
        for key, pin in (digital | analog).items()
    }
    reserved = dict.fromkeys("01", "the serial port uses it") | {"13": "it has the LED, which the bootloader blinks"}
    return Board(
        title=title,
        chip="avr",
        macro=f"__AVR_{processor}__",
        platformio={"platform": "atmelavr", "board": name},
        pins=tuple(avr),
        analog=tuple(analog),
        reserved=reserved,
        avr=avr,
        adc_bits=10,
        shortest_tick=31,
        slowness=1.0,
        **rest,
    )


_UNO = _avr(
    "an Arduino Uno",
    "ATmega328P",
    "uno",
    ("D0 D1 D2 D3 D4 D5 D6 D7 B0 B1 B2 B3 B4 B5", "C0 C1 C2 C3 C4 C5"),
    {"B": "PCINT0", "C": "PCINT1", "D": "PCINT2"},
    defaults=_defaults(9, 8, 7, "A0", 2, 3, 11, 12),
    pwm=("9", "10"),
    fqbn="arduino:avr:uno",
    flash=32_256,
)
_MEGA = _avr(
    "an Arduino Mega or Mega 2560",
    "ATmega2560",
    "megaatmega2560",
    (
        """E0 E1 E4 E5 G5 E3 H3 H4 H5 H6 B4 B5 B6 B7 J1 J0 H1 H0 D3 D2 D1 D0 A0 A1 A2 A3 A4 A5 A6 A7
        C7 C6 C5 C4 C3 C2 C1 C0 D7 G2 G1 G0 L7 L6 L5 L4 L3 L2 L1 L0 B3 B2 B1 B0""",
        "F0 F1 F2 F3 F4 F5 F6 F7 K0 K1 K2 K3 K4 K5 K6 K7",
    ),
    {pin: f"INT{n}" for n, pin in enumerate(("D0", "D1", "D2", "D3", "E4", "E5"))} | {"B": "PCINT0", "K": "PCINT2"},
    defaults=_defaults(11, 8, 7, "A0", 2, 3, 18, 19) | {"step": 9},
    pwm=("11", "12"),
    fqbn="arduino:avr:mega",
    flash=253_952,
)
_PICO_PINS, _ANY_PIN = _numbers(range(23), range(26, 29)), _numbers(range(100)) + _numbers(range(16), prefix="A")
_STM32_PWM = "PA0 PA1 PA2 PA3 PA6 PA7 PA8 PA9 PA10 PA11 PA15 PB0 PB1 PB3 PB4 PB5 PB6 PB7 PB8 PB9 PB10 PB13 PB14 PB15"

BOARDS = {
    "uno": _UNO,
    "nano": _UNO._replace(
        title="an Arduino Nano",
        platformio={"platform": "atmelavr", "board": "nanoatmega328new"},
        analog=_numbers(range(8), prefix="A"),
        fqbn="arduino:avr:nano",
        flash=30_720,
    ),
    "mega": _MEGA,
    "pico": Board(
        title="a Raspberry Pi Pico, on the arduino-pico core",
        chip="pico",
        fqbn="rp2040:rp2040:rpipico",
        macro="ARDUINO_PICO_MAJOR",
        platformio={
            "platform": "https://github.com/maxgerhardt/platform-raspberrypi.git",
            "board": "pico",
            "board_build.core": "earlephilhower",
        },
        defaults=_defaults(8, 10, 11, 15, 2, 3, 4, 5),
        pins=_PICO_PINS,
        pwm=_PICO_PINS,
        analog=_numbers(range(26, 29)),
        aliases={f"A{n}": str(26 + n) for n in range(3)},
    ),
    "esp32": Board(
        title="an ESP32",
        chip="esp32",
        fqbn="esp32:esp32:esp32",
        macro="ARDUINO_ARCH_ESP32",
        platformio={"platform": "espressif32", "board": "esp32dev"},
        defaults=_defaults(18, 21, 4, 15, 13, 14, 16, 17),  # an ESP32-S3 has these too
        pins=_numbers(range(49)),
        pwm=_numbers(range(49)),
        analog=_numbers(range(21), range(25, 28), range(32, 40)),
        without_pull_up=_numbers(range(34, 40)),
    ),
    "stm32": Board(
        title="an STM32",
        chip="stm32",
        fqbn="STMicroelectronics:stm32:Nucleo_64:pnum=NUCLEO_F401RE",
        macro="ARDUINO_ARCH_STM32",
        platformio={"platform": "ststm32", "board": "nucleo_f401re"},
        defaults=_defaults("PB6", "PB0", "PB1", "PA4", "PA0", "PA1", "PA6", "PA7"),  # a Blue Pill has these too
        pins=tuple(f"P{port}{n}" for port in "ABCDEFGH" for n in range(16)),
        pwm=(*_STM32_PWM.split(), *_numbers(range(6, 10), prefix="PC")),
        analog=(*_numbers(range(8), prefix="PA"), "PB0", "PB1", *_numbers(range(6), prefix="PC")),
        reserved=dict.fromkeys(("PA13", "PA14"), "the programmer uses it")
        | dict.fromkeys(("PA2", "PA3", "PA9", "PA10"), "most boards' serial port takes it, and holds it high"),
    ),
    "teensy": Board(
        title="a Teensy 4",
        chip="teensy",
        fqbn="teensy:avr:teensy41",
        macro="__IMXRT1062__",
        platformio={"platform": "teensy", "board": "teensy41"},
        defaults=_defaults(9, 8, 7, 14, 2, 3, 4, 5),
        pins=_numbers(range(42)),
        pwm=_numbers(range(16), 18, 19, range(22, 26), 28, 29, 33, 36, 37),
        analog=_numbers(range(14, 28), range(38, 42)),
        reserved={"13": "it has the LED"},
        aliases={f"A{n}": pin for n, pin in enumerate(_numbers(range(14, 28), range(38, 42)))},
    ),
    "arduino": Board(
        title="a board with the Arduino API",
        chip="arduino",
        macro=None,
        platformio={"platform": "atmelsam", "board": "zero"},
        defaults=_defaults(9, 8, 7, "A0", 2, 3, 12, "A1"),  # each has an interrupt of its own on an Uno R4
        pins=_ANY_PIN,
        pwm=_ANY_PIN,
        analog=_ANY_PIN,
        adc_bits=10,
        shortest_tick=31,
    ),
}
