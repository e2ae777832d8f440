"""A short name for each segment, from its strongest facts. No two are the same."""

from collections import Counter
from collections.abc import Mapping, Sequence

from pyclust.base.arrays import Integers
from pyclust.base.wording import listed, width_of
from pyclust.explain.facts import Fact, FactFinder
from pyclust.explain.roster import UNASSIGNED, Roster

_MOST_PARTS, _MOST_LETTERS = 3, 48
_LEAST_OF_STRONGEST = 0.6  # a weaker fact would only make the name longer


def suggest_names(facts: Sequence[Sequence[Fact]], finder: FactFinder) -> list[str]:
    """By label. A name is empty where nothing sets the segment apart."""
    parts = [_parts(each) for each in facts]
    said = [set(each.values()) for each in parts]
    differences: dict[tuple[int, ...], list[list[Fact]]] = {}
    for label, own in enumerate(said):
        # A name that would fit other segments too gains what tells its own from them.
        rivals = tuple(
            it for it, theirs in enumerate(said) if own <= theirs and (own or not theirs)
        )
        if rivals not in differences:
            differences[rivals] = finder.facts(rivals)
        for fact in differences[rivals][rivals.index(label)][:1]:
            kept = [each for each in parts[label].items() if each[0] != fact.column]
            parts[label] = dict(kept[: _MOST_PARTS - 1]) | {fact.column: fact.exact_words}
    return [", ".join(each.values()) for each in parts]


def _parts(facts: Sequence[Fact]) -> dict[str, str]:
    """The words of the name, by their column."""
    parts: dict[str, str] = {}
    for fact in facts[:_MOST_PARTS]:
        is_long = width_of(", ".join([*parts.values(), fact.words])) > _MOST_LETTERS
        if parts and (is_long or fact.strength < _LEAST_OF_STRONGEST * facts[0].strength):
            break
        parts[fact.column] = fact.words
    return parts


def final_names(suggested: Sequence[str], numbers: Integers, pinned: Mapping[int, str]) -> Roster:
    """`pinned` is by number, and its names differ. A suggestion that is taken gets its number."""
    names = [pinned.get(number, name) for number, name in zip(numbers, suggested, strict=True)]
    uses = Counter(name.casefold() for name in (*names, UNASSIGNED))
    for label, number in enumerate(numbers):
        while number not in pinned and uses[names[label].casefold()] > 1:
            names[label] += f" ({number})"
            uses[names[label].casefold()] += 1
    return Roster(numbers, names)


def unused_pins(numbers: Integers, pinned: Mapping[int, str]) -> list[str]:
    """A warning, if any."""
    unused = [f"{number} ('{name}')" for number, name in pinned.items() if number not in numbers]
    return [f"There is no segment {listed(unused)} for `names` to name."] if unused else []
