"""NEAT-DBM on any Gymnasium environment."""
