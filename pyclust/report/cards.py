"""What a segment's card says."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from pyclust.explain.facts import Fact
from pyclust.report.content import ReportContent

_MOST_DESCRIBED_FACTS, _TYPICAL_COLUMNS = 2, 3


@dataclass(frozen=True)
class Card:
    label: int
    facts: list[Fact]
    described_facts: list[Fact]
    rules: list[Any]  # lines of the table of rules, the largest first
    evidence: dict[str, Any]  # what was measured
    typical_rows: pd.DataFrame  # the id, and the columns of the strongest facts

    @classmethod
    def of(cls, content: ReportContent, label: int) -> Self:
        meaning, rules, evidence = content.meaning, content.rules, content.evidence
        facts, described = meaning.input_facts[label], meaning.described_facts[label]
        telling = [*(fact.column for fact in facts), *meaning.inputs, *meaning.described]
        columns = [meaning.words.dates.get(name, name) for name in dict.fromkeys(telling)]
        rows = meaning.typical_rows
        lines = rules.table.itertuples() if rules and len(content.names) > 1 else ()
        return cls(
            label,
            facts,
            described[:_MOST_DESCRIBED_FACTS] if meaning.inputs else described,
            [rule for rule in lines if rule.cluster == label],
            evidence.segments.loc[label].dropna().to_dict(),
            rows.loc[rows.index == label, [rows.columns[0], *columns[:_TYPICAL_COLUMNS]]],
        )
