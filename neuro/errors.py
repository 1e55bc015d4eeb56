"""The one exception for bad input, and the warning for doubtful input."""


class InputError(ValueError):
    """Something that the user gave is wrong.

    The message names the fault and its cure. The commands print it and exit with code 2.
    """


class Refusal(InputError):
    """The input is sound, but the result is not good enough to hand over. The commands exit with code 1."""


class InputWarning(UserWarning):
    """Something the user gave is allowed, but is probably a slip. Commands print it as one line."""


class FunctionError(InputError):
    """A user's cost or reward function failed. If that ended a run, `result` is the run so far."""

    result: object = None
