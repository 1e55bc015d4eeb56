"""Fitting a rig to logs of time, volts and the two angles."""
