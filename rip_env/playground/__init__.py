"""A page in which the pendulum runs in real time, and can be pushed."""
