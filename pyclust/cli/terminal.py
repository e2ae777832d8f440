"""What the commands show."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from pyclust.base.errors import InputError, PyclustWarning
from pyclust.base.execution import watching_progress
from pyclust.base.wording import clipped, counted, listed, printable
from pyclust.explain.roster import UNASSIGNED
from pyclust.pipeline.result import RunResult
from pyclust.pipeline.scoring import ScoreResult
from pyclust.pipeline.source import Source
from pyclust.pipeline.stored_run import StoredRun, runs_in
from pyclust.prepare.preparation import Prepared
from pyclust.report.formats import percent

_MOST_SEGMENTS = _MOST_WARNINGS = 20


@contextmanager
def progress_bar() -> Iterator[None]:
    """On a terminal only. It pulses while a stage cannot tell how far it is."""
    columns = TextColumn("{task.description:<24}", markup=False), BarColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        line = bar.add_task("", total=None)

        def show(stage: str, share_done: float) -> None:
            bar.tasks[0].total = 1 if share_done else None
            # A bar that is full would count as finished, and its clock would stop.
            bar.update(
                line, description=stage[0].upper() + stage[1:], completed=min(share_done, 0.99)
            )

        with watching_progress(show):
            yield


@contextmanager
def warnings_shown() -> Iterator[None]:
    """As plain lines, without Python's file and line."""
    with warnings.catch_warnings(record=True, action="always", category=PyclustWarning) as caught:
        yield
    for each in caught or ():
        print(f"Warning: {printable(str(each.message))}", file=sys.stderr)


def print_validation(spec: Path, source: Source, prepared: Prepared) -> None:
    rows, inputs = source.rows, len(prepared.roles.inputs)
    size = f"{counted(rows, 'row')}, {counted(inputs, 'column')} to cluster on"
    print(f"{spec} is valid: {size if source.subject is None else counted(rows, 'node')}.")
    for note in (*source.reading.notes, *source.reading.warnings, *prepared.notes):
        print(printable(note))


def print_summary(result: RunResult) -> None:
    summary = result.summary
    runner_up = f" (next best: {summary['runner_up']})" if summary["runner_up"] else ""
    if "comparison" in summary:
        print(printable(summary["comparison"]))
    print(f"{printable(result.verdict)}\n{result.count}{runner_up}")
    lines = list(zip(summary["ids"], summary["names"], summary["sizes"], strict=True))
    del lines[_MOST_SEGMENTS:]
    if summary["unassigned"]:
        lines.append(("", UNASSIGNED, summary["unassigned"]))
    width = len(f"{summary['rows']:,}")
    # Names come last, so that neither their length nor their script can shift a column.
    for label, name, rows in lines:
        share = percent(rows / summary["rows"])
        print(f"{label:>4}  {rows:>{width},} {share:>6}  {printable(name)}")
    if summary["n_clusters"] > _MOST_SEGMENTS:
        print(f"  and {summary['n_clusters'] - _MOST_SEGMENTS} more")
    for change in summary.get("changes", ())[:_MOST_SEGMENTS]:
        print(printable(change))
    _print_warnings(summary["warnings"])
    if result.from_cache:
        print(f"From the cache: {listed(result.from_cache)}.")
    print(f"Run:    {printable(str(result.path))}\nReport: {printable(str(result.report))}")


def print_scores(result: ScoreResult) -> None:
    print(f"Scored {result.count}.")
    _print_warnings(result.warnings[:_MOST_WARNINGS])
    if len(result.warnings) > _MOST_WARNINGS:
        print(f"The page has {len(result.warnings) - _MOST_WARNINGS} more warnings.")
    if not result.drift["drifted"].any():
        print("No drift found.")
    print(f"Labels: {printable(str(result.path))}\nDrift:  {printable(str(result.page))}")


def print_runs(folder: Path) -> None:
    """The oldest first, and then those that cannot be read."""
    paths = [each for parent in (folder, *sorted(folder.glob("*/"))) for each in runs_in(parent)]
    if not paths:
        print(f"There are no runs under {printable(str(folder))}.")
        return
    lines, faults = [], []
    for path in paths:
        try:
            run = StoredRun.open(path)
            lines.append((run.manifest.created, run.result.summary, path))
        except InputError as error:
            faults.append(str(error))
    print(f"{'Made (UTC)':<16}  {'Rows':>11}  Segments  Verdict  {'Method':<24}  Run")
    for created, summary, path in sorted(lines, key=itemgetter(0)):
        print(
            printable(
                f"{created:%Y-%m-%d %H:%M}  {summary['rows']:>11,}  {summary['n_clusters']:>8}  "
                f"{summary['verdict']:<7}  {clipped(summary['method'], 24):<24}  {path}"
            )
        )
    _print_warnings(faults)


def _print_warnings(messages: list[str]) -> None:
    for message in messages:
        print(f"Warning: {printable(message)}")
