/* An AVR in simavr, with sensors and a driver on its pins. avr_desk.py steps it, and the pendulum, a millisecond at a time. */
#include <math.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdlib.h>
#include <string.h>

enum { PWM, PWM_BACK, STEP, DIRECTION, DIRECTION_BACK, ENABLE, BUTTON, ARM_A, ARM_B, PENDULUM_A, PENDULUM_B, PINS };
enum { NONE, QUADRATURE, AS5600 };

typedef struct board board;
typedef struct { board *owner; int port, bit, level; avr_irq_t *irq; } pin;
typedef struct { board *owner; pin *a, *b; int kind, count, goal, interval, silent;
                 int scl, sda, bits, byte, bytes, reading, address, pulling, latched; } sensor;

struct board {
    avr_t *avr;
    pin pins[PINS];
    sensor sensors[2];
    avr_cycle_count_t since;
    double forward, backward; /* cycles with the PWM high, by direction */
    long steps;
    int sent, paused;
    char output[4096];
};

/* simavr 1.6 does not draw this mode of PWM on its pin, so the duty is read from Timer1's registers. */
static double duty(const board *b, const pin *p) {
    const uint8_t *r = b->avr->data, on_a = p->bit & 1, *compare = r + (on_a ? 0x88 : 0x8A); /* OC1A is PB1 or PB5 */
    const int fast = (r[0x80] & 3) == 2 && r[0x81] == 0x19, output = p->port == 'B' && r[0x24] >> p->bit & 1;
    if (!fast || !output || (r[0x80] >> (on_a ? 6 : 4) & 3) != 2) return 0;
    return fmin((compare[0] + 256.0 * compare[1] + 1) / (r[0x86] + 256.0 * r[0x87] + 1), 1);
}

static void account(board *b) {
    const double cycles = (double)(b->avr->cycle - b->since);
    const pin *p = b->pins;
    const int braking = p[DIRECTION_BACK].irq && p[DIRECTION].level == p[DIRECTION_BACK].level;
    if (!braking) *(p[DIRECTION].irq && !p[DIRECTION].level ? &b->backward : &b->forward) += cycles * duty(b, p + PWM);
    b->backward += cycles * duty(b, p + PWM_BACK);
    b->since = b->avr->cycle;
}

static void on_output(avr_irq_t *irq, uint32_t value, void *data) {
    pin *p = data;
    board *b = p->owner;
    if (p == b->pins + STEP && (value & 1) && !p->level) b->steps += b->pins[DIRECTION].level ? -1 : 1;
    p->level = value & 1;
}

static void on_byte(avr_irq_t *irq, uint32_t value, void *data) {
    board *b = data;
    if (b->sent < (int)sizeof b->output) b->output[b->sent++] = (char)value;
}

/* simavr would otherwise let a pull-up win each time that the port is written. */
static void set_input(pin *p, int level) {
    avr_ioport_external_t outside = {.name = p->port};
    p->level = level;
    for (pin *other = p->owner->pins + BUTTON; other < p->owner->pins + PINS; other++) {
        if (other->irq && other->port == p->port) outside.mask |= 1 << other->bit, outside.value |= other->level << other->bit;
    }
    avr_ioctl(p->owner->avr, AVR_IOCTL_IOPORT_SET_EXTERNAL(p->port), &outside);
    avr_raise_irq(p->irq, level);
}

static avr_cycle_count_t on_edge(avr_t *avr, avr_cycle_count_t when, void *data) {
    sensor *s = data;
    if (s->count == s->goal) return 0;
    s->count += s->goal > s->count ? 1 : -1;
    set_input(s->a, (s->count + 1) >> 1 & 1);
    set_input(s->b, s->count >> 1 & 1);
    return when + s->interval;
}

static int register_of(sensor *s) {
    return s->address == 0x0B ? 0x20 : s->address == 0x0C ? s->latched >> 8 : s->address == 0x0D ? s->latched & 255 : 0;
}

