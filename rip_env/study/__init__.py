"""Variants of a training run, by seeds."""
