/* A second simulator, which shares no code or method with rip_env's: it drives an exported header with
 * semi-implicit Euler steps of about 0.1 ms, and treats dry friction as impulses that are solved by Gauss-Seidel. */
#include "controller.h"

#define TURN 6.283185307179586
#define QUEUE 128 /* commands on their way */

enum { SOUND, FROZEN_PENDULUM, FROZEN_ARM, REVERSED_MOTOR, NO_PENDULUM, STUCK_COMMAND };

typedef struct {
    double A, B, C, G, torque, arm_damping, pendulum_damping, spring, arm_friction, pendulum_friction;
    double max_speed; /* of a stepper; 0 for other drives */
    double dead_zone, delay, zero_error, arm_step, pendulum_step, period, target, target_time;
    double guarded, failure, failure_time; /* from that time on, the reading or the motor that `failure` names */
    double stop, stated_dead_zone, seconds, push, push_time; /* a push adds rad/s to the pendulum */
    double stuck; /* the command that a failed controller gives */
    double backlash, motor_inertia, motor_damping, tilt, arm_weight; /* the motor's are parts of A and arm_damping */
    double jitter; /* each tick is early or late by up to this share of the period */
    double change_time, sag, more_A, more_B, more_C, more_G; /* from then on, the drive has lost that share */
    double arm, pendulum, arm_rate, pendulum_rate, motor, motor_rate;
} trial;

typedef struct {
    double cost, peak_arm, final_arm, final_pendulum, final_rms, fault, fault_time;
    double final_drive; /* the RMS command beyond the stated dead zone */
    double impact;      /* the arm's speed where it first reaches `stop` */
} outcome;

static double limited(double x, double limit) { return fmax(-limit, fmin(limit, x)); }
static double counted(double angle, double step) { return step ? step * rint(angle / step) : angle; }

/* The teeth are a stiff spring with a damper, which can only push. */
static double through_gears(trial *p, double command, double h) {
    const double play = p->motor - p->arm, depth = play - limited(play, p->backlash / 2), rate = 2500;
    const double arm = p->A - p->motor_inertia - p->C * p->C / p->B, inertia = 1 / (1 / p->motor_inertia + 1 / arm);
    double torque = depth ? inertia * rate * (rate * depth + 1.4 * (p->motor_rate - p->arm_rate)) : 0;
    torque = torque * depth > 0 ? torque : 0;
    const double momentum = p->motor_inertia * p->motor_rate + h * (p->torque * command - torque);
    p->motor_rate = (momentum - limited(momentum, h * p->arm_friction)) / (p->motor_inertia + h * p->motor_damping);
    p->motor += h * p->motor_rate;
    return torque + p->motor_damping * p->arm_rate;
}

static void advance(trial *p, double command, double h) {
    const double s = sin(p->pendulum), c = cos(p->pendulum), v = p->arm_rate, w = p->pendulum_rate;
    const double m11 = p->A - (p->backlash ? p->motor_inertia : 0) + p->B * s * s, m12 = -p->C * c, m22 = p->B, det = m11 * m22 - m12 * m12;
    const double second = p->G * s - p->pendulum_damping * w + p->B * s * c * v * v - (p->tilt ? p->tilt * p->G * c * cos(p->arm) : 0);
    if (p->max_speed) {
        p->arm_rate = limited(v + h * command, p->max_speed);
        p->pendulum_rate += (h * second - m12 * (p->arm_rate - v)) / m22;
        p->pendulum_rate -= limited(p->pendulum_rate, h * p->pendulum_friction / m22);
    } else {
        const double drive = p->backlash ? through_gears(p, command, h) : p->torque * command;
        const double slope = p->tilt ? p->tilt * (p->G * s * sin(p->arm) + p->arm_weight * cos(p->arm)) : 0;
        const double first = drive + slope - p->arm_damping * v - p->spring * p->arm
                             - 2 * p->B * s * c * v * w - p->C * s * w * w;
        const double i11 = m22 / det, i12 = -m12 / det, i22 = m11 / det;
        const double free_v = v + h * (i11 * first + i12 * second), free_w = w + h * (i12 * first + i22 * second);
        double on_arm = 0, on_pendulum = 0;
        for (int sweep = 0; sweep < (p->pendulum_friction ? 20 : 1); sweep++) {
            on_arm = limited(-(free_v + i12 * on_pendulum) / i11, p->backlash ? 0 : h * p->arm_friction);
            on_pendulum = limited(-(free_w + i12 * on_arm) / i22, h * p->pendulum_friction);
        }
        p->arm_rate = free_v + i11 * on_arm + i12 * on_pendulum;
        p->pendulum_rate = free_w + i12 * on_arm + i22 * on_pendulum;
    }
    p->arm += h * p->arm_rate;
    p->pendulum += h * p->pendulum_rate;
    if (!p->backlash) p->motor = p->arm;
}

