"""The supported boards, and what each of their pins can do."""

from typing import NamedTuple

CLOCK = 16_000_000  # Hz


class Pin(NamedTuple):
    port: str
    bit: int
    interrupt: str | None = None  # its vector: INTn for the pin alone, or PCINTn for its port


class Board(NamedTuple):
    title: str  # as the Arduino IDE lists it
    processor: str
    platformio: str
    pins: dict[str, Pin]
    pwm: tuple[str, str]  # Timer1's channels A and B. The other timers have 8 bits, or keep the time.
    encoders: tuple[tuple[str, str], tuple[str, str]]  # the default pins of the arm and the pendulum
    flash: int  # bytes beside the bootloader


RESERVED = {
    "0": "the serial port uses it",
    "1": "the serial port uses it",
    "13": "it has the board's LED, which the bootloader blinks",
}


def _pins(digital: str, analog: str, interrupts: dict[str, str]) -> dict[str, Pin]:
    named = {str(number): pin for number, pin in enumerate(digital.split())}
    named |= {f"A{number}": pin for number, pin in enumerate(analog.split())}
    return {
        name: Pin(pin[0], int(pin[1]), interrupts.get(pin) or interrupts.get(pin[0])) for name, pin in named.items()
    }


BOARDS = {
    "uno": Board(
        "Arduino Uno",
        "ATmega328P",
        "uno",
        _pins(
            "D0 D1 D2 D3 D4 D5 D6 D7 B0 B1 B2 B3 B4 B5",
            "C0 C1 C2 C3 C4 C5",
            {"B": "PCINT0", "C": "PCINT1", "D": "PCINT2"},
        ),
        pwm=("9", "10"),
        encoders=(("2", "3"), ("11", "12")),
        flash=32_256,
    ),
    "mega": Board(
        "Arduino Mega or Mega 2560",
        "ATmega2560",
        "megaatmega2560",
        _pins(
            """E0 E1 E4 E5 G5 E3 H3 H4 H5 H6 B4 B5 B6 B7 J1 J0 H1 H0 D3 D2 D1 D0 A0 A1 A2 A3 A4 A5 A6 A7
            C7 C6 C5 C4 C3 C2 C1 C0 D7 G2 G1 G0 L7 L6 L5 L4 L3 L2 L1 L0 B3 B2 B1 B0""",
            "F0 F1 F2 F3 F4 F5 F6 F7 K0 K1 K2 K3 K4 K5 K6 K7",
            {pin: f"INT{number}" for number, pin in enumerate(("D0", "D1", "D2", "D3", "E4", "E5"))}
            | {"B": "PCINT0", "K": "PCINT2"},
        ),
        pwm=("11", "12"),
        encoders=(("2", "3"), ("18", "19")),
        flash=253_952,
    ),
}
