"""A run of `evolve`: its folder, its checkpoint and its result."""
