"""The whole way from a typed table to a method's input: roles, dates and the user's steps."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.base.errors import InputError
from pyclust.base.per_batch import PerBatch
from pyclust.base.records import Record
from pyclust.base.wording import counted
from pyclust.expression.tree import call, column
from pyclust.prepare.formulas import Formula
from pyclust.prepare.step import Change, Step, Transform, Workspace, pruned
from pyclust.table.batches import Batches
from pyclust.table.columns import Kind, Table
from pyclust.table.roles import EXPLANATIONS, Roles, infer_roles

_LAST_DAY = 2_932_896  # 9999-12-31, in days since 1970


def input_name(name: str, inputs: Collection[str]) -> str:
    """A date column's name stands for its count of days."""
    return name if name in inputs or _days_since(name) not in inputs else _days_since(name)


def _days_since(name: str) -> str:
    return f"days_since_{name}"


class Preparation(Record):
    """What a model keeps. It has only the columns and expressions that its inputs depend on."""

    sources: dict[str, Kind]
    reference_date: str | None
    transforms: list[Transform]
    inputs: list[str]

    def apply(self, table: Table) -> tuple[Table, Integers | None]:
        """The inputs, and which rows they are if a filter left any out."""
        rows = None
        for transform in self.transforms:
            table, kept = transform.apply(table)
            if kept is not None:
                rows = kept if rows is None else rows[kept]
        return table.select(self.inputs), rows


@dataclass(frozen=True)
class Prepared:
    preparation: Preparation
    inputs: Batches
    measured: Batches  # the columns after all steps, which are the inputs unless rules are sought
    # What rules speak of: the same columns before any step that changed their units.
    readable_preparation: Preparation
    readable: Batches
    # The kept rows in the units that users know: each column as it was read, or first computed.
    shown: Batches
    described: list[str]  # those of `shown` that are only described
    rows: PerBatch[Integers] | None  # which rows are kept, if there is a filter
    roles: Roles
    treatments: dict[str, list[str]]
    notes: list[str]

    def of_kept_rows(self, values: PerBatch[pd.Series]) -> PerBatch[pd.Series]:
        if self.rows is None:
            return values
        return values.derive(lambda it, rows: it.iloc[rows].reset_index(drop=True), self.rows)

    def holding(self, inputs: Table, measured: Table, readable: Table, shown: Table) -> Prepared:
        """With just these rows."""
        return replace(
            self,
            inputs=Batches([inputs]),
            measured=Batches([measured]),
            readable=Batches([readable]),
            shown=Batches([shown]),
            rows=None,
        )

    def for_rules(self) -> Prepared:
        return replace(self, preparation=self.readable_preparation, inputs=self.readable)