/* An I2C slave at 0x36. A line is low where the AVR has made its pin an output. */
static void on_bus(sensor *s) {
    avr_ioport_state_t data, clock;
    avr_ioctl(s->owner->avr, AVR_IOCTL_IOPORT_GETSTATE(s->a->port), &data);
    avr_ioctl(s->owner->avr, AVR_IOCTL_IOPORT_GETSTATE(s->b->port), &clock);
    const int sda = !(data.ddr >> s->a->bit & 1), scl = !(clock.ddr >> s->b->bit & 1);
    if (scl && s->scl && sda != s->sda) { /* a start, or a stop */
        s->bits = s->byte = s->reading = s->pulling = 0, s->bytes = sda || s->silent ? -1 : 0, s->latched = s->goal & 4095;
    } else if (s->bytes >= 0 && scl && !s->scl) {
        if (s->bits++ < 8) s->byte = (s->byte << 1 | sda) & 255;
        else if (s->reading && s->bytes && sda) s->bytes = -1; /* the master has read enough */
    } else if (s->bytes >= 0 && !scl && s->scl) {
        if (s->bits == 8) {
            if (!s->bytes) s->reading = s->byte & 1, s->bytes = s->byte >> 1 == 0x36 ? 0 : -1;
            else s->address = s->reading ? s->address + 1 : s->byte;
            s->pulling = !s->bytes || (s->bytes > 0 && !s->reading);
        } else {
            if (s->bits == 9) s->bits = 0, s->bytes++;
            s->pulling = s->reading && s->bytes && !(register_of(s) << s->bits & 0x80);
        }
    }
    if (sda != s->sda || scl != s->scl) s->sda = sda, s->scl = scl, set_input(s->a, sda && !s->pulling);
}

static void on_direction(avr_irq_t *irq, uint32_t value, void *data) { ((board *)data)->paused = 1; }

/* `ports` has a letter for each of the pins above, or a dash. */
board *board_open(const char *elf, const char *processor, const char *ports, const int *bits, const int *kinds) {
    elf_firmware_t firmware = {0};
    board *b = calloc(1, sizeof *b);
    uint32_t flags = 0;
    if (elf_read_firmware(elf, &firmware)) return NULL;
    avr_init(b->avr = avr_make_mcu_by_name(processor));
    firmware.frequency = 16000000;
    avr_load_firmware(b->avr, &firmware);
    avr_ioctl(b->avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
    avr_irq_register_notify(avr_io_getirq(b->avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_byte, b);
    for (int i = 0; i < PINS; i++) {
        if (ports[i] == '-') continue;
        b->pins[i] = (pin){b, ports[i], bits[i], 0, avr_io_getirq(b->avr, AVR_IOCTL_IOPORT_GETIRQ(ports[i]), bits[i])};
        if (i < BUTTON) avr_irq_register_notify(b->pins[i].irq, on_output, b->pins + i);
        else set_input(b->pins + i, i == BUTTON || kinds[(i - ARM_A) / 2] == AS5600);
        if (i > BUTTON && kinds[(i - ARM_A) / 2] == AS5600) {
            avr_irq_t *directions = avr_io_getirq(b->avr, AVR_IOCTL_IOPORT_GETIRQ(ports[i]), IOPORT_IRQ_DIRECTION_ALL);
            avr_irq_register_notify(directions, on_direction, b);
        }
    }
    for (int i = 0; i < 2; i++) {
        b->sensors[i] = (sensor){b, b->pins + ARM_A + 2 * i, b->pins + ARM_B + 2 * i, kinds[i], .scl = 1, .sda = 1, .bytes = -1};
    }
    return b;
}

/* The sensors move evenly to `goals`. `drive` gets the duty each way, the steps so far, and the enable pin's level. */
int board_run(board *b, int cycles, const int *goals, const int *silent, int button, double *drive, char *output) {
    const avr_cycle_count_t end = b->avr->cycle + cycles;
    if (b->pins[BUTTON].irq) set_input(b->pins + BUTTON, !button);
    for (sensor *s = b->sensors; s < b->sensors + 2; s++) {
        s->goal = goals[s - b->sensors], s->silent = silent[s - b->sensors];
        if (s->kind == QUADRATURE && s->goal != s->count) {
            s->interval = cycles / abs(s->goal - s->count) + 1;
            avr_cycle_timer_register(b->avr, s->interval / 2, on_edge, s);
        }
    }
    b->forward = b->backward = b->sent = 0;
    while (b->avr->cycle < end) {
        if (avr_run(b->avr) >= cpu_Done) return -1;
        for (int i = 0; b->paused && i < 2; i++) if (b->sensors[i].kind == AS5600) on_bus(b->sensors + i);
        b->paused = 0;
        if (b->avr->cycle - b->since > 200) account(b);
    }
    account(b);
    drive[0] = b->forward / cycles, drive[1] = b->backward / cycles, drive[2] = b->steps, drive[3] = b->pins[ENABLE].level;
    memcpy(output, b->output, b->sent);
    return b->sent;
}

void board_send(board *b, const char *text, int length) {
    for (int i = 0; i < length; i++) avr_raise_irq(avr_io_getirq(b->avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT), text[i]);
}

/* The bytes of RAM that have never been written, between the variables and the deepest stack. */
int board_free_ram(board *b) {
    int longest = 0;
    for (int at = b->avr->ioend + 1, run = 0; at <= b->avr->ramend; at++) {
        run = b->avr->data[at] ? 0 : run + 1;
        longest = run > longest ? run : longest;
    }
    return longest;
}
