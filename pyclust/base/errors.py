"""The errors and the one warning that users are meant to see."""

import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in the data or the settings. The message names the place and the way out."""


class DriftError(RuntimeError):
    """New rows have drifted as far as the spec's `drift.limit`."""


class PyclustWarning(UserWarning):
    """Something about the data or the result that the user should know."""


def warn(messages: Iterable[str], stacklevel: int = 2) -> None:
    """`stacklevel` counts from the caller, as in `warnings.warn`."""
    for message in messages:
        warnings.warn(message, PyclustWarning, stacklevel=stacklevel + 1)