static outcome run(trial p) {
    const int steps = (int)rint(p.seconds / p.period), hold = (int)rint(2 / p.period), parts = (int)ceil(p.period / 1e-4);
    const int late = (int)rint(p.delay / p.period * parts);
    double sent[QUEUE], target = 0, lateness = 0;
    uint32_t random = 1 + (uint32_t)fabs(1e9 * p.arm);
    float arm_read = 0, pendulum_read = 0;
    outcome o = {0};
    rip_controller c;
    rip_guard g;
    rip_controller_reset(&c);
    rip_guard_reset(&g);
    for (int t = 0; t < steps; t++) {
        if (t == (int)rint(p.target_time / p.period)) rip_controller_set_target(&c, (float)(target = p.target));
        if (p.push && t == (int)rint(p.push_time / p.period)) {
            const double s = sin(p.pendulum);
            p.pendulum_rate += p.push;
            p.arm_rate += p.max_speed ? 0 : p.push * p.C * cos(p.pendulum) / (p.A + p.B * s * s);
        }
        if (p.change_time && t == (int)rint(p.change_time / p.period)) {
            p.torque *= 1 - p.sag;
            p.A += p.more_A, p.B += p.more_B, p.C += p.more_C, p.G += p.more_G;
        }
        const int failure = t >= (int)rint(p.failure_time / p.period) ? (int)p.failure : SOUND;
        if (failure != FROZEN_ARM) arm_read = (float)counted(p.motor, p.arm_step);
        if (failure != FROZEN_PENDULUM) pendulum_read = (float)counted(p.pendulum + p.zero_error, p.pendulum_step);
        if (failure == NO_PENDULUM) pendulum_read = NAN;
        double command = rip_controller_step(&c, arm_read, pendulum_read);
        if (failure == STUCK_COMMAND) command = p.stuck;
        const double passed = rip_guard_step(&g, arm_read, pendulum_read, (float)command);
        if (g.fault && !o.fault) o.fault = g.fault, o.fault_time = t * p.period;
        if (p.guarded) command = passed;
        sent[t % QUEUE] = (failure == REVERSED_MOTOR ? -1 : 1) * (command - limited(command, p.dead_zone));
        random = random * 1664525 + 1013904223;
        const double next_lateness = p.jitter * (random / 2147483648.0 - 1), length = 1 + next_lateness - lateness;
        lateness = next_lateness;
        for (int k = t * parts - late; k < (t + 1) * parts - late; k++) {
            advance(&p, k < 0 ? 0 : sent[k / parts % QUEUE], length * p.period / parts);
            if (fabs(p.arm) >= p.stop && o.peak_arm < p.stop) o.impact = fabs(p.arm_rate);
            o.peak_arm = fmax(o.peak_arm, fabs(p.arm));
        }
        if (!(fabs(p.arm_rate) + fabs(p.pendulum_rate) < 1e4)) return (outcome){1e9, 1e9, 1e9, 1e9, 1e9, o.fault, o.fault_time, 1e9, o.impact};
        const double arm = fabs(p.arm - target), pendulum = fabs(remainder(p.pendulum, TURN));
        o.cost += p.period * (2 * (arm + pendulum) / TURN + (fabs(p.arm_rate) + fabs(p.pendulum_rate)) / 30);
        if (t >= steps - hold) {
            o.final_arm = fmax(o.final_arm, arm);
            o.final_pendulum = fmax(o.final_pendulum, pendulum);
            o.final_rms += command * command / hold;
            o.final_drive += pow(command - limited(command, p.stated_dead_zone), 2) / hold;
        }
    }
    o.final_rms = sqrt(o.final_rms);
    o.final_drive = sqrt(o.final_drive);
    return o;
}

void run_all(const trial *trials, outcome *outcomes, int count) {
    for (int i = 0; i < count; i++) outcomes[i] = run(trials[i]);
}