class Preparer:
    """Fits one step after another."""

    def __init__(self, batches: Batches, roles: Roles, described: Collection[str] = ()) -> None:
        """Columns of `batches` that are neither inputs nor described can still serve a step."""
        self._batches = self._shown = roles.retype(batches)
        self._sources = self._batches.kinds
        self._roles = Roles(dict(roles.inputs), dict(roles.set_aside))
        self._inputs, self._described = list(roles.inputs), list(described)
        self._ever_inputs = list(roles.inputs)
        self._readable = list(roles.inputs)
        self._originals: dict[str, str] = {}  # for an obscured column, the name of its copy
        self._day_counts: dict[str, str] = {}
        self._reference_date: str | None = None
        self._transforms: list[Transform] = []
        self._rows: PerBatch[Integers] | None = None
        self._treatments: defaultdict[str, list[str]] = defaultdict(list)
        self._notes: list[str] = []

    def count_days(self, reference_date: str | None = None) -> Self:
        """Gives each date a twin with the days before the reference, by default the latest date."""
        dates = [
            name
            for name, kind in self._sources.items()
            if kind == "date" and name not in self._roles.set_aside
        ]
        if not dates:
            return self
        # A column that is only described must not move the inputs.
        measured = [name for name in dates if name in self._inputs] or dates
        latest = max(0, *(self._batches.summary.numbers[name].maxima[0] for name in measured))
        last_day = min(int(np.ceil(latest)), _LAST_DAY)
        self._reference_date = str(np.datetime64(reference_date or last_day, "D"))
        self._add_day_counts(dates)
        return self

    def add(self, step: Step) -> None:
        change = step.fit(self._workspace())
        # A formula may also bring back a column that was set aside, by replacing it.
        new = [
            name
            for name in change.columns
            if name not in self._batches.kinds or name in self._roles.set_aside
        ]
        for name in new:
            self._roles.set_aside.pop(name, None)
        self._keep_readable(step, change, new)
        self._apply(change)
        self._inputs = [name for name in (*self._inputs, *new) if name not in change.retired]
        self._ever_inputs += new
        if not self._batches.rows:
            raise InputError("The filter keeps no row.")
        self._batches.select(list(change.columns)).require_finite()
        self._notes += change.notes
        if dates := [name for name in change.columns if self._batches.kinds[name] == "date"]:
            self._add_day_counts(dates)

    def finish(self, only: Collection[str] = (), *, constants: bool = True) -> Prepared:
        """If `only` names some of the inputs, the others are merely described."""
        if only and set(only) <= set(self._inputs):
            self._described += [name for name in self._inputs if name not in only]
            self._inputs = [name for name in self._inputs if name in only]
        inputs = self._batches.select(self._inputs)
        left = infer_roles(
            inputs, declared=self._inputs, constants=constants
        )  # steps can make constants
        roles = Roles(left.inputs, self._roles.set_aside | left.set_aside)
        for name, reason in roles.set_aside.items():
            self._treatments[name].append(EXPLANATIONS[reason])
        shown = [name for name in self._ever_inputs if name not in roles.set_aside]
        inputs = inputs.select(list(roles.inputs))
        return Prepared(
            self._pruned(self._transforms, list(roles.inputs)),
            inputs,
            inputs,
            *self._readable_columns([*roles.set_aside, *self._described], inputs),
            self._shown.select([*shown, *self._described]),
            self._described,
            self._rows,
            roles,
            dict(self._treatments),
            [*roles.notes(), *self._notes],
        )

    def _keep_readable(self, step: Step, change: Change, new: list[str]) -> None:
        if not change.obscures:
            self._readable = [
                name for name in (*self._readable, *new) if name not in change.retired
            ]
            if isinstance(step, Formula):
                self._originals.pop(step.name, None)
            return
        copies = {
            name: self._workspace().require_new(f"{name} before step {len(self._transforms)}")
            for name in self._readable
            if name in change.columns and name not in self._originals
        }
        self._originals |= copies
        copying = Transform(columns={copy: column(name) for name, copy in copies.items()})
        self._transforms.append(copying)
        self._batches = self._batches.map(copying.with_columns)

    def _readable_columns(
        self, unwanted: list[str], inputs: Batches
    ) -> tuple[Preparation, Batches]:
        names = [name for name in self._readable if name not in unwanted]
        restoring = Transform(
            columns={name: column(copy) for name, copy in self._originals.items()}
        )
        readable = inputs
        if self._originals or names != list(inputs.kinds):
            readable = self._batches.map(restoring.with_columns).select(names)
        return self._pruned([*self._transforms, restoring], names), readable

    def _add_day_counts(self, dates: list[str]) -> None:
        change, reference = Change(), self._reference_date
        for name in dates:
            if name not in self._day_counts:
                self._day_counts[name] = self._workspace().require_new(_days_since(name))
                change.treatments[name] = f"taken as {_days_since(name)}"
                change.treatments[self._day_counts[name]] = f"the days from {name} to {reference}"
            days = call("subtract", float(np.datetime64(reference, "D").astype(int)), column(name))
            change.columns[self._day_counts[name]] = days
        self._apply(change)
        for names in (self._inputs, self._ever_inputs, self._readable, self._described):
            names[:] = [self._day_counts.get(name, name) for name in names]

    def _workspace(self) -> Workspace:
        return Workspace(self._batches, self._inputs, self._day_counts)

    def _apply(self, change: Change) -> None:
        transform = Transform(keep=change.keep, columns=change.columns)
        self._transforms.append(transform)
        for name, treatment in change.treatments.items():
            self._treatments[name].append(treatment)

        if change.keep is not None:
            self._filter(self._batches.tables.derive(transform.kept_rows).kept())
        if not change.columns:
            return
        new = [name for name in change.columns if name not in self._batches.kinds]
        self._batches = self._batches.map_columns(transform.with_columns)
        if new:
            self._shown = self._shown.map(
                lambda shown, table: shown.with_columns(table.select(new).columns),
                self._batches.tables,
            )

    def _filter(self, kept: PerBatch[Integers]) -> None:
        before = self._batches.rows
        self._batches, self._shown = (
            it.map(Table.take, kept) for it in (self._batches, self._shown)
        )
        self._rows = self._rows.derive(np.take, kept) if self._rows else kept
        if left_out := before - self._batches.rows:
            self._notes.append(
                f"A filter left out {counted(left_out, 'row')}, which have the label -1."
            )

    def _pruned(self, steps: list[Transform], inputs: list[str]) -> Preparation:
        transforms, needed = pruned(steps, inputs)
        return Preparation(
            sources={name: kind for name, kind in self._sources.items() if name in needed},
            reference_date=self._reference_date,
            transforms=transforms,
            inputs=inputs,
        )
