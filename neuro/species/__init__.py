"""A species with one structure at a time: its growth, its pruning, and the update of its weights."""
