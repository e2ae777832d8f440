"""The rows of a SQL query. The connection string is a secret, and stays inside this module."""

import os
import re
from contextlib import suppress

import pyarrow as pa
import sqlalchemy

from pyclust.base.errors import InputError
from pyclust.table.sources.cells import Cells, column_of

_READS = re.compile(r"(\s|--[^\n]*\n|/\*.*?\*/|\()*+(select|with|values|table)\b", re.I | re.S)


def read_query(query: str, connection_env: str) -> Cells:
    """Nothing is committed."""
    if not _READS.match(query):
        raise InputError("The query must be a SELECT.")
    secret = os.environ.get(connection_env)
    if not secret:
        raise InputError(
            f"The environment variable {connection_env} is not set. "
            "Set it to a SQLAlchemy connection URL."
        )
    try:
        with sqlalchemy.create_engine(
            secret, poolclass=sqlalchemy.NullPool
        ).connect() as connection:
            result = connection.execution_options(no_parameters=True).exec_driver_sql(query)
            names, rows = list(result.keys()), result.fetchall()
    except Exception as error:
        cause = _scrubbed(error, secret)
    else:
        columns = zip(*rows, strict=True) if rows else [()] * len(names)
        return Cells(pa.table([column_of(each) for each in columns], names=names))
    # Raised out here, so that the driver's error is not even its context.
    raise InputError(f"The query through {connection_env} failed: {cause}")


def _scrubbed(error: Exception, secret: str) -> str:
    """The driver's first line, without any part of the URL."""
    url = None
    with suppress(Exception):
        url = sqlalchemy.make_url(secret)
    if url is None:
        return "it does not hold a SQLAlchemy connection URL."
    message = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    options = [value for values in url.normalized_query.values() for value in values]
    parts = [secret, url.password, url.username, url.host, url.database, *options]
    # An @ in a password makes its rest look like the host, and drivers quote options one by one.
    pieces = {
        piece for part in parts if part for piece in (part, *re.split(r"[@;=]", part)) if piece
    }
    for piece in sorted(pieces, key=len, reverse=True):
        message = re.sub(rf"(?<!\w){re.escape(piece)}(?!\w)", "***", message)
    return message
