"""The steps of scoring a file with a run's model."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from operator import add, attrgetter
from pathlib import Path

import pandas as pd
import pyarrow.parquet

from pyclust.base.drafts import draft_in
from pyclust.base.errors import DriftError, InputError
from pyclust.base.per_batch import PerBatch
from pyclust.base.wording import counted, listed
from pyclust.evaluate.drift import Drift
from pyclust.methods.clustering import Assignment
from pyclust.pipeline.labels import LABEL_COLUMNS, label_table
from pyclust.pipeline.manifest import MANIFEST
from pyclust.pipeline.run_model import NewRows, RunModel
from pyclust.pipeline.steps import Steps
from pyclust.pipeline.stored_run import StoredRun
from pyclust.report.drift_phrases import cell_counts, drift_table, drift_warnings
from pyclust.report.page import render_drift
from pyclust.spec.load import scoring_options
from pyclust.table.files import locate
from pyclust.table.stream import require_data
from pyclust.table.write import write_csv, write_rows

_SUFFIXES = (".csv", ".parquet")


@dataclass(frozen=True, repr=False)
class ScoreResult:
    name: str  # of the spec
    path: Path
    page: Path
    drift: pd.DataFrame  # a line per column and per segment
    warnings: list[str]
    count: str  # such as "3,000 rows: 2 outliers, 12 blank cells, 0 cells with a new level"
    past_limit: list[str]

    def require_within_limit(self) -> None:
        if self.past_limit:
            raise DriftError(
                f"The drift limit is reached by {listed(self.past_limit)}, so no labels were "
                f"written. See {self.page}"
            )

    def __repr__(self) -> str:
        return f"<ScoreResult: {self.count}, at {self.path}>"


class ScoringJob:
    def __init__(self, run: Path, data: str, out: Path, overrides: Sequence[str]) -> None:
        """Fails now on the mistakes that show without reading the data."""
        self._run, self._data, self._out = StoredRun.open(run), locate(data), out.resolve()
        self._reading, self._drift, self.execution = scoring_options(
            overrides, self._run.model.drift
        )
        self._page, self._table = (self._out.with_suffix(f".drift.{it}") for it in ("html", "csv"))
        require_data(self._data)
        self._check_out(out)

    def do(self, steps: Steps) -> ScoreResult:
        model, roster = self._run.model, self._run.model.roster
        new = steps.run("read", model.take_in, str(self._data), self._reading)
        assignments, outliers = steps.run("label", _label, model, new)
        labels = assignments.derive(attrgetter("labels"))
        drift = steps.run("drift", Drift.of, model.baseline, new.table, labels, self._drift)
        result = ScoreResult(
            drift=drift_table(drift, roster),
            warnings=[*new.warnings, *drift_warnings(drift, roster)],
            name=self._run.result.summary["name"],
            path=self._out,
            page=self._page,
            count=f"{counted(drift.rows, 'row')}: {counted(outliers, 'outlier')}, "
            + cell_counts(drift),
            past_limit=drift.past_limit,
        )
        page = render_drift(
            drift,
            roster,
            model.baseline,
            title=result.name,
            source=self._data.name,
            run=self._run.path.resolve().name,
            outliers=outliers,
            warnings=result.warnings,
        )
        lines = new.ids.derive(partial(label_table, roster=roster), assignments)
        steps.run("save", self._save, result, page, lines)
        return result

    def _save(self, result: ScoreResult, page: str, lines: PerBatch[pd.DataFrame]) -> None:
        """No file is replaced before all are written."""
        writers: dict[Path, Callable[[Path], object]] = {
            self._page: lambda path: path.write_text(page, encoding="utf-8"),
            self._table: partial(write_csv, result.drift),
        }
        if not result.past_limit:
            writers[self._out] = partial(write_rows, lines, suffix=self._out.suffix.lower())
        try:
            with ExitStack() as stack:
                drafts = {path: stack.enter_context(draft_in(path.parent)) for path in writers}
                for path, write in writers.items():
                    write(drafts[path])
                for path, draft in drafts.items():
                    draft.replace(path)
        except OSError as error:
            raise InputError(f"The labels could not be saved at {self._out}: {error}") from None

    def _check_out(self, given: Path) -> None:
        out = self._out
        if out.suffix.lower() not in _SUFFIXES:
            raise InputError(f"--out should end in .csv or .parquet, but is {given}.")
        if (data := Path(str(self._data)).resolve()) in (out, self._table):
            raise InputError(f"The labels would replace the data in {self._data}. Name a new file.")
        if out.is_relative_to(data) or out.match(str(data)):
            raise InputError(
                f"{given} would become part of the data in {self._data}. Put it elsewhere."
            )
        if out.stem == "labels" and out.with_name(MANIFEST).exists():
            raise InputError(f"{given} belongs to a run, which never changes. Name a new file.")
        if out.exists() and not _is_replaceable(out):
            raise InputError(f"{given} exists, and holds no earlier scores. Name a new file.")
        if self._table.exists() and not _is_drift_table(self._table):
            raise InputError(f"The drift table would replace {self._table}. Name a new file.")


def _label(model: RunModel, new: NewRows) -> tuple[PerBatch[Assignment], int]:
    """And the count of outliers."""
    assignments = model.assign(new, "confidences")
    return assignments, assignments.derive(lambda it: int(it.outliers.sum())).merged(add)


def _is_drift_table(path: Path) -> bool:
    try:
        return list(pd.read_csv(path, nrows=0))[:3] == ["subject", "name", "drift"]
    except OSError, ValueError:
        return False


def _is_replaceable(path: Path) -> bool:
    try:
        if path.is_file() and not path.stat().st_size:
            return True
        if path.suffix.lower() == ".parquet":
            names = pyarrow.parquet.read_schema(path).names
        else:
            names = list(pd.read_csv(path, nrows=0))
    except OSError, ValueError:
        return False
    return tuple(names[1:]) == LABEL_COLUMNS
