"""What a flow run shows in Prefect. It is made from the run's summary, and holds no rows."""

import logging
import math
import re
import time
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import httpx
import numpy as np
import pandas as pd
from prefect import artifacts, get_run_logger
from prefect.runtime import flow_run
from prefect.settings.context import temporary_settings

from pyclust.base.execution import watching_progress
from pyclust.base.wording import listed, printable
from pyclust.explain.roster import Roster
from pyclust.methods.clustering import NOISE
from pyclust.pipeline.rerun import RerunResult
from pyclust.pipeline.result import RunResult
from pyclust.pipeline.scoring import ScoreResult
from pyclust.report.charts import size_bars
from pyclust.report.formats import percent

# A suggested name says what a segment's rows hold, so that of a smaller one would give them away.
_LEAST_ROWS_NAMED = 10
_MOST_SEGMENTS_LISTED = 200
_SECONDS_BETWEEN_UPDATES = 2


def named_after(parameter: str) -> Callable[[], str]:
    """A file's name says more in a list of runs than Prefect's random names."""
    return lambda: Path(flow_run.parameters[parameter]).name


def publish_run(result: RunResult) -> None:
    summary = result.summary
    roster, sizes = _segments(summary)
    shares = sizes / summary["rows"]
    segments = [
        {
            "segment": roster.number(label),
            "name": roster.name(label),
            "rows": rows,
            "share": percent(shares[label]),
        }
        for label, rows in sizes.items()
    ]
    # The address holds the picture itself, so the browser fetches nothing.
    picture = (
        f"data:image/svg+xml;base64,{b64encode(size_bars(shares, roster).file('svg')).decode()}"
    )
    get_run_logger().info("Found %s; saved in %s", result.count, printable(str(result.path)))
    metrics = [
        {"metric": name, "value": float(f"{value:.6g}")}
        for name, value in summary["metrics"].items()
    ]
    key = _key(summary["name"])
    with _optional():
        artifacts.create_markdown_artifact(_overview(result), f"{key}-summary", "The result")
        artifacts.create_table_artifact(segments, f"{key}-segments", "Each segment's size")
        artifacts.create_table_artifact(metrics, f"{key}-metrics", "The evidence in numbers")
        artifacts.create_image_artifact(picture, f"{key}-sizes", "The largest segments")


def publish_scores(result: ScoreResult) -> None:
    """The findings would quote levels, and the names of small segments give their rows away."""
    columns = result.drift[result.drift["subject"] == "column"].dropna(axis="columns")
    drifted = result.drift[result.drift["drifted"]]
    subjects = (
        drifted["name"].where(drifted["subject"] == "column", "the segments' shares").unique()
    )
    lines = [
        f"## {as_markdown(result.name)}",
        f"**{result.count}**",
        as_markdown(
            f"Drift in {listed(list(subjects), 20)}." if len(subjects) else "No drift found."
        ),
        f"The drift page is at {as_markdown(str(result.page))}",
    ]
    table = columns.drop(columns="subject").head(_MOST_SEGMENTS_LISTED).to_dict("records")
    get_run_logger().info("Scored %s", result.count)
    key = _key(result.name)
    with _optional():
        artifacts.create_markdown_artifact("\n\n".join(lines), f"{key}-scores", "The scoring")
        artifacts.create_table_artifact(table, f"{key}-drift", "Each column's drift")


def publish_rerun(result: RerunResult) -> None:
    lines = (as_markdown(without_cells(line, ())) for line in str(result).splitlines())
    with _optional():
        artifacts.create_markdown_artifact(
            "\n\n".join(lines), f"{_key(result.name)}-rerun", "What differs"
        )


def _key(name: str) -> str:
    """Under one key, Prefect lists the versions from all runs of a spec."""
    return "-".join(re.findall("[a-z0-9]+", name.lower())) or "pyclust"


@contextmanager
def progress_published() -> Iterator[None]:
    """Logs each stage of work as it first starts, and keeps a progress artifact up to date."""
    seen: set[str] = set()
    lock, updated = Lock(), time.monotonic()  # tasks may run side by side
    artifact: Any = None
    with _optional():
        artifact = artifacts.create_progress_artifact(0, description="Starting")

    def show(stage: str, share_done: float) -> None:
        if artifact:
            with _optional():
                artifacts.update_progress_artifact(artifact, round(100 * share_done), stage)

    def hear(stage: str, share_done: float) -> None:
        nonlocal updated
        with lock:
            is_new, is_due = (
                stage not in seen,
                time.monotonic() - updated > _SECONDS_BETWEEN_UPDATES,
            )
            seen.add(stage)
            if is_due:
                updated = math.inf  # until this update is through
        if is_new:
            logger.info("Started: %s", stage)
        if is_due:
            show(as_markdown(stage), share_done)
            updated = time.monotonic()

    logger = get_run_logger()
    with watching_progress(hear):
        yield
    show("Done", 1)


@contextmanager
def _optional() -> Iterator[None]:
    """The run folder is the record, so a server that refuses an artifact does not fail the run."""
    try:
        with temporary_settings({"client.max_retries": 0}):
            yield
    except httpx.HTTPError as error:
        logging.getLogger("prefect.pyclust").warning("An artifact was not saved: %s", error)


def without_cells(message: str, columns: Collection[str]) -> str:
    """Messages put cells and ids in quotes. This ends one before its first quote that is no column.

    Where such a quote ends cannot be told, as a cell may hold quotation marks itself.
    """
    names = "|".join(map(re.escape, sorted(columns, key=len, reverse=True)))
    for quote in re.finditer(rf"(?<!\w)'((?:{names})'(?!\w))?", message):
        if not quote[1]:
            return f"{message[: quote.start()].rstrip(' (')} \N{HORIZONTAL ELLIPSIS}"
    return message


def as_markdown(text: str) -> str:
    """Markdown that shows exactly this text. Prefect's table cells need none: they are plain."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", printable(text).strip())
    # An address becomes a link despite its backslashes, unless an empty comment parts it.
    return re.sub(r"(?i)(?<=\S)(?=\\:\\/|\\@)|(?<=www)(?=\\\.)", "<!---->", escaped)


def _overview(result: RunResult) -> str:
    summary = result.summary
    verdict, *warnings = (
        as_markdown(without_cells(each, result.columns))
        for each in (result.verdict, *summary["warnings"])
    )
    return "\n\n".join(
        [
            f"## {as_markdown(summary['name'])}",
            verdict,
            f"**{result.count}**, by {as_markdown(summary['method'])}",
            *(["### Warnings", "\n".join(f"- {each}" for each in warnings)] if warnings else []),
            f"The full report is at {as_markdown(str(result.report))}",
        ]
    )


def _segments(summary: dict[str, Any]) -> tuple[Roster, pd.Series]:
    """Their names, and their sizes by label."""
    names = [
        name if rows >= _LEAST_ROWS_NAMED else f"Segment {number}"
        for number, name, rows in zip(
            summary["ids"], summary["names"], summary["sizes"], strict=True
        )
    ]
    sizes = pd.Series(summary["sizes"][:_MOST_SEGMENTS_LISTED], dtype=int)
    if summary["unassigned"]:
        sizes.loc[NOISE] = summary["unassigned"]
    return Roster(np.array(summary["ids"]), names), sizes
