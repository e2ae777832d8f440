import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import generated
import pytest

from pyclust import InputError, TwoStep
from pyclust.base.execution import use_simd_path, watching_progress

# Each keeps the core busy for far longer than it takes to report progress once.
LONG_FITS = {
    "Fitting mixtures": {"max_clusters": 100},
    "Growing the CF-tree": {"mode": "classic", "branching": 64, "levels": 2},
}


@pytest.fixture(scope="module")
def table():
    return generated.mixed(200_000, numbers=40)[0]


@pytest.mark.parametrize("stage", LONG_FITS)
def test_ctrl_c_stops_the_core_partway(table, stage):
    shares = []

    def interrupt_once(current, share_done):
        if current == stage:
            shares.append(share_done)
            if len(shares) == 1:  # from another thread, which needs the GIL to be free
                threading.Timer(0.005, os.kill, [os.getpid(), signal.SIGINT]).start()

    with watching_progress(interrupt_once), pytest.raises(KeyboardInterrupt):
        TwoStep(n_threads=2, **LONG_FITS[stage]).fit(table)
    assert 1 <= len(shares) < 10
    assert shares == sorted(shares)
    assert shares[-1] < 0.9


def labels_of(table):
    return TwoStep(n_clusters=6).fit_predict(table).tolist()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fits_work_in_threads_and_after_a_fork(table):
    rows = table[:20_000]
    expected = labels_of(rows)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(labels_of, [rows] * 3)) == [expected] * 3
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(labels_of, [rows]).get(timeout=120) == expected


def test_an_unknown_simd_path_is_refused():
    with pytest.raises(InputError, match="this processor has 'baseline'"):
        use_simd_path("avx1024")
