"""The arguments that several commands take."""

import sys
from typing import Annotated

from cyclopts import Parameter, validators

UI_PORT = 4200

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
Direct = Annotated[
    bool, Parameter(help="Run the same steps without Prefect, which saves its start-up.")
]
Server = Annotated[
    str | None,
    Parameter(help="The URL of a Prefect API to report to. By default, a server on this machine."),
]


def choose_prefect(direct: bool, server: str | None) -> None:
    """Without --server, the user's own Prefect settings play no part."""
    from pyclust.workflow.privacy import ignore_users_prefect

    if server:
        print(f"Reporting to the Prefect server at {server}", file=sys.stderr)
    elif not direct:
        ignore_users_prefect()
