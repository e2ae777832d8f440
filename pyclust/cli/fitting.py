"""The commands that lead from a table to segments."""

import json
from pathlib import Path

from pyclust.cli.arguments import Direct, Overrides, ReadingOverrides, Server, choose_prefect


def init(data: str, /, *, out: Path | None = None, overrides: ReadingOverrides = None) -> None:
    """Read a table and write a commented spec that runs as it is.

    Parameters
    ----------
    data
        The table's file, or a folder, pattern or URL.
    out
        Where to write the spec. By default, in this folder under the table's name.
    """
    from shlex import quote

    from pyclust.spec.starter import write_starter

    spec = write_starter(data, out, overrides or ())
    print(f"Wrote {spec}. Look it over, then: pyclust run {quote(str(spec))}")


def validate(spec: Path, /, *, overrides: Overrides = None) -> None:
    """Check a spec, and its columns against the data.

    Parameters
    ----------
    spec
        The YAML file.
    """
    from pyclust.cli.terminal import print_validation, progress_bar
    from pyclust.pipeline import inputs
    from pyclust.spec.load import load_spec
    from pyclust.workflow.dask_crew import crew_for

    spec_file = load_spec(spec, overrides or ())
    with progress_bar(), crew_for(spec_file.spec.execution):
        source = inputs.read(spec_file)
        prepared = inputs.prepare(spec_file, source)
    print_validation(spec, source, prepared)


def run(
    spec: Path,
    /,
    *,
    out: Path | None = None,
    overrides: Overrides = None,
    previous: str | None = None,
    direct: Direct = False,
    server: Server = None,
) -> None:
    """Run a spec as a Prefect flow, and save the labels, model and report.

    Parameters
    ----------
    spec
        The YAML file.
    out
        The run's folder. By default, a new one under runs/NAME/.
    previous
        An earlier run whose segment numbers and names carry over, or `latest`.
    """
    from pyclust.cli.terminal import print_summary, progress_bar
    from pyclust.workflow import launch

    choose_prefect(direct, server)
    with progress_bar():
        result = launch.run(
            spec,
            out=out,
            overrides=overrides or (),
            previous=previous,
            direct=direct,
            server=server,
        )
    print_summary(result)


def rules(
    data: Path,
    /,
    *,
    labels: str,
    ignore: list[str] | None = None,
    max_rules: int | None = None,
    sql: str | None = None,
    table: str = "data",
) -> None:
    """Explain labels that you bring with short rules.

    Parameters
    ----------
    data
        The table's file.
    labels
        Its column of labels.
    ignore
        A column that no rule may use. May be repeated.
    max_rules
        How many rules there may be. By default, about two per label.
    sql
        Print a query in this dialect instead, such as duckdb or postgres.
    table
        The table that the query reads.
    """
    from pyclust.cli.terminal import warnings_shown
    from pyclust.explain.given_labels import find_rules
    from pyclust.table.names import require_names
    from pyclust.table.read_table import read_table

    with warnings_shown():
        frame = read_table(data)
        require_names([labels, *(ignore or ())], frame.columns)
        found = find_rules(
            frame.drop(columns=list({*(ignore or ())} - {labels})), labels, max_rules=max_rules
        )
    print(found.to_sql(table, sql) if sql else found)


def schema() -> None:
    """Print the spec's JSON Schema, with which editors complete and check specs."""
    from pyclust.spec.model import Spec

    print(json.dumps(Spec.model_json_schema(), indent=2))
