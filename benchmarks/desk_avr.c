/* The desk's processor as an AVR in simavr. A pin is 8 times its port's letter plus its bit, or an ADC's channel. */
#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>

#include "desk_wires.h"

static avr_t *avr;
static int is_mega, has_changed, driven['M'], levels['M']; /* by port: the inputs that the wires drive, and their levels */
static avr_cycle_count_t cycles_before;                    /* the last reset */

static double now(void) { return (double)(cycles_before + avr->cycle) / 16; }

/* A port's DDR and PORT follow its PIN register. */
static int port_bit(int pin, int offset) {
    const int port = pin / 8, first = port < 'H' ? 0x20 + 3 * (port - 'A') : 0x100 + 3 * (port - 'H' - (port > 'I'));
    return avr->data[first + offset] >> pin % 8 & 1;
}

static int pulls_low(int pin) { return port_bit(pin, 1) && !port_bit(pin, 2); }

/* simavr 1.6 does not draw these modes of PWM on their pins, so the duty is read from Timer1's registers. */
static double duty_of(int pin) {
    const uint8_t *r = avr->data;
    const int channel = pin - 8 * 'B' - (is_mega ? 5 : 1);
    if (!port_bit(pin, 1)) return 0;
    if (channel < 0 || channel > 1 || (r[0x80] >> (6 - 2 * channel) & 3) != 2) return port_bit(pin, 2);
    const double compare = r[0x88 + 2 * channel] + 256 * r[0x89 + 2 * channel];
    if ((r[0x80] & 3) == 1) return compare / 255; /* as analogWrite has it */
    return (r[0x80] & 3) == 2 && r[0x81] == 0x19 ? fmin((compare + 1) / (r[0x86] + 256 * r[0x87] + 1), 1) : NAN;
}

/* simavr would otherwise let a pull-up win each time that the port is written. */
static void set_input(int pin, int level) {
    const int port = pin / 8, mask = 1 << pin % 8;
    driven[port] |= mask, levels[port] = level ? levels[port] | mask : levels[port] & ~mask;
    avr_ioport_external_t outside = {.name = port, .mask = driven[port], .value = levels[port]};
    avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL(port), &outside);
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(port), pin % 8), level);
}

static void set_analog(int channel, int counts) {
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, channel), (counts * 5000 + 2500) / 1023); /* mV */
}

static void on_byte(avr_irq_t *irq, uint32_t value, void *data) { hear(value); }
static void on_port(avr_irq_t *irq, uint32_t value, void *data) { has_changed = 1; }

int board_open(wires *given, const char *elf, const char *processor) {
    elf_firmware_t firmware = {0};
    uint32_t flags = 0;
    if (elf_read_firmware(elf, &firmware)) return -1;
    avr_init(avr = avr_make_mcu_by_name(processor));
    firmware.frequency = 16000000, firmware.vcc = firmware.avcc = firmware.aref = 5000, is_mega = avr->ramend > 4096;
    avr_load_firmware(avr, &firmware);
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_byte, NULL);
    for (int i = 0; i < WIRES; i++) {
        const int pin = given->pins[i], is_bus = i >= ARM_A && given->kinds[(i - ARM_A) / 2] == AS5600;
        if (pin < 0 || !(is_bus || i == STEP)) continue;
        const int irq = is_bus ? IOPORT_IRQ_DIRECTION_ALL : pin % 8;
        avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(pin / 8), irq), on_port, NULL);
    }
    connect_wires(given);
    return 0;
}

/* A millisecond. Returns -1 if the processor has crashed. */
int board_run(void) {
    const double end = now() + 1000;
    begin_millisecond();
    for (avr_cycle_count_t last = avr->cycle, passed = last; now() < end; last = avr->cycle) {
        if (avr_run(avr) >= cpu_Done) return -1;
        if (avr->cycle < last) cycles_before += last, passed = 0;
        if (has_changed) has_changed = 0, watch_outputs();
        if (avr->cycle - passed > 40) passed = avr->cycle, pass_time();
    }
    pass_time();
    return 0;
}

void board_send(const char *text, int length) {
    for (int i = 0; i < length; i++) avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT), text[i]);
}

double board_duty(int pin) { return duty_of(pin); }

/* The bytes of RAM that have never been written, between the variables and the deepest stack. */
int board_free_ram(void) {
    int longest = 0;
    for (int at = avr->ioend + 1, run = 0; at <= avr->ramend; at++) {
        run = avr->data[at] ? 0 : run + 1;
        longest = run > longest ? run : longest;
    }
    return longest;
}
