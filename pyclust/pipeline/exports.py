"""The files of a run that other tools read: SQL, and the tree as DOT, JSON and SVG."""

from collections.abc import Callable

from pyclust.base.errors import InputError
from pyclust.explain.rules import Rules
from pyclust.methods.recursive.tables import to_dot
from pyclust.pipeline.run_model import RunModel
from pyclust.prepare.preparation import Prepared
from pyclust.prepare.sql import to_sql
from pyclust.prepare.step import Scoring
from pyclust.report.content import ReportContent
from pyclust.spec.model import Sql


def exports(
    model: RunModel, prepared: Prepared, content: ReportContent, options: Sql
) -> tuple[dict[str, str], list[str]]:
    """Each file's text by its name, and why any is lacking."""
    if (rules := content.rules) is None:
        return {}, []
    writers: dict[str, Callable[[], str]] = {
        "rules.sql": lambda: _rules_sql(rules, model, prepared, options),
        "score.sql": lambda: (
            f"-- EXACT: the labels that the model gives.\n{model.to_sql(**dict(options))}"
        ),
    }
    files, notes = {}, []
    for name, write in writers.items():
        try:
            files[name] = write()
        except InputError as reason:
            notes.append(f"There is no {name}. {reason}")
    if rules.is_exact:
        files |= {"tree.dot": to_dot(rules.tree), "tree.json": rules.tree.model_dump_json(indent=2)}
    if content.tree_picture:
        files["tree.svg"] = content.tree_picture
    return files, notes


def _rules_sql(rules: Rules, model: RunModel, prepared: Prepared, options: Sql) -> str:
    return to_sql(
        prepared.readable_preparation,
        Scoring([], rules.tree.expression()),
        comments=[rules.verdict(), *rules.lines()],
        reading=model.reading,
        **dict(options),
    )
