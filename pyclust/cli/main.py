"""The command line. Each command imports what it needs itself, so that `--help` is quick."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from pyclust.base.errors import DriftError, InputError
from pyclust.base.wording import printable
from pyclust.cli.fitting import init, rules, run, schema, validate
from pyclust.cli.serving import serve, ui
from pyclust.cli.stored import diff, rerun, runs, score

DRIFT = 1
MISTAKE = 2
INTERRUPTED = 130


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
_COMMANDS: list[Any] = [init, validate, run, score, rerun, diff, runs, rules, ui, serve, schema]
for place, command in enumerate(_COMMANDS):
    app.command(command, sort_key=place)


def main(arguments: Sequence[str] | None = None) -> None:
    # Being told to stop then unwinds like Ctrl-C, which removes drafts and stops the server.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Spares Python a search for cycles among the objects of all libraries, just before it ends.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a scheduler's locale may lack a level's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (DriftError, InputError, CycloptsError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(DRIFT if isinstance(error, DriftError) else MISTAKE)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)
