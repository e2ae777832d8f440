"""Files and folders are written under a hidden name, and take their own once they are whole."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".incomplete-"
_ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A free name. Whatever has it at the end is removed, as is what killed processes have left."""
    folder.mkdir(parents=True, exist_ok=True)
    remove_abandoned(folder)
    draft = folder / draft_name()
    try:
        yield draft
    finally:
        _remove(draft)


def draft_name() -> str:
    return f"{_PREFIX}{uuid.uuid4().hex}"


def remove_abandoned(folder: Path) -> None:
    for other in folder.glob(f"{_PREFIX}{'[0-9a-f]' * 32}"):
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                _remove(other)


def is_draft(path: Path) -> bool:
    return path.name.startswith(_PREFIX)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
