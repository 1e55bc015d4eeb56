/* What a simulated board is wired to: sensors, a button and a driver. desk.py moves them a millisecond at a time.
 * The processor's file includes this one, and defines the five functions below. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PWM, PWM_BACK, STEP, DIRECTION, DIRECTION_BACK, ENABLE, BUTTON, ARM_A, ARM_B, PENDULUM_A, PENDULUM_B, WIRES };
enum { NO_SENSOR, QUADRATURE, AS5600, ANALOG };

/* As desk.py lays it out. */
typedef struct {
    int pins[WIRES];                        /* -1 where there is none */
    int kinds[2], channels[2], turns[2];    /* a multiplexer's channel or -1, and the counts at which a reading wraps */
    int goals[2], silent[2], button, inverted;   /* the last: the driver drives while its PWM is low */
    int filters[2], steps, sent;            /* from here on, the results */
    double duties[3], enable;               /* the PWM's mean with the direction high and low, the second PWM's, and a mean level */
    double shortest_pulse;                  /* µs */
    char output[4096];
} wires;

static double now(void);                    /* µs */
static double duty_of(int pin);             /* the share of the time that it is driven high */
static int pulls_low(int pin);
static void set_input(int pin, int level);
static void set_analog(int pin, int counts);

static wires *desk;
static int counts[2], stepping;
static double since, rose, next_edge[2], edge_interval[2];
static struct bus { int sda, scl, bits, byte, bytes, reading, pulling, device, pointer, latched, selected; double changed; } buses[2];
enum { MULTIPLEXER = 2 };

static int pin_of(int joint, int line) { return desk->pins[ARM_A + 2 * joint + line]; }
static int wrapped(int joint) { return (desk->goals[joint] % desk->turns[joint] + desk->turns[joint]) % desk->turns[joint]; }

static int answering(int bus, int address) {
    if (address == 0x70 && desk->channels[bus] >= 0) return MULTIPLEXER;
    for (int joint = 0; joint < 2 && address == 0x36; joint++) {
        const int channel = desk->channels[joint], is_joined = channel < 0 || buses[bus].selected >> channel & 1;
        if (desk->kinds[joint] == AS5600 && pin_of(joint, 0) == pin_of(bus, 0) && is_joined && !desk->silent[joint]) return joint;
    }
    return -1;
}

static void take_byte(int number) {
    struct bus *b = buses + number;
    if (!b->bytes) {
        b->reading = b->byte & 1, b->device = answering(number, b->byte >> 1);
        if (b->device < 0) b->bytes = -1;
        else if (b->device != MULTIPLEXER) b->latched = wrapped(b->device);
    } else if (b->reading) b->pointer++;
    else if (b->device == MULTIPLEXER) b->selected = b->byte;
    else if (b->bytes == 1) b->pointer = b->byte;
    else if (b->pointer++ == 0x07) desk->filters[b->device] = b->byte & 3;
}

/* The slaves on one I2C bus. */
static void watch_bus(int number) {
    struct bus *b = buses + number;
    const int sda = !pulls_low(pin_of(number, 0)), scl = !pulls_low(pin_of(number, 1));
    /* An AS5600 asks for 0.26 µs of a high SCL, which a weak pull-up takes 0.6 µs to raise, and for 0.5 µs of a low one.
     * A start or a stop needs as long as a high. */
    const int is_timed = scl != b->scl || (scl && sda != b->sda);
    const int is_hasty = is_timed && now() - b->changed < (b->scl ? 0.86 : 0.5);
    if (is_timed) b->changed = now();
    if (is_hasty) {
        b->bytes = -1, b->pulling = 0;
    } else if (scl && b->scl && sda != b->sda) { /* a start, or a stop */
        b->bits = b->byte = b->reading = b->pulling = 0, b->bytes = sda ? -1 : 0;
    } else if (b->bytes >= 0 && scl && !b->scl) {
        if (b->bits++ < 8) b->byte = (b->byte << 1 | sda) & 255;
        else if (b->reading && b->bytes && sda) b->bytes = -1; /* the master has read enough */
    } else if (b->bytes >= 0 && !scl && b->scl && b->bits == 8) {
        take_byte(number);
        b->pulling = !b->bytes || (b->bytes > 0 && !b->reading);
    } else if (b->bytes >= 0 && !scl && b->scl) {
        const int value = b->pointer == 0x0B ? 0x20 : b->pointer == 0x0C ? b->latched >> 8 : b->latched & 255;
        if (b->bits == 9) b->bits = 0, b->bytes++;
        b->pulling = b->reading && b->bytes && !(value << b->bits & 0x80);
    }
    if (sda != b->sda || scl != b->scl) b->sda = sda, b->scl = scl, set_input(pin_of(number, 0), sda && !b->pulling);
}

