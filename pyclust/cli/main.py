"""The commands. Each imports what it needs itself, so that `--help` is quick."""

import json
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter, validators

from pyclust.base.errors import InputError
from pyclust.base.wording import printable

MISTAKE = 2
INTERRUPTED = 130
UI_PORT = 4200


def _version() -> str:
    from pyclust.base.version import __version__

    return __version__


app = App(
    name="pyclust",
    help="From a messy table to segments that you can defend, explain and reproduce.",
    version=_version,
    default_parameter=Parameter(negative=()),
    help_format="plaintext",
    suppress_keyboard_interrupt=False,
)

Overrides = Annotated[
    list[str] | None,
    Parameter(name="--set", help="KEY=VALUE for the spec, such as algorithm.n_clusters=4."),
]
ReadingOverrides = Annotated[
    list[str] | None,
    Parameter(name="--set", help="KEY=VALUE on how to read the table, such as data.sheet=Sales."),
]
Port = Annotated[
    int,
    Parameter(
        help="The UI's port. 0 takes any free one.", validator=validators.Number(gte=0, lt=2**16)
    ),
]


@app.command(sort_key=1)
def init(data: Path, /, *, out: Path | None = None, overrides: ReadingOverrides = None) -> None:
    """Read a table and write a commented spec that runs as it is.

    Parameters
    ----------
    data
        The table's file.
    out
        Where to write the spec. By default, in this folder under the table's name.
    """
    from shlex import quote

    from pyclust.spec.starter import write_starter

    spec = write_starter(data, out, overrides or ())
    print(f"Wrote {spec}. Look it over, then: pyclust run {quote(str(spec))}")


@app.command(sort_key=2)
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

    spec_file = load_spec(spec, overrides or ())
    with progress_bar():
        source = inputs.read(spec_file)
        prepared = inputs.prepare(spec_file, source)
    print_validation(spec, source, prepared)


@app.command(sort_key=3)
def run(
    spec: Path,
    /,
    *,
    out: Path | None = None,
    overrides: Overrides = None,
    direct: bool = False,
    server: str | None = None,
) -> None:
    """Run a spec as a Prefect flow, and save the labels, model and report.

    Parameters
    ----------
    spec
        The YAML file.
    out
        The run's folder. By default, a new one under runs/NAME/.
    direct
        Run the same steps without Prefect, which saves its start-up.
    server
        The URL of a Prefect API to report to. By default, a server on this machine.
    """
    from pyclust.cli.terminal import print_summary, progress_bar
    from pyclust.workflow import launch, privacy

    if server:
        print(f"Reporting to the Prefect server at {server}", file=sys.stderr)
    elif not direct:
        privacy.ignore_users_prefect()
    with progress_bar():
        result = launch.run(spec, out=out, overrides=overrides or (), direct=direct, server=server)
    print_summary(result)


@app.command(sort_key=4)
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
    from pyclust.table.read import read_table

    with warnings_shown():
        frame = read_table(data)
        require_names([labels, *(ignore or ())], frame.columns)
        found = find_rules(
            frame.drop(columns=list({*(ignore or ())} - {labels})), labels, max_rules=max_rules
        )
    print(found.to_sql(table, sql) if sql else found)


@app.command(sort_key=5)
def ui(*, port: Port = UI_PORT) -> None:
    """Show your runs in Prefect's UI, on this machine only. While it is up, runs start faster."""
    from pyclust.workflow.privacy import ignore_users_prefect

    ignore_users_prefect()
    from pyclust.cli.lasting import show_ui

    show_ui(port)


@app.command(sort_key=6)
def serve(
    spec: Path,
    /,
    *,
    cron: str | None = None,
    timezone: str = "UTC",
    overrides: Overrides = None,
    port: Port = UI_PORT,
    server: str | None = None,
) -> None:
    """Keep a spec ready as a Prefect deployment, to run on a schedule or from a form in the UI.

    Parameters
    ----------
    spec
        The YAML file. Each run reads it anew.
    cron
        When to run, such as "0 6 * * 1" for Mondays at six.
    timezone
        That of the schedule, such as Europe/Berlin.
    server
        The URL of a Prefect API to deploy to. By default, the server of `pyclust ui`, which is
        started if it is not up.
    """
    from pyclust.spec.load import load_spec
    from pyclust.workflow import privacy

    spec_file = load_spec(spec, overrides or ())
    spec_file.require_data()
    if server:
        privacy.switch_off_telemetry()
    else:
        privacy.ignore_users_prefect()
    from pyclust.cli.lasting import serve_spec
    from pyclust.workflow.serving import cron_schedule

    schedule = None if cron is None else cron_schedule(cron, timezone)
    serve_spec(spec_file, overrides or (), schedule, port, server)


@app.command(sort_key=7)
def schema() -> None:
    """Print the spec's JSON Schema, with which editors complete and check specs."""
    from pyclust.spec.model import Spec

    print(json.dumps(Spec.model_json_schema(), indent=2))


def main(arguments: Sequence[str] | None = None) -> None:
    # Being told to stop then unwinds like Ctrl-C, which removes drafts and stops the server.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, CycloptsError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(MISTAKE)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)
