"""The files of a table that is a folder, a pattern such as `sales/*.parquet`, or a URL."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from pyclust.base.errors import InputError

_WILDCARD = re.compile(r"[*?\[]")
_URL = re.compile(r"[A-Za-z][\w+.:-]+://")
_SECRET = re.compile(r"://[^/]*:[^/]*@|[?&][^=/]*(sig|token|key|secret|password)[^=/]*=", re.I)
_TABLE_OR_KEY = re.compile(r"=|\.(csv|tsv|parquet|xlsx|jsonl)\b", re.I)
_NO_DATA = (".md", ".yaml", ".yml", ".crc", ".log", ".html", ".pdf")
_BLANK_KEY = "__HIVE_DEFAULT_PARTITION__"
_MOST_FILES = 100_000


def is_url(location: str) -> bool:
    return bool(_URL.match(location))


@dataclass(frozen=True)
class File:
    location: str  # a full path or a URL
    name: str  # from the table's folder

    @property
    def path(self) -> Path:
        """Whose suffixes tell the format."""
        return Path(urlsplit(self.location).path if self.is_remote else self.location)

    @property
    def is_remote(self) -> bool:
        return is_url(self.location)

    @property
    def keys(self) -> dict[str, str | None]:
        """The columns that folders such as `year=2024` stand for."""
        folders = (part.partition("=") for part in PurePosixPath(self.name).parent.parts)
        return {
            name: None if value == _BLANK_KEY else unquote(value)
            for name, equals, value in folders
            if equals
        }

    def open(self) -> IO[bytes]:
        if not self.is_remote:
            return self.path.open("rb")
        system, path = _file_system(self.location)
        return system.open(path)

    def state(self) -> tuple[int, Any]:
        """Its size, and what changes when it is written to."""
        if not self.is_remote:
            status = self.path.stat()
            return status.st_size, status.st_mtime_ns
        system, path = _file_system(self.location)
        details = system.info(path)
        return details["size"] or 0, details.get("ETag") or details.get("mtime")

    def sha256(self) -> str:
        with self.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


@dataclass(frozen=True)
class Files:
    location: str

    def __str__(self) -> str:
        return self.location

    @property
    def name(self) -> str:
        return PurePosixPath(
            self.location.partition("?")[0] if is_url(self.location) else self.location
        ).name

    @cached_property
    def listing(self) -> list[File]:
        """In the order of their names, in which 2 comes before 10."""
        found = list(self._remote() if is_url(self.location) else self._local())
        found.sort(key=lambda each: _natural_order(each.name))
        files = found if len(found) == 1 else [each for each in found if _is_data(each.name)]
        # A link such as `latest` must not bring a file in twice.
        by_target = {it.location if it.is_remote else it.path.resolve(): it for it in files[::-1]}
        distinct = set(by_target.values())
        files = [each for each in files if each in distinct]
        if not files:
            raise InputError(f"There is no file in {self}. Check the path.")
        if len(files) > _MOST_FILES:
            raise InputError(f"{self} has {len(files):,} files, but the limit is {_MOST_FILES:,}.")
        return files

    def _local(self) -> Iterator[File]:
        whole = Path(os.path.abspath(self.location))  # noqa: PTH100, as links keep their names
        if whole.is_file():
            yield File(str(whole), whole.name)
            return
        root = next(each for each in (whole, *whole.parents) if each.is_dir())
        for match in [root] if root == whole else root.glob(str(whole.relative_to(root))):
            inside = (
                Path(at, it) for at, _, names in os.walk(match, followlinks=True) for it in names
            )
            for path in inside if match.is_dir() else [match]:
                yield File(str(path), path.relative_to(root).as_posix())

    def _remote(self) -> Iterator[File]:
        try:
            system, pattern = _file_system(self.location)
            if system.isfile(pattern):
                yield File(self.location, self.name)
                return
            start, *rest = _WILDCARD.split(pattern, maxsplit=1)
            root = start.rpartition("/")[0] if rest else start.rstrip("/")
            paths = (
                system.find(pattern) if not rest else filter(system.isfile, system.glob(pattern))
            )
            # An address has parts that its file system's own paths lack, such as the host.
            prefix = self.location[: self.location.index(root)] if root in self.location else ""
            for path in paths:
                location = prefix + path if is_url(prefix + path) else system.unstrip_protocol(path)
                yield File(location, path.removeprefix(f"{root}/"))
        except Exception as error:  # each file system has its own errors
            raise InputError(f"{self} cannot be opened: {error}") from None


def locate(path: str | os.PathLike[str], start: Path = Path()) -> Path | Files:
    """One local file, or else `Files`. A relative path is taken from `start`."""
    if is_url(text := os.fspath(path)):
        if _SECRET.search(text):
            raise InputError(
                "The data's URL holds a password or a token, which would be stored and logged. "
                "Give it to fsspec in the environment or in its configuration instead."
            )
        return Files(text)
    # Path.expanduser would raise on a name such as ~lock.csv.
    local = start / os.path.expanduser(text)  # noqa: PTH111
    is_many = local.is_dir() or (_WILDCARD.search(text) and not local.is_file())
    return Files(str(local)) if is_many else local


def _file_system(url: str) -> tuple[Any, str]:
    from fsspec import url_to_fs

    return url_to_fs(url)


def _is_data(name: str) -> bool:
    """Unlike _SUCCESS, a hidden file, Excel's lock file or a README."""
    path = PurePosixPath(name)
    is_hidden = any(part.startswith((".", "~$")) for part in path.parts) or any(
        part.startswith("_") and not _TABLE_OR_KEY.search(part) for part in path.parts
    )
    return not (is_hidden or path.suffix.lower() in _NO_DATA or path.stem.upper() == "README")


def _natural_order(name: str) -> tuple[list[Any], str]:
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name
