// The desk's processor as this computer, with time that passes only between calls of loop() and in delays.
#include <Arduino.h>

#include <deque>
#include <vector>

#include "desk_wires.h"

void setup(), loop();

struct Timer {
    double due, period;
    void (*handler)(void *), *argument;
};

static double clock_now = 4294967296.0 - 3e6;  // µs, so that micros() wraps in a run
static double duties[256], watchdog_time = INFINITY, fed;
static int modes[256], inputs[256];
static void (*on_change[256])();
static bool is_masked;
static std::deque<char> arrived;
static std::vector<Timer> timers;
double pwm_range = 255;
HostSerial Serial;

static double now() { return clock_now; }
static double duty_of(int pin) { return modes[pin] == OUTPUT ? duties[pin] : 0; }
static int pulls_low(int pin) { return modes[pin] >= OUTPUT && duties[pin] == 0; }
static void set_analog(int pin, int counts) { inputs[pin] = counts; }

static void set_input(int pin, int level) {
    const bool changes = inputs[pin] != level;
    inputs[pin] = level;
    if (changes && on_change[pin]) on_change[pin]();
}

static void pass(double microseconds) {
    const double end = clock_now + microseconds;
    if (!is_masked) {
        is_masked = true;
        for (Timer &timer : timers) {
            for (; timer.due <= end; timer.due += timer.period) clock_now = max(clock_now, timer.due), timer.handler(timer.argument);
        }
        clock_now = max(clock_now, end);
        pass_time();
        is_masked = false;
    }
    clock_now = max(clock_now, end);
}

void pinMode(int pin, int mode) { modes[pin] = mode, watch_outputs(); }

void digitalWrite(int pin, int level) {
#ifdef LED_BOOTS_A_RADIO
    static bool has_booted;
    if (pin == LED_BUILTIN && !has_booted) has_booted = true, clock_now += 340e3;
#endif
    duties[pin] = level, watch_outputs();
}

void analogWrite(int pin, int value) { duties[pin] = value >= 0 && value <= pwm_range ? value / pwm_range : NAN; }
int digitalRead(int pin) { return inputs[pin]; }
int analogRead(int pin) { return inputs[pin]; }
void attachInterrupt(int pin, void (*handler)(), int) { on_change[pin] = handler; }
void noInterrupts() { is_masked = true; }
void interrupts() { is_masked = false; }
void delay(uint32_t milliseconds) { for (uint32_t i = 0; i < 200 * milliseconds; i++) pass(5); }
void delayMicroseconds(uint32_t microseconds) { pass(microseconds); }
uint32_t micros() { return (uint32_t)(uint64_t)clock_now; }
int HostSerial::available() { return (int)arrived.size(); }
void HostSerial::write(const uint8_t *bytes, size_t length) { while (length--) hear(*bytes++); }
void every(double period, void (*handler)(void *), void *argument) { timers.push_back({clock_now + period, period, handler, argument}); }
void start_watchdog(double microseconds) { watchdog_time = microseconds, fed = clock_now; }
void feed_watchdog() { fed = clock_now; }

int HostSerial::read() {
    const char letter = arrived.front();
    arrived.pop_front();
    return letter;
}

static double end_of_millisecond;

extern "C" int board_open(wires *given) {
    connect_wires(given);
    setup();
    since = end_of_millisecond = clock_now;
    return 0;
}

// A millisecond. Returns -1 if the watchdog has expired.
extern "C" int board_run() {
    begin_millisecond();
    for (end_of_millisecond += 1000; clock_now < end_of_millisecond; pass(10)) {
        loop();
        if (clock_now - fed >= watchdog_time) return -1;
    }
    return 0;
}

extern "C" void board_send(const char *text, int length) { arrived.insert(arrived.end(), text, text + length); }
extern "C" double board_duty(int pin) { return duty_of(pin); }
