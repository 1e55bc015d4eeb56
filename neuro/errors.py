"""The one exception for bad input."""


class InputError(ValueError):
    """Something that the user gave is wrong.

    The message names the fault and its cure. The commands print it and exit with code 2.
    """
