"""The machine in 3-D."""
