"""The one error and the one warning that users are meant to see."""


class InputError(ValueError):
    """A mistake in the data or the settings. The message names the place and the way out."""


class PyclustWarning(UserWarning):
    """Something about the data or the result that the user should know."""
