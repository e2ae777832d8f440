"""What the caller of a reader already knows about the table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from pyclust.table.cells.survey import Wanted
from pyclust.table.options import CellOptions, ReadOptions


@dataclass(frozen=True)
class Request:
    """The caller's spelling of a column's name replaces the file's."""

    kinds: Mapping[str, Wanted] = field(default_factory=dict)
    names: Collection[str] = ()  # of further columns that it refers to
    skipped: Collection[str] | None = ()  # not to be typed; None for all that are not in `kinds`
    stored: ReadOptions | None = None  # how a model's training data was read
    elsewhere: CellOptions | None = None  # the formats in the other parts of the table
    expects_notes: bool = True  # below the table, where a sparse row of prose may also be data

    @property
    def earlier(self) -> ReadOptions:
        return self.stored or ReadOptions()

    @property
    def expects_footer(self) -> bool:
        """New rows must all get a label, so a doubtful last row is data unless training had one."""
        return self.stored is None or self.stored.footer_rows != 0
