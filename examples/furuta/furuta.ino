// Runs an exported controller on an Arduino-compatible board, with two quadrature encoders and an H-bridge that
// takes a PWM and a direction. It has not been run on hardware: try it first at a low supply voltage.
//
//     rip-env export run --out examples/furuta/controller.h
//
// It needs Paul Stoffregen's Encoder library, and encoder pins that have interrupts (these suit a Mega).
// Power up with the arm centred and the pendulum hanging still.

#include <Encoder.h>

#include "controller.h"

const int PWM_PIN = 9, DIRECTION_PIN = 8;
const float SUPPLY_VOLTS = 12.0f;
const long COUNTS = 2048;  // a turn
// Positive volts must make the arm's angle grow, and tip an upright pendulum towards a positive angle.
const float ARM_SIGN = 1.0f, PENDULUM_SIGN = 1.0f;
const float ARM_LIMIT = 2.3f;  // rad; beyond it the motor stays off until a reset

Encoder arm_encoder(2, 3), pendulum_encoder(18, 19);
rip_controller controller;
uint32_t last_step;
bool tripped = false;

void drive(float volts) {
  const float duty = fabsf(volts) / SUPPLY_VOLTS;
  digitalWrite(DIRECTION_PIN, volts > 0 ? HIGH : LOW);
  analogWrite(PWM_PIN, duty < 1.0f ? (int)(255 * duty + 0.5f) : 255);
}

void setup() {
  pinMode(PWM_PIN, OUTPUT);
  pinMode(DIRECTION_PIN, OUTPUT);
  drive(0);
  delay(2000);  // to stand clear
  rip_controller_reset(&controller);
  last_step = micros();
}

void loop() {
  if ((uint32_t)(micros() - last_step) < RIP_CONTROLLER_PERIOD_US) {
    return;
  }
  last_step += RIP_CONTROLLER_PERIOD_US;

  const float radians_a_count = 6.2831853f / COUNTS;
  const float arm = ARM_SIGN * radians_a_count * arm_encoder.read();
  const float pendulum = PENDULUM_SIGN * radians_a_count * (pendulum_encoder.read() % COUNTS - COUNTS / 2);
  tripped = tripped || fabsf(arm) > ARM_LIMIT;
  drive(tripped ? 0 : rip_controller_step(&controller, arm, pendulum));
}
