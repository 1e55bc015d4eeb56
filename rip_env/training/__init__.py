"""Evolving a controller."""