/* Call it when an output has changed. */
static void watch_outputs(void) {
    const int step = desk->pins[STEP] >= 0 && duty_of(desk->pins[STEP]) > 0.5;
    if (step && !stepping) desk->steps += duty_of(desk->pins[DIRECTION]) > 0.5 ? -1 : 1, rose = now();
    if (stepping && !step) desk->shortest_pulse = fmin(desk->shortest_pulse, now() - rose);
    stepping = step;
    for (int joint = 0; joint < 2; joint++) {
        if (desk->kinds[joint] == AS5600 && !(joint && pin_of(0, 0) == pin_of(1, 0))) watch_bus(joint);
    }
}

/* Call it often. It adds up the outputs, and gives the encoders' edges that have come due. */
static void pass_time(void) {
    const int *pins = desk->pins;
    const double share = (now() - since) / 1000, forwards = pins[DIRECTION] < 0 ? 1 : duty_of(pins[DIRECTION]);
    const int brakes = pins[DIRECTION_BACK] >= 0 && duty_of(pins[DIRECTION_BACK]) == forwards;
    since = now();
    if (pins[PWM] >= 0 && !brakes) desk->duties[forwards < 0.5] += share * fabs(desk->inverted - duty_of(pins[PWM]));
    if (pins[PWM_BACK] >= 0) desk->duties[2] += share * duty_of(pins[PWM_BACK]);
    if (pins[ENABLE] >= 0) desk->enable += share * duty_of(pins[ENABLE]);
    for (int joint = 0; joint < 2; joint++) {
        while (desk->kinds[joint] == QUADRATURE && counts[joint] != desk->goals[joint] && now() >= next_edge[joint]) {
            counts[joint] += desk->goals[joint] > counts[joint] ? 1 : -1, next_edge[joint] += edge_interval[joint];
            set_input(pin_of(joint, 0), (counts[joint] + 1) >> 1 & 1);
            set_input(pin_of(joint, 1), counts[joint] >> 1 & 1);
        }
    }
}

static void connect_wires(wires *given) {
    desk = given, desk->shortest_pulse = 1e9, since = now();
    for (int joint = 0; joint < 2; joint++) {
        buses[joint].sda = buses[joint].scl = 1, buses[joint].bytes = -1;
        for (int line = 0; line < 2 && desk->kinds[joint] && desk->kinds[joint] != ANALOG; line++) {
            set_input(pin_of(joint, line), desk->kinds[joint] == AS5600);
        }
    }
}

/* The sensors will move evenly to their goals. */
static void begin_millisecond(void) {
    if (desk->pins[BUTTON] >= 0) set_input(desk->pins[BUTTON], !desk->button);
    for (int joint = 0; joint < 2; joint++) {
        edge_interval[joint] = 1000 / fmax(abs(desk->goals[joint] - counts[joint]), 1);
        next_edge[joint] = now() + edge_interval[joint] / 2;
        if (desk->kinds[joint] == ANALOG) set_analog(pin_of(joint, 0), wrapped(joint));
    }
    desk->duties[0] = desk->duties[1] = desk->duties[2] = desk->enable = desk->sent = 0;
}

static void hear(int byte) {
    if (desk->sent < (int)sizeof desk->output) desk->output[desk->sent++] = (char)byte;
}
