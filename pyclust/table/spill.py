"""Typing the partitions of a table into the scratch, so that they agree with each other."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from pyclust.base.crew import current_crew
from pyclust.base.errors import InputError
from pyclust.base.execution import report_progress
from pyclust.base.scratch import Scratch
from pyclust.table.agreement import Findings
from pyclust.table.columns import Table
from pyclust.table.convert import from_frame
from pyclust.table.disputes import Tally, pooled, tally_of, verdict
from pyclust.table.files import File
from pyclust.table.options import ReadOptions, for_column
from pyclust.table.partitions import Partition
from pyclust.table.read import Reading
from pyclust.table.request import Request
from pyclust.table.sources.cells import NoRowsError

Job = tuple[int, Partition]


class Chunk(NamedTuple):
    table: Table
    ids: pd.Series | None


@dataclass(frozen=True)
class Spiller:
    options: ReadOptions
    request: Request
    id_column: str | None
    reads_id: bool
    most_levels: float
    batch_bytes: int
    scratch: Scratch
    key: str = ""

    def spill(self, job: Job) -> tuple[Findings, list[int]]:
        """It gives the rows of each of the partition's batches."""
        number, partition = job
        findings, footer = Findings(), None
        sizes: list[int] = []
        with suppress(NoRowsError):  # Spark writes files without rows
            for reading in partition.readings(self.options, self.request, self.batch_bytes):
                chunk, found = self._chunk(partition.file, reading)
                self.scratch.put(f"{self.key}-{number}-{len(sizes)}", chunk)
                findings.add(found, self.most_levels, is_same_file=True)
                sizes.append(chunk.table.rows)
                footer = reading.options.footer_rows  # only the last block has looked for one
        findings.options = [
            it.model_copy(update={"footer_rows": footer}) for it in findings.options
        ]
        return findings, sizes

    def try_to_spill(self, job: Job) -> tuple[Findings, list[int]] | InputError:
        try:
            return self.spill(job)
        except InputError as error:
            return error

    def tally(self, names: Sequence[str], partition: Partition) -> dict[str, Tally]:
        request = replace(self.request, kinds=dict.fromkeys(names, "verbatim"), skipped=None)
        tallies: dict[str, Tally] = {}
        with suppress(NoRowsError):
            for reading in partition.readings(self.options, request, self.batch_bytes):
                _add(tallies, {name: tally_of(cells) for name, cells in reading.frame.items()})
        return tallies

    def _chunk(self, file: File, reading: Reading) -> tuple[Chunk, Findings]:
        frame, ids = reading.frame, reading.frame.get(self.id_column)
        table = from_frame(frame if self.reads_id or ids is None else frame.drop(columns=ids.name))
        too_varied = {
            it for it, each in table.categories.items() if len(each.levels) > self.most_levels
        }
        table = table.select(name for name in table.columns if name not in too_varied)
        findings = Findings.of(file.name, reading, table)
        findings.too_varied = too_varied
        findings.id_types = set() if ids is None else {str(ids.dtype)}
        return Chunk(table, ids), findings


def spill_all(
    spiller: Spiller, partitions: Sequence[Partition]
) -> tuple[Spiller, Findings, list[list[int]]]:
    """Each partition speaks for itself. If they disagree, or one is in doubt, they are all read
    again with what the others have shown. That can bring further disagreement to light."""
    jobs, crew = list(enumerate(partitions)), current_crew()
    while True:
        spiller = replace(spiller, key=uuid.uuid4().hex)
        findings, sizes, failures = Findings(), [], []
        for job, outcome in zip(jobs, crew.map(spiller.try_to_spill, jobs), strict=True):
            report_progress("Reading", job[0] / len(jobs))
            if isinstance(outcome, InputError):
                failures.append((job, outcome))
            else:
                findings.add(outcome[0], spiller.most_levels)
                sizes.append(outcome[1])
        wiser = _with_findings(spiller, findings, is_in_doubt=bool(failures))
        if wiser == spiller and not failures:
            wiser = _with_verdicts(spiller, findings, partitions)
        if wiser == spiller:
            if failures:
                raise failures[0][1]
            return spiller, findings, sizes
        list(crew.map(wiser.spill, [job for job, _ in failures[:1]]))  # a damaged one fails now
        crew.everywhere(partial(spiller.scratch.discard, f"{spiller.key}-"))
        spiller = wiser


def _with_findings(spiller: Spiller, findings: Findings, *, is_in_doubt: bool) -> Spiller:
    request = spiller.request
    if findings.is_respelt and not set(findings.names) <= set(request.names):
        request = replace(request, names=[*request.names, *findings.names])
    if findings.has_rare_footers:
        request = replace(request, expects_notes=False)
    if (
        findings.names
        and request.elsewhere is None
        and (is_in_doubt or findings.has_wrong_assumptions)
    ):
        request = replace(request, elsewhere=findings.fallbacks(request.earlier))
    return replace(spiller, request=request)


def _with_verdicts(spiller: Spiller, findings: Findings, parts: Sequence[Partition]) -> Spiller:
    request, options = spiller.request, spiller.options
    names = [name for name in findings.disputed if name not in request.kinds]
    if not names or findings.parts == 1:
        return spiller
    tallies: dict[str, Tally] = {}
    for found in current_crew().map(partial(spiller.tally, names), parts):
        _add(tallies, found)
    kinds = dict(request.kinds)
    missing = {name: for_column(options.missing, name) or [] for name in findings.columns}
    for name in names:
        kinds[name], blanks = verdict(name, tallies[name], options, uses_na=findings.uses_na)
        missing[name] = [*missing[name], *blanks]
    options = options.model_copy(update={"missing": missing})
    return replace(spiller, request=replace(request, kinds=kinds), options=options)


def _add(tallies: dict[str, Tally], further: dict[str, Tally]) -> None:
    for name, tally in further.items():
        tallies[name] = pooled([tallies[name], tally]) if name in tallies else tally
