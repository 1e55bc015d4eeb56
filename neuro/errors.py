"""The one exception for bad input."""


class InputError(ValueError):
    """Something the user gave is wrong. The message names it and the cure; commands exit with 2."""
