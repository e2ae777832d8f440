"""The last step of a run: writing its record."""

import hashlib
import json
import platform
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyclust import _core
from pyclust.explain.roster import UNASSIGNED
from pyclust.methods.clustering import Assignment
from pyclust.pipeline.exports import exports
from pyclust.pipeline.fit import Fit
from pyclust.pipeline.folder import RunFolder
from pyclust.pipeline.result import RunResult, verdict_line
from pyclust.pipeline.run_model import FORMAT_VERSION, RunModel
from pyclust.pipeline.source import Source, settled_method
from pyclust.prepare.preparation import Prepared
from pyclust.report.content import ReportContent
from pyclust.spec import yaml_text
from pyclust.spec.load import SpecFile
from pyclust.spec.starter import relative_path
from pyclust.table.write import write_csv

_LIBRARIES = ("pyclust", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy")


def save(
    folder: RunFolder,
    fit: Fit,
    content: ReportContent,
    pages: dict[str, str],
    timings: dict[str, float],
) -> RunResult:
    spec_file, source, prepared, assignment = (
        fit.spec_file,
        fit.source,
        fit.prepared,
        fit.assignment,
    )
    summary = _summary(spec_file, assignment, content)
    clusters: Any = content.clustering.model
    model = RunModel(
        reading=source.reading.options_for_scoring(),
        preparation=prepared.preparation,
        clusters=clusters,
    )
    files, notes = exports(model, prepared, content, spec_file.spec.sql)
    summary["notes"] = [*summary["notes"], *notes]
    tables = content.tables()
    with folder.writing() as draft:
        if spec_file.spec.report.excel:
            from pyclust.report.workbook import write_workbook  # loaded only when needed

            summary["notes"] += write_workbook(
                draft / "report.xlsx", content.title, verdict_line(summary), summary, tables
            )
        spec = yaml_text.dump(_resolved_spec(spec_file, source, prepared, content, draft))
        for name, text in {"spec.yaml": spec, **pages}.items():
            (draft / name).write_text(text, encoding="utf-8")
        for name, data in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_bytes(data)
        _write_json(draft / "summary.json", summary)
        _write_json(draft / "manifest.json", _manifest(spec_file, source, assignment, timings))
        write_csv(_labels(source, assignment, content.names), draft / "labels.csv")
        model.save(draft / "model")
        (draft / "tables").mkdir()
        for name, table in tables.items():
            write_csv(table, draft / "tables" / f"{name}.csv")
    return RunResult(folder.path, summary, content.columns["column"].tolist())


def _resolved_spec(
    spec_file: SpecFile, source: Source, prepared: Prepared, content: ReportContent, folder: Path
) -> dict[str, Any]:
    """The spec with every default and guess written out. It runs from the run's folder."""
    spec, data, origin = spec_file.spec, spec_file.spec.data, spec_file.source
    kinds = {
        name: kind for name, kind in prepared.shown.kinds.items() if name in source.frame
    } | data.declared_kinds()
    named_by_steps = {name for step in spec.steps for name in step.reads()}
    ignored = [
        name
        for name in prepared.roles.ignorable()
        if name in source.frame and name not in named_by_steps
    ]
    resolved = spec.model_dump(exclude={"sweep", *(() if spec.has_graph else ("graph", "checks"))})
    resolved["data"] |= source.reading.options.model_dump() | {
        "path": relative_path(origin, folder) if isinstance(origin, Path) else None,
        "nodes": spec_file.node_table and relative_path(spec_file.node_table, folder),
        **source.guesses,
        "ignore": [*data.ignore, *ignored],
        "numeric": [name for name in kinds if kinds[name] == "number"],
        "categorical": [name for name in kinds if kinds[name] == "category"],
        "reference_date": prepared.preparation.reference_date,
    }
    algorithm = spec.algorithm.model_copy(update=settled_method(spec_file, prepared).settings())
    resolved["algorithm"] = {"method": algorithm.method, **algorithm.model_dump()}
    resolved["report"]["title"] = content.title
    return resolved


def _labels(source: Source, assignment: Assignment, names: list[str]) -> pd.DataFrame:
    ids, labels = source.ids, assignment.labels
    return pd.DataFrame(
        {
            ids.name: ids.array,
            "cluster": labels,
            "cluster_name": pd.Categorical([*names, UNASSIGNED])[labels],
            "confidence": assignment.confidences.round(4),
            "outlier": assignment.outliers,
        },
        copy=False,
    )


def _summary(spec_file: SpecFile, assignment: Assignment, content: ReportContent) -> dict[str, Any]:
    clustering, choice, evidence = content.clustering, content.clustering.choice, content.evidence
    metrics = {
        choice.criterion: choice.criteria[choice.criterion][choice.chosen],
        "mean_confidence": np.nanmean(assignment.confidences),
        "rule_fidelity": content.rules.fidelity if content.rules else np.nan,
        **evidence.metrics,
        **(content.graph.metrics if content.graph else {}),
    }
    return {
        "name": spec_file.spec.name,
        "method": content.method,
        "verdict": evidence.verdict.level,
        "verdict_reason": evidence.verdict.reason,
        **({"comparison": content.comparison.reason} if content.comparison else {}),
        "rows": len(assignment.labels),
        "n_clusters": clustering.model.n_clusters,
        "runner_up": choice.runner_up,
        "names": content.names,
        "sizes": clustering.sizes.tolist(),
        "unassigned": content.profiles.unassigned,
        "outliers": content.outliers,
        "warnings": content.warnings,
        "notes": clustering.facts,
        "metrics": {name: float(value) for name, value in metrics.items() if np.isfinite(value)},
        "importance": clustering.importance.round(4).to_dict(),
    }


def _manifest(
    spec_file: SpecFile, source: Source, assignment: Assignment, timings: dict[str, float]
) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "data_sha256": source.sha256,
        "labels_sha256": hashlib.sha256(assignment.labels.astype("<i4").tobytes()).hexdigest(),
        "spec_git_commit": _git_commit(spec_file.origin.path),
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "simd_path": _core.simd_path().name,
        "seconds": {step: round(seconds, 3) for step, seconds in timings.items()},
    }


def _git_commit(spec: Path) -> str | None:
    """The commit that is checked out where the spec lies, if any."""
    command = ["git", "-C", str(spec.resolve().parent), "rev-parse", "--verify", "--quiet", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def _write_json(path: Path, values: dict[str, Any]) -> None:
    path.write_text(json.dumps(values, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
