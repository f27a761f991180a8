"""The error that is the user's to mend."""


class InputError(ValueError):
    """Its message names the file, the place, the cause and the cure."""
