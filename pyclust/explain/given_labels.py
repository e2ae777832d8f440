"""Rules for labels that the user brings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ValidationError

from pyclust.base.errors import InputError, warn
from pyclust.base.options import refusal
from pyclust.base.per_batch import PerBatch
from pyclust.base.wording import counted, printable
from pyclust.explain.rule_search import RuleOptions
from pyclust.explain.rules import Rules
from pyclust.methods.intake import InputNeeds, Intake, prepare_training
from pyclust.prepare.sql import to_sql
from pyclust.prepare.step import Scoring
from pyclust.table.convert import as_frame, is_frame, level_name

_MOST_LABELS = 10_000


@dataclass(frozen=True, repr=False)
class FoundRules:
    """What `find_rules` gives."""

    _rules: Rules
    _intake: Intake
    _labels: pd.Index

    @property
    def table(self) -> pd.DataFrame:
        """Per rule: its cluster and rows, the share of those that are in the cluster (precision),
        and the share of the cluster that they are (coverage)."""
        table = self._rules.table
        return table.assign(cluster=self._labels[table["cluster"]])

    @property
    def fidelity(self) -> float:
        """The share of held-out rows to which the rules give their own label."""
        return self._rules.fidelity

    def predict(self, X: Any) -> NDArray[Any]:
        table, notes = self._intake.apply(X, "find_rules")
        warn(notes)
        tree = self._rules.tree
        return self._labels.to_numpy()[tree.labels_of(tree.leaves_of(table))]

    def to_sql(
        self, table: str = "data", dialect: str = "duckdb", *, column: str | None = None
    ) -> str:
        """A query for the table's columns and `cluster` (or `column`), as `predict` gives it.

        Labels that are not whole numbers come out as text.
        """
        labels, comments = self._labels.tolist(), repr(self).splitlines()
        if not all(type(each) is int for each in labels):
            labels = list(map(level_name, labels))
        scoring = Scoring([], self._rules.tree.expression(labels.__getitem__))
        return to_sql(
            self._intake.preparation,
            scoring,
            table=table,
            dialect=dialect,
            column=column,
            comments=comments,
        )

    def __repr__(self) -> str:
        lines = [self._rules.verdict(), *self._rules.lines(self._labels.__getitem__)]
        return "\n".join(map(printable, lines))


def find_rules(
    X: Any,
    labels: Any,
    *,
    max_rules: int | None = None,
    max_depth: int | None = None,
    random_state: int = 0,
) -> FoundRules:
    """Short rules on the columns of X that reproduce the labels as well as they can.

    `labels` has a number or a text per row, or is the name of the column that has them.
    """
    try:
        options = RuleOptions(max_rules=_plain(max_rules), max_depth=_plain(max_depth))
    except ValidationError as failure:
        raise refusal(failure, RuleOptions) from None
    if not isinstance(seed := _plain(random_state) or 0, int) or not 0 <= seed < 2**63:
        raise InputError("random_state should be a whole number from 0.")
    outside = [labels] if isinstance(labels, str) and is_frame(X) else []
    training = prepare_training(X, InputNeeds(outside=outside, readable=True))
    values = as_frame(X)[labels] if outside else labels
    if np.shape(values) != (training.batches.rows,):
        raise InputError(
            f"labels should have one value for each of the {counted(training.batches.rows, 'row')}."
        )
    codes, names = pd.factorize(pd.Series(values), sort=True)
    if codes.min() < 0:
        raise InputError(
            f"Row {codes.argmin() + 1} has no label. Give it one, such as -1, or leave it out."
        )
    if len(names) > _MOST_LABELS:
        raise InputError(
            f"There are {len(names):,} different labels; the limit is {_MOST_LABELS:,}."
        )
    warn(training.notes)
    rules = Rules.explaining(
        training.batches, PerBatch.held([codes.astype(np.int32)]), options, seed
    )
    return FoundRules(rules, training.intake, names)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
