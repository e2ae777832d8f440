import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pyclust.evaluate.lineage import EarlierLabels, Lineage, likeliest_lineage
from pyclust.explain.changes import Changes, inherited_roster
from pyclust.explain.roster import Roster

EARLIER = Roster(np.array([0, 4, 2]), ["Big", "Middle", "Small"], highest_ever=6)


def changes(*flows, pinned=()):
    """From so many rows that had one label and have another."""
    before, now = np.repeat([each[:2] for each in flows], [each[2] for each in flows], axis=0).T
    lineage = Lineage(EarlierLabels(np.arange(len(now)), before, "id"), now)
    suggested = ["Big", "b", "c", "d"][: now.max() + 1]
    return Changes(lineage, EARLIER, inherited_roster(lineage, EARLIER, suggested, dict(pinned)))


def test_numbers_and_names_follow_the_rows_when_sizes_change_order():
    found = changes((2, 0, 50), (0, 1, 30), (1, 2, 19), (1, 1, 1))
    assert (found.roster.numbers.tolist(), found.roster.names) == (
        [2, 0, 4],
        ["Small", "Big", "Middle"],
    )
    assert found.overview == "3 of 3 earlier segments carry on. 1 of 100 rows (1.0%) moved."
    assert found.events == []


def test_a_split_and_a_merge():
    found = changes((1, 0, 30), (2, 0, 20), (0, 1, 35), (0, 2, 25))
    assert found.roster.numbers.tolist() == [4, 0, 7]
    assert found.events == [
        "Segment 0 split into 0 and 7.",
        "Segments 2 and 4 merged into 4.",
        "Segment 7 (c) is new.",
        "Segment 2 (Small) is retired.",
    ]
    assert found.lineage.has_moved.sum() == 45


def test_a_sliver_does_not_inherit_and_noise_is_no_segment():
    found = changes((-1, 0, 60), (0, 1, 50), (1, 1, 60), (0, 2, 2), (2, -1, 9))
    assert found.roster.numbers.tolist() == [7, 4, 8]
    assert found.lineage.has_moved.sum() == 60 + 50 + 2 + 9


def test_pins_outrank_carried_names_and_no_name_is_given_twice():
    found = changes((-1, 0, 60), (0, 1, 50), (1, 2, 40), (2, 3, 30), pinned={2: "middle"})
    assert found.roster.names == ["Big (7)", "Big", "c", "middle"]


def test_ids_that_pair_strangers_give_way_to_the_model():
    random, rows = np.random.default_rng(0), np.arange(300)
    labels = random.integers(3, size=300)
    model = EarlierLabels(rows, labels, "model")
    for share_moved, basis in {0.2: "id", 1: "model"}.items():
        earlier = np.where(random.random(300) < share_moved, random.integers(3, size=300), labels)
        pairings = [EarlierLabels(rows, earlier, "id"), model]
        assert likeliest_lineage(pairings, labels).earlier.basis == basis


@given(st.lists(st.tuples(st.integers(-1, 2), st.integers(-1, 3), st.integers(1, 50)), max_size=9))
def test_numbers_and_names_are_distinct_and_never_come_back(flows):
    found = changes((0, 0, 1), *flows)
    numbers = found.roster.numbers.tolist()
    assert len(set(numbers)) == len(numbers) == len(set(found.roster.names))
    assert not set(numbers) & {1, 3, 5, 6}
    assert found.roster.next_number > max(6, *numbers)
    assert (
        found.grid(20).to_numpy().sum()
        == found.tables["moves"].rows.sum()
        == len(found.lineage.labels)
    )
