"""The scene and the figures, drawn from plain data."""
