"""The steps of a run, in order. The Prefect flow and a direct run both come through here."""

import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from pyclust.base.execution import report_progress, using_threads
from pyclust.pipeline import explanation, graph_analysis, inputs, record
from pyclust.pipeline.fit import fit
from pyclust.pipeline.folder import RunFolder
from pyclust.pipeline.result import RunResult
from pyclust.report.page import render_report
from pyclust.spec.load import SpecFile

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# Does one named step, which takes no arguments, and returns its result.
Runner = Callable[[str, Callable[[], Any]], Any]


def run_directly(name: str, work: Callable[[], Result]) -> Result:
    return work()


def run_steps(spec_file: SpecFile, folder: RunFolder, runner: Runner = run_directly) -> RunResult:
    timings: dict[str, float] = {}

    def step(
        name: str,
        function: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        report_progress(name)
        start = time.perf_counter()
        result: Result = runner(name, lambda: function(*args, **kwargs))
        timings[name] = time.perf_counter() - start
        return result

    with using_threads(spec_file.spec.method().n_threads):
        source = step("read", inputs.read, spec_file)
        prepared = step("prepare", inputs.prepare, spec_file, source)
        fitted = step("fit", fit, spec_file, source, prepared)
        graph = rules = None
        if spec_file.spec.has_graph:
            graph = step(
                "graph", graph_analysis.analyse, spec_file, source, prepared, fitted.clustering
            )
        if source.subject is None:
            rules = step("rules", explanation.find_rules, fitted)
        content = step("explain", explanation.explain, fitted, None, graph, rules)
        page = step("report", render_report, content)
        return step("save", record.save, folder, fitted, content, page, timings)
