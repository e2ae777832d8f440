"""What a run was made from, and the version of the format that it is stored in."""

import hashlib
import json
import platform
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal, Self
from zipfile import BadZipFile

import numpy as np
from pydantic import AwareDatetime

from pyclust import _core
from pyclust.base.arrays import Integers
from pyclust.base.errors import InputError
from pyclust.base.records import Record
from pyclust.pipeline.source import Source
from pyclust.spec.load import SpecFile
from pyclust.table.batches import Labels

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_LIBRARIES = ("pyclust", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy")


class Manifest(Record):
    format_version: Literal[1] = 1
    created: AwareDatetime
    data_sha256: str
    nodes_sha256: str | None
    spec_sha256: str  # of the run's spec.yaml
    labels_sha256: str  # numbered by size, so that they can be repeated without an earlier run
    data_path: str | None  # as the spec gave it, if that was from the root or the home folder
    spec_git_commit: str | None
    versions: dict[str, str]
    simd_path: str
    from_cache: list[str]
    seconds: dict[str, float]

    @classmethod
    def of(
        cls,
        spec_file: SpecFile,
        source: Source,
        resolved_spec: str,
        labels: Labels,
        timings: dict[str, float],
        from_cache: list[str],
    ) -> Self:
        path = spec_file.spec.data.path
        return cls(
            created=datetime.now(UTC),
            data_sha256=source.sha256,
            nodes_sha256=source.nodes_sha256,
            spec_sha256=spec_hash(resolved_spec.encode()),
            labels_sha256=labels_hash(labels),
            data_path=path if path and path.startswith(("/", "~/")) else None,
            spec_git_commit=_git_commit(spec_file.origin.path),
            versions=versions(),
            simd_path=_core.simd_path().name,
            from_cache=from_cache,
            seconds={step: round(seconds, 3) for step, seconds in timings.items()},
        )

    def is_about(self, data: Source | Manifest) -> bool:
        sha256 = data.sha256 if isinstance(data, Source) else data.data_sha256
        return (self.data_sha256, self.nodes_sha256) == (sha256, data.nodes_sha256)

    def version_changes(self, now: dict[str, str]) -> list[str]:
        return [
            f"{name} {before} is now {now[name]}"
            for name, before in self.versions.items()
            if now.get(name, before) != before
        ]


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def labels_hash(labels: Iterable[Integers]) -> str:
    digest = hashlib.sha256()
    for each in labels:
        digest.update(np.ascontiguousarray(each, "<i4").data)
    return digest.hexdigest()


def spec_hash(text: bytes) -> str:
    """Git may have changed the ends of its lines."""
    return hashlib.sha256(b"\n".join(text.splitlines())).hexdigest()


@contextmanager
def reading_stored(path: Path) -> Iterator[None]:
    """Whatever is wrong with a file or folder of a run gets one message."""
    try:
        yield
    except InputError:
        raise
    except OSError, ValueError, LookupError, TypeError, EOFError, BadZipFile:
        raise InputError(f"{path} is damaged or missing. Restore it, or run again.") from None


def require_known_format(path: Path) -> None:
    with reading_stored(path):
        if (found := json.loads(path.read_bytes())["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"{path} has the newer format {found}, and this pyclust reads up to "
                f"{FORMAT_VERSION}. Upgrade pyclust."
            )


def _git_commit(spec: Path) -> str | None:
    """The commit that is checked out where the spec lies, if any."""
    command = ["git", "-C", str(spec.resolve().parent), "rev-parse", "--verify", "--quiet", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except OSError, subprocess.CalledProcessError:
        return None
