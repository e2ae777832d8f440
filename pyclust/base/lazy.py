"""`cached_property` as Python 3.12 has it.

In 3.11 all instances of a class share one lock, so a thread that waits for others while it computes
a table's summary blocks them from computing that of a batch.
"""

import functools
from contextlib import nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    def cached_property(function: object) -> object:  # pydantic would not know a subclass
        cached = functools.cached_property(function)
        cached.lock = nullcontext()
        return cached
