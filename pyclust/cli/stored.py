"""The commands that work on stored runs."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from pyclust.base.errors import InputError
from pyclust.base.wording import printable
from pyclust.cli.arguments import Direct, Server, choose_prefect


def score(
    run: Path,
    data: str,
    /,
    *,
    out: Path,
    overrides: Annotated[list[str] | None, Parameter(name="--set")] = None,
    direct: Direct = False,
    server: Server = None,
) -> None:
    """Label new rows with a run's model, and report their drift.

    Parameters
    ----------
    run
        A run's folder, or a folder of runs for its newest.
    data
        The file with the rows, or a folder, pattern or URL.
    out
        The .csv or .parquet file for the labels. The drift page is saved beside it.
    overrides
        KEY=VALUE on drift, execution or reading, such as drift.limit=0.25 or data.sheet=May.
    """
    from pyclust.cli.terminal import print_scores, progress_bar
    from pyclust.workflow import launch

    choose_prefect(direct, server)
    with progress_bar():
        result = launch.score(
            run, data, out=out, overrides=overrides or (), direct=direct, server=server
        )
    print_scores(result)


def rerun(
    run: Path, /, *, data: str | None = None, direct: Direct = False, server: Server = None
) -> int:
    """Repeat a run from its record. The exit code is 0 if data and labels are the same, else 1.

    Parameters
    ----------
    run
        The run's folder.
    data
        Its data, if that is no longer where it was.
    """
    from pyclust.cli.terminal import progress_bar
    from pyclust.workflow import launch

    choose_prefect(direct, server)
    with progress_bar():
        result = launch.rerun(run, data=data, direct=direct, server=server)
    print(*map(printable, str(result).split("\n")), sep="\n")
    return 0 if result.is_confirmed else 1


def diff(first: Path, second: Path, /, *, out: Path | None = None) -> None:
    """Show what changed between two runs, and who moved.

    Parameters
    ----------
    first
        The earlier run's folder.
    second
        The later run's folder.
    out
        A new CSV file for every row that moved.
    """
    from pyclust.base.drafts import draft_in
    from pyclust.pipeline import difference
    from pyclust.table.write import write_csv

    if out and out.suffix.lower() != ".csv":
        raise InputError(f"--out should end in .csv, but is {out}.")
    if out and out.exists():
        raise InputError(f"{out} exists. Name a new file.")
    found = difference.diff(first, second)
    print(found)
    if out:
        with draft_in(out.parent) as draft:
            write_csv(found.moved, draft)
            draft.replace(out)


def runs(folder: Path = Path("runs"), /) -> None:
    """List the runs.

    Parameters
    ----------
    folder
        Where to look, down to two levels.
    """
    from pyclust.cli.terminal import print_runs

    print_runs(folder)
