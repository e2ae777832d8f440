"""The steps of a run, in order. The Prefect flow and a direct run both come through here."""

from pyclust.base.execution import using_threads
from pyclust.pipeline import explanation, graph_analysis, inputs, record
from pyclust.pipeline.evaluation import gather_evidence
from pyclust.pipeline.fit import fit
from pyclust.pipeline.folder import RunFolder
from pyclust.pipeline.result import RunResult
from pyclust.pipeline.steps import Steps
from pyclust.pipeline.sweep import choose
from pyclust.report.page import render_pages
from pyclust.spec.load import SpecFile


def run_steps(spec_file: SpecFile, folder: RunFolder, steps: Steps) -> RunResult:
    with using_threads(spec_file.spec.method().n_threads):
        source = steps.run("read", inputs.read, spec_file)
        prepared = steps.run("prepare", inputs.prepare, spec_file, source)
        evidence = comparison = None
        if len(spec_file.variants) > 1:
            spec_file, source, evidence, comparison = choose(spec_file, source, prepared, steps)
            prepared = inputs.prepare(spec_file, source)
        fitted = steps.run("fit", fit, spec_file, source, prepared)
        evidence = evidence or gather_evidence(fitted, steps)
        graph = rules = None
        if spec_file.spec.has_graph:
            graph = steps.run(
                "graph", graph_analysis.analyse, spec_file, source, prepared, fitted.clustering
            )
        if source.subject is None:
            rules = steps.run("rules", explanation.find_rules, fitted)
        content = steps.run(
            "explain", explanation.explain, fitted, evidence, comparison, graph, rules
        )
        pages = steps.run("report", render_pages, content)
        return steps.run("save", record.save, folder, fitted, content, pages, steps.timings)
