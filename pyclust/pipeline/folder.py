"""A run's folder appears whole or not at all, and never replaces another."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pyclust.base.drafts import draft_in
from pyclust.base.errors import InputError

RUNS = Path("runs")


def folder_of_runs(name: str) -> Path:
    return RUNS / name


class RunFolder:
    def __init__(self, name: str, out: Path | None) -> None:
        """Fails now, before any work, if the run could not be saved at `out`."""
        self._numbered = out is None
        self.path = out or folder_of_runs(name) / datetime.now(UTC).strftime("%Y-%m-%dT%H-%M-%SZ")
        self.path = self.path.resolve()
        if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} exists, and a run never replaces anything. Name a new one.")
        if self.path == Path.cwd():
            raise InputError(
                "A run needs a folder of its own, not the working one. Name a new one."
            )
        nearest = next(parent for parent in self.path.parents if parent.exists())
        if not nearest.is_dir():
            raise InputError(f"A run cannot be saved under {nearest}, which is a file.")

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Gives a hidden folder beside the run's, which takes its name once it is complete."""
        try:
            with draft_in(self.path.parent) as draft:
                draft.mkdir()
                yield draft
                self._publish(draft)
        except OSError as error:
            raise InputError(f"The run could not be saved at {self.path}: {error}") from None

    def _publish(self, draft: Path) -> None:
        # Renaming onto a folder that holds anything fails, so two runs cannot take one name.
        first_name = self.path.name
        for attempt in itertools.count(2):
            try:
                draft.rename(self.path)
                return
            except OSError:
                if not (self._numbered and self.path.exists()):
                    raise
                self.path = self.path.with_name(f"{first_name}-{attempt}")
