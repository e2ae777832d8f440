"""Reading a run's folder. Nothing in it is ever run as code."""

import json
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from pyclust.base.arrays import Integers
from pyclust.base.drafts import is_draft
from pyclust.base.errors import InputError
from pyclust.methods.clustering import NOISE
from pyclust.pipeline.manifest import (
    MANIFEST,
    Manifest,
    labels_hash,
    reading_stored,
    require_known_format,
)
from pyclust.pipeline.result import RunResult
from pyclust.pipeline.run_model import RunModel
from pyclust.spec import yaml_text
from pyclust.table.write import as_written, suffix_for

_SUMMARY_KEYS = ("name", "method", "verdict", "rows", "n_clusters")


@dataclass(frozen=True)
class StoredRun:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: Path) -> Self:
        """Of a folder of runs, such as `runs/NAME`, the newest."""
        if (path / MANIFEST).exists() or (path / "model").exists():
            require_known_format(path / MANIFEST)
            with reading_stored(path / MANIFEST):
                return cls(path, Manifest.model_validate_json((path / MANIFEST).read_bytes()))
        if folders := runs_in(path):
            return max(map(cls.open, folders), key=lambda run: run.manifest.created)
        problem = "is not a run's folder, and holds none" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. `pyclust runs` lists the runs.")

    @property
    def spec_path(self) -> Path:
        return self.path / "spec.yaml"

    @cached_property
    def model(self) -> RunModel:
        return _load_model(self.path / "model")

    @cached_property
    def settings(self) -> dict[str, Any]:
        with reading_stored(self.spec_path):
            return dict(yaml_text.parse(self.spec_path.read_bytes())[0])

    @cached_property
    def result(self) -> RunResult:
        with reading_stored(path := self.path / "summary.json"):
            summary = json.loads(path.read_bytes())
            summary |= {key: summary[key] for key in _SUMMARY_KEYS}
            return RunResult(self.path, summary, [], self.manifest.from_cache)

    @property
    def ids(self) -> pd.Series:
        """As text, the way that the file has them."""
        return self._label_file.iloc[:, 0]

    @cached_property
    def labels(self) -> Integers:
        """By label, not by number."""
        with reading_stored(self._labels_path):
            numbers = pd.Index([NOISE, *self.model.numbers])
            labels = (numbers.get_indexer(self._label_file["cluster"]) + NOISE).astype(np.int32)
            if labels_hash([labels]) != self.manifest.labels_sha256:
                raise ValueError("not the labels that were saved")
            return labels

    @property
    def _labels_path(self) -> Path:
        return self.path / f"labels{suffix_for(self.result.summary['rows'])}"

    @cached_property
    def _label_file(self) -> pd.DataFrame:
        with reading_stored(path := self._labels_path):
            if path.suffix == ".parquet":
                id_name = pyarrow.parquet.read_schema(path).names[0]
                frame = pd.read_parquet(path, columns=[id_name, "cluster"])
                return frame.assign(**{id_name: as_written(frame[id_name])})
            lines = pyarrow.csv.ParseOptions(newlines_in_values=True)
            with pyarrow.csv.open_csv(path, parse_options=lines) as reader:
                id_name = reader.schema.names[0]
            columns = pyarrow.csv.ConvertOptions(
                column_types={id_name: pa.string()}, include_columns=[id_name, "cluster"]
            )
            return pyarrow.csv.read_csv(path, None, lines, columns).to_pandas()


def runs_in(folder: Path) -> list[Path]:
    found = (manifest.parent for manifest in folder.glob(f"*/{MANIFEST}"))
    return sorted(each for each in found if not is_draft(each))


def load(run: str | PathLike[str]) -> RunModel:
    """The model in a run's folder, or of the newest run in a folder of runs.

    Loading it runs no code from there.
    """
    folder = Path(run)
    if (folder / "model").is_dir() and not (folder / MANIFEST).exists():
        return _load_model(folder / "model")  # which is all that a service needs
    return StoredRun.open(folder).model


def _load_model(folder: Path) -> RunModel:
    require_known_format(folder / "model.json")
    with reading_stored(folder):
        return RunModel.load(folder)
