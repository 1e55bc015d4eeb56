"""Comparing classifiers on the same splits, and the papers' experiments."""
