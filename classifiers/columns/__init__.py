"""A table's columns: how each is read, and how it becomes inputs."""
