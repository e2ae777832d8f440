"""The steps of a run that try a spec's variants and choose one."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pyclust.base.arrays import Integers
from pyclust.base.crew import current_crew
from pyclust.base.errors import InputError
from pyclust.base.per_batch import PerBatch
from pyclust.evaluate.comparison import Comparison, Contender
from pyclust.evaluate.evidence import Evidence
from pyclust.pipeline import inputs
from pyclust.pipeline.evaluation import gather_evidence
from pyclust.pipeline.fit import fit
from pyclust.pipeline.source import Source
from pyclust.pipeline.steps import Steps
from pyclust.prepare.preparation import Prepared
from pyclust.spec.load import SpecFile
from pyclust.spec.sweep import Choice
from pyclust.table.batches import Batches

_MOST_ROWS_IN_A_GRAPH = 1_000_000


class Chosen(NamedTuple):
    variant: int
    evidence: Evidence
    comparison: Comparison


def source_for(variant: SpecFile, first: SpecFile, source: Source) -> Source:
    if inputs.reads_alike(first, variant):
        return source
    return inputs.read(replace(variant, variants=first.variants))


def compare_variants(first: SpecFile, source: Source, prepared: Prepared, steps: Steps) -> Chosen:
    """The first variant, which has been read and prepared, is the footing for all."""

    # A streamed table's sources are only recipes, and a worker must not make any of its own.
    sources = [(first, source)]
    for _, variant in first.variants if source.stream else ():
        if not any(inputs.reads_alike(known, variant) for known, _ in sources):
            sources.append((variant, source_for(variant, first, source)))
    contend = partial(_contend, sources, prepared.rows, _favourite(prepared.inputs))

    unsuited = {
        str(choice): objection
        for choice, variant in first.variants
        if choice.is_automatic and (objection := _objection(variant, prepared.inputs))
    }
    tried = [(choice, variant) for choice, variant in first.variants if str(choice) not in unsuited]
    works = [partial(contend, *each) for each in tried]
    # With many batches, each pass of each variant fans out instead.
    is_small = source.stream is not None and source.table.tables.count <= current_crew().size
    outcomes = steps.run_together("try", works, travel=is_small)
    finished, failed = [], {}
    for (choice, variant), outcome in zip(tried, outcomes, strict=True):
        if isinstance(outcome, Contender):
            finished.append((variant, outcome))
        else:
            failed[str(choice)] = str(outcome)
    if not finished:
        raise next(each for each in outcomes if isinstance(each, InputError))

    footing = prepared.shown.select(
        [name for name in prepared.shown.kinds if name not in prepared.described]
    )
    comparison = steps.run(
        "compare", Comparison.of, [each for _, each in finished], footing, unsuited, failed
    )
    winner, contender = finished[comparison.winner]
    variants = [variant for _, variant in first.variants]
    return Chosen(variants.index(winner), contender.evidence, comparison)


def _contend(
    sources: list[tuple[SpecFile, Source]],
    footing_rows: PerBatch[Integers] | None,
    favourite: str,
    choice: Choice,
    variant: SpecFile,
) -> Contender | InputError:
    """Only labels and evidence are kept: a fit can be far larger than its table."""
    alike = (source for known, source in sources if inputs.reads_alike(known, variant))
    own = next(alike, None) or source_for(variant, *sources[0])
    try:
        fitted = fit(variant, own, inputs.prepare(variant, own))
    except InputError as error:
        return error
    labels = fitted.all_labels
    return Contender(
        str(choice),
        fitted.method.description,
        labels.derive(np.take, footing_rows) if footing_rows else labels,
        gather_evidence(fitted, Steps()),
        choice.is_automatic and variant.spec.algorithm.method == favourite,
    )


def _favourite(table: Batches) -> str:
    if not table.summary.categories and table.rows <= _MOST_ROWS_IN_A_GRAPH:
        return "roundtrip"
    return "twostep" if table.summary.numbers else "mcdc"


def _objection(variant: SpecFile, table: Batches) -> str:
    """Why the variant's method does not suit the table, if it does not."""
    numbers, categories = len(table.summary.numbers), len(table.summary.categories)
    match variant.spec.data.kind, variant.spec.algorithm.method:
        case "table", "mcdc" if not categories:
            return "It is made for categories, and the table has none."
        case "table", "roundtrip" if 2 * categories > numbers:
            return "It goes by distances, and over a third of the columns are categories."
        case "table", "roundtrip" if table.rows > _MOST_ROWS_IN_A_GRAPH:
            return f"It would be slow on over {_MOST_ROWS_IN_A_GRAPH:,} rows."
    return ""
