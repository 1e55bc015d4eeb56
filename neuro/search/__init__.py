"""The one driver of a search, and what a problem and an optimiser supply to it."""
