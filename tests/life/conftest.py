import generated
import pytest

import pyclust


@pytest.fixture(scope="session")
def table():
    numbers, truth = generated.mixed(900, numbers=3, categories=2, clusters=3, seed=2)
    price = (50 + 20 * truth + 4 * numbers.x0).round(2)
    return numbers.round(3).assign(
        key=[f"{row:04}" for row in range(900)], Price=price, outcome=truth * 10.0, junk=1.5
    )


@pytest.fixture
def run_of(write_spec):
    """Runs a table directly, without the slow refits of the evidence."""

    def run(table, out=None, *, previous=None, **blocks):
        spec = write_spec(table, **{"evidence": {"resamples": 0}, **blocks})
        return pyclust.run(spec, out=out, previous=previous, direct=True)

    return run
