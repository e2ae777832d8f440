"""The last step of a run: writing its record."""

import json
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pyclust.evaluate.baseline import Baseline
from pyclust.pipeline.exports import exports
from pyclust.pipeline.fit import Fit
from pyclust.pipeline.folder import RunFolder
from pyclust.pipeline.labels import label_table
from pyclust.pipeline.manifest import MANIFEST, Manifest
from pyclust.pipeline.result import RunResult, verdict_line
from pyclust.pipeline.run_model import RunModel
from pyclust.report.content import ReportContent
from pyclust.spec import yaml_text
from pyclust.spec.starter import relative_path
from pyclust.table.conform import with_kinds
from pyclust.table.read import Query
from pyclust.table.write import suffix_for, write_csv, write_rows


class History(NamedTuple):
    """How a run came about, beyond its spec and data."""

    previous: Path | None
    timings: dict[str, float]
    from_cache: list[str]


def save(
    folder: RunFolder, fit: Fit, content: ReportContent, pages: dict[str, str], history: History
) -> RunResult:
    spec_file, source, suffix = fit.spec_file, fit.source, suffix_for(fit.source.rows)
    summary, model = _summary(fit, content), _model(fit, content)
    files, notes = exports(model, fit.prepared, content, spec_file.spec.sql)
    summary["notes"] = [*summary["notes"], *notes]
    tables = content.tables()
    spec = yaml_text.dump(_resolved_spec(fit, content, history.previous, folder.path))
    manifest = Manifest.of(
        spec_file, source, spec, fit.all_labels, history.timings, history.from_cache
    )
    with folder.writing() as draft:
        if spec_file.spec.report.excel:
            from pyclust.report.workbook import write_workbook  # loaded only when needed

            summary["notes"] += write_workbook(
                draft / "report.xlsx", content.title, verdict_line(summary), summary, tables
            )
        texts = {
            "spec.yaml": spec,
            "summary.json": json.dumps(summary, indent=2, ensure_ascii=False) + "\n",
            **pages,
        }
        for name, data in ({name: it.encode() for name, it in texts.items()} | files).items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_bytes(data)
        labels = source.ids.derive(partial(label_table, roster=content.roster), fit.assignments)
        write_rows(labels, draft / f"labels{suffix}", suffix)
        model.save(draft / "model")
        (draft / "tables").mkdir()
        for name, table in tables.items():
            write_csv(table, draft / "tables" / f"{name}.csv")
        if content.nesting and content.nesting.levels.is_streamed:
            write_rows(content.nesting.levels, draft / "tables" / f"levels{suffix}", suffix)
        # Last, so that not even a draft passes for a run before it is whole.
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return RunResult(folder.path, summary, content.columns["column"].tolist(), history.from_cache)


def _model(fit: Fit, content: ReportContent) -> RunModel:
    source, preparation, roster = fit.source, fit.prepared.preparation, content.roster
    # A step may read the id. New rows have new ids, which is no drift.
    watched = {name: it for name, it in preparation.sources.items() if name != source.id_column}
    table = with_kinds(source.table, watched if source.subject is None else {})
    sizes = [*fit.clustering.sizes.tolist(), content.profiles.unassigned]
    clusters: Any = fit.clustering.model
    return RunModel(
        reading=source.reading.options_for_scoring(),
        id_column=source.id_column,
        preparation=preparation,
        clusters=clusters,
        numbers=roster.numbers.tolist(),
        names=roster.names,
        highest_number_ever=roster.next_number - 1,
        baseline=Baseline.of(table, sizes, content.outliers),
        drift=fit.spec_file.spec.drift,
    )


def _resolved_spec(
    fit: Fit, content: ReportContent, previous: Path | None, folder: Path
) -> dict[str, Any]:
    """The spec with every default and guess written out. It runs from the run's folder."""
    spec_file, source, prepared = fit.spec_file, fit.source, fit.prepared
    spec, data, origin = spec_file.spec, spec_file.spec.data, spec_file.source
    kinds = {
        name: kind for name, kind in prepared.shown.kinds.items() if name in source.frame
    } | data.declared_kinds()
    named_by_steps = {name for step in spec.steps for name in step.reads()}
    ignored = [
        name
        for name in prepared.roles.ignorable()
        if name in source.reading.columns and name not in named_by_steps
    ]
    resolved = spec.model_dump(exclude={"sweep", *(() if spec.has_graph else ("graph", "checks"))})
    resolved["data"] |= source.reading.options.model_dump() | {
        "path": None if isinstance(origin, Query) else relative_path(origin, folder),
        "nodes": spec_file.node_table and relative_path(spec_file.node_table, folder),
        **source.guesses,
        "ignore": [*data.ignore, *ignored],
        "numeric": [name for name in kinds if kinds[name] == "number"],
        "categorical": [name for name in kinds if kinds[name] == "category"],
        "reference_date": prepared.preparation.reference_date,
    }
    algorithm = spec.algorithm.model_copy(update=fit.method.settings())
    resolved["algorithm"] = {"method": algorithm.method, **algorithm.model_dump()}
    resolved["previous"] = previous and relative_path(previous, folder)
    resolved["report"]["title"] = content.title
    return resolved


def _summary(fit: Fit, content: ReportContent) -> dict[str, Any]:
    clustering, choice, evidence = content.clustering, content.clustering.choice, content.evidence
    metrics = {
        choice.criterion: choice.criteria[choice.criterion][choice.chosen],
        "mean_confidence": fit.mean_confidence,
        "rule_fidelity": content.rules.fidelity if content.rules else np.nan,
        **evidence.metrics,
        **(content.graph.metrics if content.graph else {}),
    }
    return {
        "name": fit.spec_file.spec.name,
        "method": content.method,
        "verdict": evidence.verdict.level,
        "verdict_reason": evidence.verdict.reason,
        **({"comparison": content.comparison.reason} if content.comparison else {}),
        "rows": fit.source.rows,
        "n_clusters": clustering.model.n_clusters,
        "runner_up": choice.runner_up,
        "ids": content.roster.numbers.tolist(),
        "names": content.names,
        "sizes": clustering.sizes.tolist(),
        "unassigned": content.profiles.unassigned,
        "outliers": content.outliers,
        **(
            {"changes": [changes.overview, *changes.events]} if (changes := content.changes) else {}
        ),
        "warnings": content.warnings,
        "notes": clustering.facts,
        "metrics": {name: float(value) for name, value in metrics.items() if np.isfinite(value)},
        "importance": clustering.importance.round(4).to_dict(),
    }
