"""The rows of a SQL query. The connection string is a secret, and stays inside this module."""

import os
import re
import time
from contextlib import suppress

import pyarrow as pa
import sqlalchemy

from pyclust.base.errors import InputError
from pyclust.base.execution import report_progress
from pyclust.table.sources.cells import Cells, column_of

_READS = re.compile(r"(\s|--[^\n]*\n|/\*.*?\*/|\()*+(select|with|values|table)\b", re.I | re.S)

SECONDS_BEFORE_RETRIES = (1, 3, 9)
# Drivers give no codes while they connect. A wrong password is not here: retries could lock it.
_UNREACHABLE = re.compile(
    r"refused|reset by peer|timed out|timeout expired|temporary failure|closed the connection"
    r"|starting up|shutting down|recovery mode|too many (clients|connections)",
    re.I,
)
# The standard's codes for a lost connection, a deadlock and a restart, and SQLite's for a lock.
_PASSING_CODES = ("08", "40001", "40P01", "57P0", "SQLITE_BUSY", "SQLITE_LOCKED")


def read_query(query: str, connection_env: str) -> Cells:
    """Nothing is committed. A failure that may pass is retried, but a mistake is not."""
    if not _READS.match(query):
        raise InputError("The query must be a SELECT.")
    secret = os.environ.get(connection_env)
    if not secret:
        raise InputError(
            f"The environment variable {connection_env} is not set. "
            "Set it to a SQLAlchemy connection URL."
        )
    for pause in (*SECONDS_BEFORE_RETRIES, None):
        try:
            return _fetch(query, secret)
        except Exception as error:
            cause = _scrubbed(error, secret)
            if pause is None or not _may_pass(error):
                break
        report_progress("Retrying the database")
        time.sleep(pause)
    # Raised out here, so that the driver's error is not even its context.
    raise InputError(f"The query through {connection_env} failed: {cause}")


def _fetch(query: str, url: str) -> Cells:
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
        result = connection.execution_options(no_parameters=True).exec_driver_sql(query)
        names, rows = list(result.keys()), result.fetchall()
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return Cells(pa.table([column_of(each) for each in columns], names=names))


def _may_pass(error: Exception) -> bool:
    if not isinstance(error, sqlalchemy.exc.DBAPIError):
        return False
    codes = (getattr(error.orig, name, "") for name in ("sqlstate", "pgcode", "sqlite_errorname"))
    return (
        error.connection_invalidated
        or any(str(code).startswith(_PASSING_CODES) for code in codes)
        or (error.statement is None and bool(_UNREACHABLE.search(str(error.orig))))
    )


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
