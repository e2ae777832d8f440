"""Keeps what a run's slow steps gave, under a key made from all that they depend on.

Entries are pickles, which run code when they are loaded. So the cache is used only while its folder
is this user's alone. It is never a record: whatever is wrong with an entry, the work is done again.
"""

import hashlib
import json
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pyclust
from pyclust import _core
from pyclust.base.drafts import draft_in, is_draft
from pyclust.base.errors import InputError
from pyclust.base.execution import report_progress
from pyclust.base.home import home
from pyclust.pipeline.manifest import versions
from pyclust.pipeline.source import Source, file_hash
from pyclust.spec.load import SpecFile

_DEFAULT_MEGABYTES = 2000
# A setting is part of every key unless it is named here, so a new one is safe by default.
_NEVER_READ: dict[str, Any] = {
    **dict.fromkeys(["name", "names", "previous", "report", "sql", "drift"], True),
    "data": {"path", "nodes"},
    "algorithm": {"n_threads"},
    "execution": {"scratch", "dask", "workers", "scheduler"},
}
_READ_ONLY_BY = {"evidence": {"evidence", "comparison"}, "rules": {"rules"}}


class Cache:
    def __init__(self) -> None:
        megabytes = os.environ.get("PYCLUST_CACHE_MB") or str(_DEFAULT_MEGABYTES)
        if not megabytes.isdecimal():
            raise InputError(f"PYCLUST_CACHE_MB should be a whole number, but is '{megabytes}'.")
        self._folder, self._most_bytes = home() / "cache", int(megabytes) * 10**6
        self._is_on = self._most_bytes > 0 and _is_private(self._folder)
        self.reused: list[str] = []

    def keeping[**Arguments, Result](
        self, step: str, spec_file: SpecFile, source: Source, work: Callable[Arguments, Result]
    ) -> Callable[Arguments, Result]:
        """The same work, but done only if the cache lacks its result for this spec and data."""

        def recall(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            key = _key(step, spec_file, source)
            for entry in self._folder.glob(f"{key}.*"):
                with suppress(Exception):
                    result = _load(entry)
                    self.reused.append(step)
                    report_progress(f"{step} from the cache")
                    return result
            result = work(*args, **kwargs)
            with suppress(OSError):  # such as a full disk
                self._store(key, result)
            return result

        return recall if self._is_on else work

    def _store(self, key: str, result: object) -> None:
        with draft_in(self._folder) as draft:
            with draft.open("wb") as file:
                pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)
            if draft.stat().st_size <= self._most_bytes:
                draft.replace(self._folder / f"{key}.{file_hash(draft)}")
        self._trim()

    def _trim(self) -> None:
        """The entries that were used longest ago go."""
        entries = {each: each.stat() for each in self._folder.iterdir() if not is_draft(each)}
        total = 0
        for entry in sorted(entries, key=lambda each: -entries[each].st_mtime_ns):
            total += entries[entry].st_size
            if total > self._most_bytes:
                entry.unlink(missing_ok=True)


def _is_private(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return False
    return status.st_uid == os.getuid() and not status.st_mode & 0o077


def _load(entry: Path) -> Any:
    if entry.suffix != f".{file_hash(entry)}":
        entry.unlink()
        raise pickle.UnpicklingError(f"{entry} is damaged")
    os.utime(entry)
    with entry.open("rb") as file:
        return pickle.load(file)


def _key(step: str, spec_file: SpecFile, source: Source) -> str:
    unread = {block: True for block, readers in _READ_ONLY_BY.items() if step not in readers}
    variants = spec_file.variants if step == "comparison" else [("", spec_file)]
    parts = [
        step,
        _code_hash(),
        source.sha256,
        source.nodes_sha256,
        source.stream is None,
        source.reading.options.model_dump_json(),
        *(
            [str(choice), each.spec.described, each.spec.model_dump(exclude=_NEVER_READ | unread)]
            for choice, each in variants
        ),
    ]
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()


@cache
def _code_hash() -> str:
    """A version number would not do: it stays the same while pyclust itself is worked on."""
    digest = hashlib.sha256(json.dumps(versions()).encode())
    for path in (Path(_core.__file__), *sorted(Path(pyclust.__file__).parent.rglob("*.py"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()
