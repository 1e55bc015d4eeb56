// The Arduino API, and the few calls that each chip's file adds to it, on this computer. desk_host.cpp defines them.
// The additions follow the cores' sources. They show that our lines agree with that reading, and nothing about a chip.
#pragma once
#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>

using std::max;
using std::min;
enum { LOW, HIGH, CHANGE, INPUT, INPUT_PULLUP, OUTPUT, OUTPUT_OPEN_DRAIN, OUTPUT_OPENDRAIN = OUTPUT_OPEN_DRAIN, OPEN_DRAIN = 16 };
class __FlashStringHelper;
#define F(text) ((const __FlashStringHelper *)(text))
#define pgm_read_byte(address) (*(const uint8_t *)(address))
#define digitalPinToInterrupt(pin) (pin)
#define digitalPinHasPWM(pin) ((pin) != 99)
#ifndef ARDUINO_ARCH_ESP32
#define LED_BUILTIN 250
#endif

void pinMode(int pin, int mode), digitalWrite(int pin, int level), analogWrite(int pin, int value);
int digitalRead(int pin), analogRead(int pin);
void attachInterrupt(int pin, void (*handler)(), int mode), noInterrupts(), interrupts();
void delay(uint32_t milliseconds), delayMicroseconds(uint32_t microseconds);
uint32_t micros();
inline void analogReadResolution(int) {}

struct HostSerial {
    void begin(uint32_t) {}
    int available(), read();
    int availableForWrite() { return 64; }
    void write(const uint8_t *bytes, size_t length);
};
extern HostSerial Serial;

extern double pwm_range;  // the value that is always high
void every(double microseconds, void (*handler)(void *), void *argument), start_watchdog(double microseconds), feed_watchdog();
inline void every(double microseconds, void (*handler)()) {
    every(microseconds, [](void *own) { ((void (*)())own)(); }, (void *)handler);
}

#if defined(ARDUINO_PICO_MAJOR)
#define LED_BOOTS_A_RADIO  // as on a Pico W
inline void gpio_set_dir(int pin, bool is_output) { pinMode(pin, is_output ? OUTPUT : INPUT); }
inline void analogWriteFreq(uint32_t) {}
inline void analogWriteRange(uint32_t range) { pwm_range = range; }
struct repeating_timer_t {
    bool (*callback)(repeating_timer_t *);
    void *user_data;
};
inline void add_repeating_timer_us(int64_t delay, bool (*callback)(repeating_timer_t *), void *data, repeating_timer_t *timer) {
    *timer = {callback, data};
    every(-delay, [](void *own) { ((repeating_timer_t *)own)->callback((repeating_timer_t *)own); }, timer);
}
static const struct {
    void wdt_begin(uint32_t milliseconds) const { start_watchdog(1e3 * milliseconds); }
    void wdt_reset() const { feed_watchdog(); }
} rp2040 = {};

#elif defined(ARDUINO_ARCH_ESP32)
#define ARDUINO_ISR_ATTR
struct hw_timer_t {
    double microseconds;  // a count
    void (*handler)();
};
#if ESP_ARDUINO_VERSION_MAJOR >= 3
inline bool ledcAttach(int, uint32_t, int bits) { return pwm_range = 1 << bits, true; }
inline void ledcWrite(int pin, uint32_t duty) { analogWrite(pin, duty); }
inline hw_timer_t *timerBegin(uint32_t hertz) { return new hw_timer_t{1e6 / hertz, nullptr}; }
inline void timerAttachInterrupt(hw_timer_t *timer, void (*handler)()) { timer->handler = handler; }
inline void timerAlarm(hw_timer_t *timer, uint64_t counts, bool, uint64_t) { every(counts * timer->microseconds, timer->handler); }
#else
inline int ledc_pins[16];
inline uint32_t ledcSetup(int, uint32_t hertz, int bits) { return pwm_range = 1 << bits, hertz; }
inline void ledcAttachPin(int pin, int channel) { ledc_pins[channel] = pin; }
inline void ledcWrite(int channel, uint32_t duty) { analogWrite(ledc_pins[channel], duty); }
inline hw_timer_t *timerBegin(int, int divider, bool) { return new hw_timer_t{divider / 80.0, nullptr}; }
inline void timerAttachInterrupt(hw_timer_t *timer, void (*handler)(), bool) { timer->handler = handler; }
inline void timerAlarmWrite(hw_timer_t *timer, uint64_t counts, bool) { timer->microseconds *= counts; }
inline void timerAlarmEnable(hw_timer_t *timer) { every(timer->microseconds, timer->handler); }
#endif
struct esp_timer_create_args_t {
    void (*callback)(void *);
};
typedef void (*esp_timer_handle_t)(void *);
inline void esp_timer_create(const esp_timer_create_args_t *settings, esp_timer_handle_t *timer) { *timer = settings->callback; }
inline void esp_timer_start_periodic(esp_timer_handle_t timer, uint64_t microseconds) { every(microseconds, timer, nullptr); }
static const struct {
    void restart() const { start_watchdog(0); }
} ESP = {};

#elif defined(ARDUINO_ARCH_STM32)
enum { TIM3, MICROSEC_FORMAT };
inline void analogWriteFrequency(uint32_t) {}
inline void analogWriteResolution(int bits) { pwm_range = (1 << bits) - 1; }
struct HardwareTimer {
    double microseconds = 0;
    void (*handler)() = nullptr;
    explicit HardwareTimer(int) {}
    void setOverflow(uint32_t value, int) { microseconds = value; }
    void attachInterrupt(void (*given)()) { handler = given; }
    void resume() { every(microseconds, handler); }
};
static const struct {
    void begin(uint32_t microseconds) const { start_watchdog(microseconds); }
    void reload() const { feed_watchdog(); }
} IWatchdog = {};

#elif defined(__IMXRT1062__)
inline void analogWriteFrequency(int, float) {}
inline void analogWriteResolution(int bits) { pwm_range = 1 << bits; }
struct IntervalTimer {
    void begin(void (*handler)(), uint32_t microseconds) { every(microseconds, handler); }
};
inline uint32_t CCM_CCGR3, WDOG1_WMCR, WDOG1_WCR, WDOG1_WSR;
enum { CCM_CCGR_ON = 3, WDOG_WCR_WDE = 4, WDOG_WCR_SRS = 16, WDOG_WCR_WDA = 32, WDOG_WCR_SRE = 64 };
#define CCM_CCGR3_WDOG1(n) ((n) << 16)
#define WDOG_WCR_WT(n) ((n) << 8)
#endif
