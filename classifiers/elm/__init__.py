"""Extreme learning machines: plain, pruned by a GA, and optimally pruned."""
