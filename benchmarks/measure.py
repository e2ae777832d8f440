"""Timing, memory and printing."""

import ctypes
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def timed(work: Callable[[], Result], repeats: int = 5) -> tuple[float, Result]:
    """The median seconds after one warm-up, and the result."""
    time.sleep(0.3)  # until the threads of whatever ran before have stopped spinning
    result = work()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def extra_megabytes(work: Callable[[], object]) -> float:
    """How far the work raises the process's resident memory at its peak. Linux with glibc only."""

    def megabytes(field: str) -> float:
        status = Path("/proc/self/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) / 1000

    ctypes.CDLL(None).malloc_trim(0)  # or memory freed earlier would hide the work's needs
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = megabytes("VmRSS")
    work()
    return megabytes("VmHWM") - before


def print_header(*headings: str) -> None:
    print_row(*headings)
    print("|" + "---|" * len(headings))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
