"""From a wired rig to a tuned controller."""
