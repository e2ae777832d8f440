"""The files of a run that other tools read: SQL, the charts, and the tree as DOT, JSON and SVG."""

from collections.abc import Callable

from pyclust.base.errors import InputError
from pyclust.explain.roster import Roster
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
) -> tuple[dict[str, bytes], list[str]]:
    """Each file by its path in the run's folder, and why any is lacking."""
    texts, notes = _rule_files(model, prepared, content, options)
    files = {name: text.encode() for name, text in texts.items()}
    if tree := content.charts.get("tree"):
        files["tree.svg"] = tree.file("svg")
    for format in set(content.options.charts):
        for name, chart in content.charts.items():
            files[f"charts/{name}.{format}"] = chart.file(format)
    return files, notes


def _rule_files(
    model: RunModel, prepared: Prepared, content: ReportContent, options: Sql
) -> tuple[dict[str, str], list[str]]:
    if (rules := content.rules) is None:
        return {}, []
    writers: dict[str, Callable[[], str]] = {
        "rules.sql": lambda: _rules_sql(rules, content.roster, model, prepared, options),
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
        files["tree.dot"] = to_dot(rules.tree, content.roster.title)
        nodes = [
            node if node.label is None else node.replace(label=content.roster.number(node.label))
            for node in rules.tree.nodes
        ]
        files["tree.json"] = rules.tree.replace(nodes=nodes).model_dump_json(indent=2)
    return files, notes


def _rules_sql(
    rules: Rules, roster: Roster, model: RunModel, prepared: Prepared, options: Sql
) -> str:
    return to_sql(
        prepared.readable_preparation,
        Scoring([], rules.tree.expression(roster.number)),
        comments=[rules.verdict(), *rules.lines(roster.title)],
        reading=model.reading,
        **dict(options),
    )
