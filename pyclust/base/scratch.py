"""A private folder on each machine, for what a run has computed per batch and will need again."""

import mmap
import pickle
import shutil
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

from pyclust.base.drafts import draft_name, remove_abandoned
from pyclust.base.errors import InputError
from pyclust.base.home import home

_ALIGNMENT = 64

_cleared: set[str] = set()  # a Dask task that outlives its run must not bring its folder back


@dataclass(frozen=True)
class Scratch:
    parent: str | None
    name: str

    @classmethod
    def new(cls, parent: str | None) -> Self:
        return cls(parent, draft_name())

    @property
    def folder(self) -> Path:
        """Not the system's folder for temporary files, which often lies in memory."""
        return (Path(self.parent).expanduser() if self.parent else home() / "scratch") / self.name

    def put(self, key: str, value: object) -> None:
        """Arrays are written as they are, followed by the pickle that holds them together."""
        buffers: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        arrays = [each.raw() for each in buffers]
        starts = list(
            accumulate((each.nbytes + -each.nbytes % _ALIGNMENT for each in arrays), initial=0)
        )
        index = pickle.dumps(
            (rest, [(at, at + len(it)) for at, it in zip(starts, arrays, strict=False)])
        )
        with self.writing(key) as draft, draft.open("wb") as file:
            for start, array in zip(starts, arrays, strict=False):
                file.seek(start)
                file.write(array)
            file.seek(starts[-1])
            file.write(index + len(index).to_bytes(8))

    def get(self, key: str) -> Any:
        """Its arrays are mapped, so only those that are used get read. None if it is not here."""
        try:
            with (self.folder / key).open("rb") as file:
                data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except FileNotFoundError:
            return None
        rest, spans = pickle.loads(data[-8 - int.from_bytes(data[-8:]) : -8])
        return pickle.loads(rest, buffers=[data[start:end] for start, end in spans])

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        """Two workers of one machine may write the same entry at once."""
        if self.name in _cleared:
            raise CancelledError
        try:
            if not self.folder.exists():
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                remove_abandoned(self.folder.parent)
            yield (draft := self.folder / uuid.uuid4().hex)
            draft.replace(self.folder / key)
        except OSError as error:
            raise InputError(
                f"A streamed table needs room for a typed copy in {self.folder.parent}: "
                f"{error.strerror}. Make room, or set execution.scratch to another folder."
            ) from None

    def discard(self, prefix: str) -> None:
        for entry in self.folder.glob(f"{prefix}*"):
            entry.unlink(missing_ok=True)

    def clear(self) -> None:
        _cleared.add(self.name)
        for _ in range(2):  # a write that was under way may have added a file
            shutil.rmtree(self.folder, ignore_errors=True)
