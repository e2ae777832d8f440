"""The steps of a run, in order. The Prefect flow and a direct run both come through here."""

from collections.abc import Sequence
from pathlib import Path

from pyclust.base.crew import Execution
from pyclust.base.execution import using_threads
from pyclust.pipeline import explanation, graph_analysis, inputs, record
from pyclust.pipeline.cache import Cache
from pyclust.pipeline.evaluation import gather_evidence
from pyclust.pipeline.fit import Fit, cluster
from pyclust.pipeline.folder import RunFolder
from pyclust.pipeline.previous import pair_with, previous_run
from pyclust.pipeline.result import RunResult
from pyclust.pipeline.steps import Steps
from pyclust.pipeline.sweep import compare_variants, source_for
from pyclust.report.page import render_pages
from pyclust.spec.load import load_spec


class RunJob:
    def __init__(self, spec: Path, out: Path | None, overrides: Sequence[str]) -> None:
        """Fails now on the mistakes that show without reading the data."""
        self._spec_file = load_spec(spec, overrides)
        self._folder = RunFolder(self._spec_file.spec.name, out)
        self._spec_file.require_data()
        self._earlier = previous_run(self._spec_file)

    @property
    def execution(self) -> Execution:
        return self._spec_file.spec.execution

    def do(self, steps: Steps) -> RunResult:
        with using_threads(self._spec_file.spec.method().n_threads):
            return self._do(steps, Cache())

    def _do(self, steps: Steps, cache: Cache) -> RunResult:
        spec_file = self._spec_file
        source = steps.run("read", inputs.read, spec_file)
        prepared = steps.run("prepare", inputs.prepare, spec_file, source)
        previous = evidence = comparison = graph = rules = None
        if self._earlier:
            previous = steps.run("previous", pair_with, self._earlier, spec_file, source)
        if len(spec_file.variants) > 1:
            compare = cache.keeping("comparison", spec_file, source, compare_variants)
            winner, evidence, comparison = compare(spec_file, source, prepared, steps)
            first, (_, spec_file) = spec_file, spec_file.variants[winner]
            source = source_for(spec_file, first, source)
            prepared = inputs.prepare(spec_file, source)

        fitting = cache.keeping("fit", spec_file, source, cluster)
        clustering = steps.run("fit", fitting, spec_file, source, prepared)
        fit = Fit(spec_file, source, prepared, clustering)
        if evidence is None:
            evidence = cache.keeping("evidence", spec_file, source, gather_evidence)(fit, steps)
        if spec_file.spec.has_graph and fit.is_on_all_rows:
            graph = steps.run(
                "graph", graph_analysis.analyse, spec_file, source, prepared, clustering
            )
        if source.subject is None:
            finding = cache.keeping("rules", spec_file, source, explanation.find_rules)
            rules = steps.run("rules", finding, fit)

        content = steps.run(
            "explain", explanation.explain, fit, evidence, comparison, graph, rules, previous
        )
        pages = steps.run("report", render_pages, content)
        history = record.History(
            previous.run.path if previous else None, steps.timings, cache.reused
        )
        return steps.run("save", record.save, self._folder, fit, content, pages, history)
