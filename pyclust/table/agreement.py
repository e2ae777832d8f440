"""What the parts of a table turned out to hold, and how all of them must be read to agree."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pyclust.base.errors import InputError
from pyclust.base.wording import quoted
from pyclust.table.cells.survey import Wanted
from pyclust.table.columns import Kind, Table
from pyclust.table.names import find_levels, level_key, name_key
from pyclust.table.options import ReadOptions, for_column
from pyclust.table.read import Reading
from pyclust.table.request import Request
from pyclust.table.summary import summarise

_MOST_MESSAGES = 20
_LAYOUT = ("format", "encoding", "delimiter", "sheet", "header_row", "first_row", "footer_rows")


@dataclass
class Findings:
    """Its size does not grow with the rows."""

    file: str = ""  # the first
    columns: list[str] = field(default_factory=list)  # as the first file spells them
    is_respelt: bool = False  # in another
    kinds: dict[str, set[Kind]] = field(default_factory=dict)  # none while a column is blank
    levels: dict[str, Counter[str]] = field(default_factory=dict)
    too_varied: set[str] = field(default_factory=set)
    id_types: set[str] = field(default_factory=set)
    blanks: Counter[str] = field(default_factory=Counter)  # of the id and the text columns
    options: list[ReadOptions] = field(default_factory=list)  # the distinct ones
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, file: str, reading: Reading, table: Table) -> Self:
        summary = summarise(table.select(table.categories))
        levels = {
            name: +Counter(dict(zip(each.levels, each.counts[0].astype(int).tolist(), strict=True)))
            for name, each in summary.categories.items()
        }
        is_filled = {
            name: bool(levels[name]) if name in levels else not column.blanks.all()
            for name, column in table.columns.items()
        }
        return cls(
            file=file,
            columns=reading.columns,
            kinds={
                name: {kind} if is_filled[name] else set() for name, kind in table.kinds.items()
            },
            levels=levels,
            blanks=Counter(
                {
                    name: int(column.isna().sum())
                    for name, column in reading.frame.items()
                    if name not in table.numbers
                }
            ),
            options=[reading.options],
            notes=reading.notes,
            warnings=[f"{file}: {each}" for each in reading.warnings],
        )

    def add(self, other: "Findings", most_levels: float) -> None:
        if not other.columns:
            return
        self.file, self.columns = self.file or other.file, self.columns or other.columns
        self._require_same_columns(other)
        self.is_respelt |= other.is_respelt or set(other.columns) != set(self.columns)
        for name, kinds in other.kinds.items():
            self.kinds.setdefault(name, set()).update(kinds)
        for name, counts in other.levels.items():
            self.levels.setdefault(name, Counter()).update(counts)
        self.too_varied |= other.too_varied
        self.too_varied |= {name for name, each in self.levels.items() if len(each) > most_levels}
        for name in self.too_varied:
            self.levels.pop(name, None)
        self.id_types |= other.id_types
        self.blanks.update(other.blanks)
        self.options += [each for each in other.options if each not in self.options]
        self.notes = _first_distinct([*self.notes, *other.notes])
        self.warnings = _first_distinct([*self.warnings, *other.warnings])

    @property
    def is_agreed(self) -> bool:
        options = self.agreed_options()
        has_other_sign = any(
            for_column(each.decimal, name) not in (None, for_column(options.decimal, name))
            for each in self.options
            for name in self.kinds
        )
        has_mixed_kinds = any(len(kinds) > 1 for kinds in self.kinds.values())
        return not (self.is_respelt or has_other_sign or has_mixed_kinds)

    def agreed_request(self, request: Request) -> Request:
        """For a second reading, in which what one part shows settles the doubts of the others."""
        kinds: dict[str, Wanted] = {
            name: self._agreed_kind(name) for name, each in self.kinds.items() if len(each) > 1
        }
        footer = min(each.footer_rows or 0 for each in self.options)
        stored = self.agreed_options().model_copy(update={"footer_rows": footer})
        return replace(
            request,
            kinds={**kinds, **request.kinds},
            names=[*request.names, *self.columns],
            stored=request.stored or stored,
        )

    def agreed_options(self) -> ReadOptions:
        """What differs from file to file is left open. A decimal comma is never a mere guess."""
        values: dict[str, Any] = {}
        for name in _LAYOUT:
            found = {getattr(each, name) for each in self.options}
            values[name] = found.pop() if len(found) == 1 else None
        signs = {name: self._settings("decimal", name) for name in self.kinds}
        codes = {name: self._settings("missing", name) for name in self.kinds}
        formats = {name: self._settings("date_formats", name) for name in self.kinds}
        return ReadOptions(
            **values,
            decimal={name: min(each) for name, each in signs.items() if each} or None,
            date_formats={name: each[0] for name, each in formats.items() if each},
            missing={
                name: list(dict.fromkeys(code for each in lists for code in each))
                for name, lists in codes.items()
                if lists
            }
            or [],
            case_sensitive=self.options[0].case_sensitive,
        )

    def respellings(self) -> dict[str, dict[str, str | None]]:
        """Per column, the levels that other parts spell otherwise, or take for blank."""
        options, found = self.agreed_options(), {}
        for name, counts in self.levels.items():
            levels = sorted(counts, key=lambda level: (-counts[level], level))
            is_kept_apart = for_column(dict.fromkeys(options.case_sensitive, True), name)
            key = str if is_kept_apart else level_key
            commonest = {key(level): level for level in reversed(levels)}
            changes: dict[str, str | None] = {it: commonest[key(it)] for it in levels}
            for place in find_levels(map(str, for_column(options.missing, name) or []), levels):
                if place is not None:
                    changes[levels[place]] = None
            found[name] = {old: new for old, new in changes.items() if old != new}
        return {name: changes for name, changes in found.items() if changes}

    def _settings(self, setting: str, column: str) -> list[Any]:
        return [it for each in self.options if (it := for_column(getattr(each, setting), column))]

    def _agreed_kind(self, name: str) -> Kind:
        """Codes such as 01067 are text wherever a zero leads. Other text is a stray among numbers
        or dates, which the second reading reports or refuses."""
        kinds = self.kinds[name]
        if "category" in kinds and all(map(str.isdecimal, self.levels.get(name, ()))):
            return "category"
        return "date" if "date" in kinds else "number"

    def _require_same_columns(self, other: "Findings") -> None:
        keys, other_keys = ({name_key(it) for it in each.columns} for each in (self, other))
        faults = {
            "lacks": [name for name in self.columns if name_key(name) not in other_keys],
            "adds": [name for name in other.columns if name_key(name) not in keys],
        }
        if found := [f"{verb} {quoted(names)}" for verb, names in faults.items() if names]:
            raise InputError(
                f"{other.file} has other columns than {self.file}: it {' and '.join(found)}. "
                "Correct it, or leave it out with a pattern such as *.parquet."
            )


def _first_distinct(messages: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(messages))[:_MOST_MESSAGES]
