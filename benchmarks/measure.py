"""Timing, memory and printing."""

import ctypes
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path


def timed[Result](work: Callable[[], Result], repeats: int = 5) -> tuple[float, Result]:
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


def whole_process(*arguments: str, folder: Path) -> tuple[float, float]:
    """The seconds of a Python process, and its peak resident megabytes. Linux only."""
    # A child's peak starts at its parent's, so a small process stands between.
    between = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    kibibytes = subprocess.check_output(
        [sys.executable, "-c", between, sys.executable, *arguments],
        cwd=folder,
        env={**os.environ, "PYCLUST_HOME": str(folder)},
        stderr=subprocess.DEVNULL,
    )
    return time.perf_counter() - start, int(kibibytes) * 1024 / 10**6


def print_header(*headings: str) -> None:
    print_row(*headings)
    print("|" + "---|" * len(headings))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
