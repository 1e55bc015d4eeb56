"""Fitting a rig to logs of time, the command and the two angles.

1. Linear regressions of the equations of motion on smoothed signals settle the units, signs and zero.
2. The logs are cut into windows, each three time constants of the pendulum long. Every fourth is held out.
3. Least squares minimises the angle errors of the simulated windows. It also fits each window's starting state and, for
   each log, the pendulum's zero and a constant pull on the arm.
4. Windows with four times the usual error are left out. Driven windows are compared only with one another.
5. Backlash and each sensor's error once a turn are fitted too, and kept if they remove 30% of the squared error. The
   same is tried with wrong counts and a drifting zero, for which the logs are refused.
6. The start rig and the fitted rig are tested on the held-out windows, both with the fitted delay, zero and pull. Each
   estimates the state from 0.1 s of angles, then predicts the next 0.1 s from the commands alone. The fit is refused if
   its error is above 35% of how far the angles moved.

A standard error's variance is the sum of four parts: a jackknife over windows and over eighths of the data, since
residuals are correlated; the disagreement between logs; the shift that came from putting other keys back; and an
allowance for a wrong model, which grows with the error that noise does not explain.
"""
