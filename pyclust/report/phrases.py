"""Facts and values as a reader should see them."""

from typing import Any

import pandas as pd

from pyclust.explain.facts import Fact
from pyclust.explain.meaning import Meaning
from pyclust.report.formats import number, percent
from pyclust.table.convert import level_name

_FACT_COLUMNS = ("cluster", "role", "column", "fact", "measure", "value", "overall", "strength")


def mean_text(meaning: Meaning, column: str, value: float, *, whole: bool = False) -> str:
    """With the digits that the column's spread warrants. A count of days is its date."""
    if column in meaning.words.dates:
        return meaning.words.date(value)
    moments = meaning.sample.overall.numbers[column]
    text = number(value, 100 if whole else 3 * moments.deviations[0])
    could_be_years = moments.minima[0] >= 1700 and moments.maxima[0] <= 2200
    return text.replace(",", "") if could_be_years else text


def deviation_text(meaning: Meaning, column: str, value: float) -> str:
    if column in meaning.words.dates:
        return f"± {value:,.0f} d"
    return f"± {number(value, 3 * meaning.sample.overall.numbers[column].deviations[0])}"


def fact_values(meaning: Meaning, fact: Fact) -> tuple[str, str]:
    """In the segment, and in all rows."""
    if fact.measure == "share":
        return percent(fact.value), percent(fact.overall)
    own, overall = (mean_text(meaning, fact.column, each) for each in (fact.value, fact.overall))
    return own, overall


def fact_sentence(meaning: Meaning, fact: Fact) -> str:
    """Such as "high bill: mean 91.6, against 64.8 overall"."""
    own, overall = fact_values(meaning, fact)
    return f"{fact.words}: {'mean ' * (fact.measure == 'mean')}{own}, against {overall} overall"


def fact_table(meaning: Meaning) -> pd.DataFrame:
    roles = {"input": meaning.input_facts, "described": meaning.described_facts}
    lines = [
        {**vars(fact), "cluster": label, "role": role, "fact": fact_sentence(meaning, fact)}
        for label in range(len(meaning.input_facts))
        for role, facts in roles.items()
        for fact in facts[label]
    ]
    return pd.DataFrame(lines, columns=_FACT_COLUMNS).round({"strength": 3})


def cell_text(value: Any) -> str:
    """A cell of the user's table."""
    if pd.isna(value):
        return "\N{EN DASH}"
    return f"{value:.6g}" if isinstance(value, float) and abs(value) < 1e6 else level_name(value)
