"""A value for each batch of a table.

For a table in memory, the values are held. For a streamed one there is only the recipe for them,
and each pass follows it anew, batch by batch, wherever the crew works. A recipe must therefore
refer to nothing large, and to nothing that changes later.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

from pyclust.base.crew import current_crew
from pyclust.base.execution import report_progress
from pyclust.base.scratch import Scratch

# The place of a batch that shows the columns. A streamed table's has no rows, and is never read.
PATTERN = -1
_BATCHES_PER_TASK = 8
_STAGE = "Going through the batches"


@dataclass(frozen=True, eq=False)
class PerBatch[Value]:
    count: int
    make: Callable[..., Value]  # from the values of the inputs or, without any, from the place
    inputs: tuple[PerBatch[Any], ...] = ()
    scratch: Scratch | None = None  # only if it is streamed
    key: str | None = None  # under which its values are kept there

    @staticmethod
    def held[Result](values: Sequence[Result]) -> PerBatch[Result]:
        return PerBatch(len(values), values.__getitem__)

    @property
    def is_streamed(self) -> bool:
        return self.scratch is not None

    @property
    def places(self) -> PerBatch[int]:
        return PerBatch(self.count, int, scratch=self.scratch)

    @property
    def only(self) -> Value:
        """Of a table that is one batch in memory."""
        [value] = self
        return value

    def derive[Result](
        self, work: Callable[..., Result], *others: PerBatch[Any]
    ) -> PerBatch[Result]:
        """`work` gets a batch's value here, and those of the others."""
        if not self.is_streamed:
            return PerBatch.held([work(*each) for each in zip(self, *others, strict=True)])
        return PerBatch(self.count, work, (self, *others), self.scratch)

    def kept(self) -> PerBatch[Value]:
        """For values that are small, or slow to make: later passes find them in the scratch."""
        return replace(self, key=uuid.uuid4().hex) if self.is_streamed else self

    def discard(self) -> None:
        """Frees the room that the kept values take."""
        if self.scratch and self.key:
            current_crew().everywhere(partial(self.scratch.discard, f"{self.key}-"))

    def merged(self, merge: Callable[[Value, Value], Value]) -> Value:
        """One pass. The grouping of the merges does not depend on the crew."""
        if not self.is_streamed:
            return reduce(merge, self)
        return self._gathered(lambda places: reduce(merge, map(self.at, places)), merge)

    def accumulated[Result](
        self,
        start: Callable[[], Result],
        add: Callable[[Result, Value], Result],
        merge: Callable[[Result, Result], Result] | None = None,
    ) -> Result:
        """One pass. Without `merge`, one worker goes through all batches in order."""
        if not self.is_streamed:
            return reduce(add, self, start())

        def work(places: range) -> Result:
            return reduce(add, map(self.at, places), start())

        if merge:
            return self._gathered(work, merge)
        [result] = current_crew().map(work, [range(self.count)])
        return result

    def __iter__(self) -> Iterator[Value]:
        """One pass, which brings every value to this process."""
        if not self.is_streamed:
            return map(self.at, range(self.count))
        return _reported(current_crew().map(self.at, range(self.count)), self.count)

    def at(self, place: int, known: dict[int, Any] | None = None) -> Value:
        """`known` has what has been made for this place, so that shared inputs are made once."""
        known = {} if known is None else known
        if id(self) not in known:
            known[id(self)] = self._made(place, known)
        return known[id(self)]

    def _made(self, place: int, known: dict[int, Any]) -> Value:
        scratch, key = (
            self.scratch if self.key and place != PATTERN else None,
            f"{self.key}-{place}",
        )
        if scratch and (found := scratch.get(key)) is not None:
            return found
        value = self.make(*[each.at(place, known) for each in self.inputs] or [place])
        if scratch:
            scratch.put(key, value)
        return value

    def _gathered[Result](
        self, work: Callable[[range], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        step = min(_BATCHES_PER_TASK, -(-self.count // _BATCHES_PER_TASK))
        groups = [range(self.count)[first : first + step] for first in range(0, self.count, step)]
        return reduce(merge, _reported(current_crew().map(work, groups), len(groups)))


def _reported[Result](results: Iterator[Result], count: int) -> Iterator[Result]:
    for done, result in enumerate(results, 1):
        report_progress(_STAGE, done / count)
        yield result
