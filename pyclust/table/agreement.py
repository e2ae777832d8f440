"""What the parts of a table turned out to hold, and where they disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from pyclust.base.errors import InputError
from pyclust.base.wording import quoted
from pyclust.table.cells.dates import order_of
from pyclust.table.columns import Kind, Table
from pyclust.table.names import level_key, name_key
from pyclust.table.options import CellOptions, ReadOptions, for_column
from pyclust.table.read import Reading
from pyclust.table.summary import summarise

_MOST_MESSAGES = 20
_LAYOUT = ("format", "encoding", "delimiter", "sheet", "header_row", "first_row", "footer_rows")
_DATE_PATTERNS = {"day_first": "%d/%m/%Y", "month_first": "%m/%d/%Y"}  # only their order counts
_DECIMAL_SIGNS, _DATE_ORDERS = {".", ","}, set(_DATE_PATTERNS)


@dataclass
class ColumnFindings:
    kinds: set[Kind] = field(default_factory=set)  # of the parts in which it is not all blank
    has_blank_part: bool = False
    has_strays: bool = False
    blank_codes: set[tuple[Any, ...]] = field(default_factory=set)  # each part's
    # Decimal signs and orders of day and month.
    shown: set[str] = field(default_factory=set)
    assumed: set[str] = field(default_factory=set)
    date_formats: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, name: str, reading: Reading, kind: Kind, *, is_filled: bool) -> Self:
        options = reading.options
        date_format = for_column(options.date_formats, name)
        found = order_of(date_format) if date_format else reading.doubts.decimals.get(name)
        style = {found} if found else set()
        is_assumed = name in reading.doubts.assumed
        return cls(
            kinds={kind} if is_filled else set(),
            has_blank_part=not is_filled,
            has_strays=name in reading.doubts.with_strays,
            blank_codes={tuple(for_column(options.missing, name) or ())},
            shown=set() if is_assumed else style,
            assumed=style if is_assumed else set(),
            date_formats={date_format} - {None},
        )

    def add(self, other: ColumnFindings) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) | value)

    @property
    def is_disputed(self) -> bool:
        """Only all its cells together can tell. A part with nothing but `NA` looks blank."""
        may_hide_a_level = self.has_blank_part and "category" in self.kinds
        return (
            len(self.kinds) > 1 or len(self.blank_codes) > 1 or self.has_strays or may_hide_a_level
        )


@dataclass
class Findings:
    """Its size does not grow with the rows."""

    file: str = ""  # the first
    names: list[str] = field(default_factory=list)  # of all columns, as the first file spells them
    parts: int = 0
    is_respelt: bool = False  # in another
    columns: defaultdict[str, ColumnFindings] = field(
        default_factory=lambda: defaultdict(ColumnFindings)
    )
    levels: dict[str, Counter[str]] = field(default_factory=dict)
    too_varied: set[str] = field(default_factory=set)
    id_types: set[str] = field(default_factory=set)
    blanks: Counter[str] = field(default_factory=Counter)  # of the id and the text columns
    uses_na: bool = False
    options: list[ReadOptions] = field(default_factory=list)  # the distinct ones
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, file: str, reading: Reading, table: Table) -> Self:
        found = cls(
            file, reading.columns, parts=1, uses_na=reading.doubts.uses_na, notes=reading.notes
        )
        found.options = [reading.options]
        found.warnings = [f"{file}: {each}" for each in reading.warnings]
        for name, each in summarise(table.select(table.categories)).categories.items():
            counts = zip(each.levels, each.counts[0].astype(int).tolist(), strict=True)
            found.levels[name] = +Counter(dict(counts))
        for name, column in table.columns.items():
            is_filled = not column.blanks.all()
            found.columns[name] = ColumnFindings.of(name, reading, column.kind, is_filled=is_filled)
        for name in set(reading.frame) - set(table.numbers):
            found.blanks[name] = int(reading.frame[name].isna().sum())
        return found

    def add(self, other: Findings, most_levels: float, *, is_same_file: bool = False) -> None:
        if not other.names:
            return
        if is_same_file or not self.names:  # in JSON Lines, a key may first appear at any row
            self.file, self.names = other.file, list(dict.fromkeys([*self.names, *other.names]))
        else:
            self._require_same_columns(other)
            self.is_respelt |= set(other.names) != set(self.names)
        for name, column in other.columns.items():
            self.columns[name].add(column)
        for name, counts in other.levels.items():
            self.levels.setdefault(name, Counter()).update(counts)
        self.too_varied |= other.too_varied
        self.too_varied |= {name for name, each in self.levels.items() if len(each) > most_levels}
        for name in self.too_varied:
            self.levels.pop(name, None)
        self.id_types |= other.id_types
        self.blanks.update(other.blanks)
        self.parts += other.parts
        self.uses_na |= other.uses_na
        self.options += [each for each in other.options if each not in self.options]
        self.notes = _first_distinct([*self.notes, *other.notes])
        self.warnings = _first_distinct([*self.warnings, *other.warnings])

    @property
    def disputed(self) -> list[str]:
        return [name for name, each in self.columns.items() if each.is_disputed]

    @property
    def has_rare_footers(self) -> bool:
        """A last row that only some files drop as a note may well be data."""
        return len({bool(each.footer_rows) for each in self.options}) > 1

    @property
    def has_wrong_assumptions(self) -> bool:
        return any(
            shown and each.assumed & styles and each.assumed != shown
            for name, each in self.columns.items()
            for styles in (_DECIMAL_SIGNS, _DATE_ORDERS)
            for shown in [self._shown(name, styles)]
        )

    def fallbacks(self, stored: CellOptions) -> CellOptions:
        """The formats for a part that shows none: those that the other parts agree on. Only where
        they show nothing at all do a model's stored ones count."""
        signs, dates = {}, {}
        for name in self.columns:
            shown_signs, orders = (self._shown(name, it) for it in (_DECIMAL_SIGNS, _DATE_ORDERS))
            signs[name] = _only(shown_signs) if shown_signs else for_column(stored.decimal, name)
            pattern = _DATE_PATTERNS.get(_only(orders))
            dates[name] = pattern if orders else for_column(stored.date_formats, name)
        return CellOptions(decimal=_filled(signs) or None, date_formats=_filled(dates))

    def agreed_options(self) -> ReadOptions:
        """What differs from file to file is left open."""
        layout = {name: _only({getattr(each, name) for each in self.options}) for name in _LAYOUT}
        signs, formats, codes = {}, {}, {}
        for name, each in self.columns.items():
            signs[name] = _only((each.shown | each.assumed) & _DECIMAL_SIGNS)
            if not signs[name] and each.kinds == {"number"}:  # whole numbers take the table's
                signs[name] = _only(self._shown(name, _DECIMAL_SIGNS))
            formats[name] = _only(each.date_formats)
            codes[name] = list(_only(each.blank_codes) or ())
        return ReadOptions(
            **layout,
            decimal=_filled(signs) or None,
            date_formats=_filled(formats),
            missing=_filled(codes) or [],
            case_sensitive=self.options[0].case_sensitive,
        )

    def respellings(self) -> dict[str, dict[str, str]]:
        """Per column, the levels that other parts spell otherwise."""
        kept_apart, found = dict.fromkeys(self.options[0].case_sensitive, True), {}
        for name, counts in self.levels.items():
            levels = sorted(counts, key=lambda level: (-counts[level], level))
            key = str if for_column(kept_apart, name) else level_key
            commonest = {key(level): level for level in reversed(levels)}
            found[name] = {it: commonest[key(it)] for it in levels if commonest[key(it)] != it}
        return _filled(found)

    def _shown(self, name: str, styles: set[str]) -> set[str]:
        """By the column itself, or else by the others."""
        own = self.columns[name].shown & styles
        return own or {style for each in self.columns.values() for style in each.shown} & styles

    def _require_same_columns(self, other: Findings) -> None:
        keys, other_keys = ({name_key(it) for it in each.names} for each in (self, other))
        faults = {
            "lacks": [name for name in self.names if name_key(name) not in other_keys],
            "adds": [name for name in other.names if name_key(name) not in keys],
        }
        if found := [f"{verb} {quoted(names)}" for verb, names in faults.items() if names]:
            raise InputError(
                f"{other.file} has other columns than {self.file}: it {' and '.join(found)}. "
                "Correct it, or leave it out with a pattern such as *.parquet."
            )


def _only(values: set[Any]) -> Any:
    return next(iter(values)) if len(values) == 1 else None


def _filled(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value}


def _first_distinct(messages: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(messages))[:_MOST_MESSAGES]
