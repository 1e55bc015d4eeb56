"""Fitting a rig to logs of time, the command and the two angles."""
