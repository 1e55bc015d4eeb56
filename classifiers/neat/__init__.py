"""A classifier whose network NEAT-DBM evolves."""
