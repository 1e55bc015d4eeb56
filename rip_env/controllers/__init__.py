"""Controllers: each has `reset()` and `act(state)`, which returns volts."""
