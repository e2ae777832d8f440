"""The steps of repeating a run from its record. They never use the cache, and save nothing."""

from dataclasses import dataclass
from pathlib import Path

from pyclust.base.crew import Execution
from pyclust.base.errors import InputError
from pyclust.base.execution import using_threads
from pyclust.base.wording import counted, listed
from pyclust.evaluate.lineage import Lineage
from pyclust.pipeline import inputs
from pyclust.pipeline.fit import Fit, fit
from pyclust.pipeline.manifest import labels_hash, reading_stored, spec_hash, versions
from pyclust.pipeline.previous import by_ids, by_position
from pyclust.pipeline.source import file_hash
from pyclust.pipeline.steps import Steps
from pyclust.pipeline.stored_run import StoredRun
from pyclust.spec.load import SpecFile, load_spec, path_setting
from pyclust.table.write import as_written


@dataclass(frozen=True)
class RerunResult:
    name: str  # of the spec
    differences: dict[str, str]  # by what differs: the data, spec, version or result

    @property
    def is_confirmed(self) -> bool:
        return not self.differences.keys() & {"data", "result"}

    def __str__(self) -> str:
        outcome = "Confirmed: the same data gave the same labels."
        lines = [
            f"{subject.title()}: {self.differences.get(subject, 'the same.')}"
            for subject in ("data", "spec", "version", "result")
        ]
        return "\n".join([outcome if self.is_confirmed else "Not confirmed.", *lines])


class RerunJob:
    def __init__(self, run: Path, data: str | None) -> None:
        """Fails now on the mistakes that show without reading the data."""
        self._run = StoredRun.open(run)
        self._spec_file = recorded_spec(self._run, data)
        if not _has_data(self._spec_file):
            path = self._spec_file.source
            path = path.resolve() if isinstance(path, Path) else path
            raise InputError(f"The run's data is not at {path}. Name it with --data.")

    @property
    def execution(self) -> Execution:
        """On this machine: the run's cluster may be gone, and a record must reach for no host."""
        return self._spec_file.spec.execution.model_copy(update={"dask": False, "scheduler": None})

    def do(self, steps: Steps) -> RerunResult:
        manifest, spec_file = self._run.manifest, self._spec_file
        other_data = f"{spec_file.source_name} differs from the data that the run read."
        differences = self._differences_in_record()
        try:
            fitted = self._fit(steps)
        except InputError as error:
            path = spec_file.source
            if isinstance(path, Path) and file_hash(path) != manifest.data_sha256:
                differences["data"] = other_data
            if not differences:
                raise
            differences["result"] = f"there is none. {error}"
        else:
            if not manifest.is_about(fitted.source):
                is_nodes = manifest.data_sha256 == fitted.source.sha256
                differences["data"] = "the table of nodes differs." if is_nodes else other_data
            if labels_hash(fitted.all_labels) != manifest.labels_sha256:
                differences["result"] = steps.run("compare", self._other_result, fitted)
        return RerunResult(spec_file.spec.name, differences)

    def _fit(self, steps: Steps) -> Fit:
        spec_file = self._spec_file
        with using_threads(spec_file.spec.method().n_threads):
            source = steps.run("read", inputs.read, spec_file)
            prepared = steps.run("prepare", inputs.prepare, spec_file, source)
            return steps.run("fit", fit, spec_file, source, prepared)

    def _differences_in_record(self) -> dict[str, str]:
        run, differences = self._run, {}
        if spec_hash(run.spec_path.read_bytes()) != run.manifest.spec_sha256:
            differences["spec"] = f"{run.spec_path} has been edited since."
        if changes := run.manifest.version_changes(versions()):
            differences["version"] = f"{listed(changes, most=len(changes))}."
        return differences

    def _other_result(self, fitted: Fit) -> str:
        run, source = self._run, fitted.source
        counts = (
            f"{counted(fitted.clustering.model.n_clusters, 'segment')} in "
            f"{counted(source.rows, 'row')}, against {run.result.count}."
        )
        if source.stream:
            return counts
        labels = fitted.all_labels.only
        earlier = by_ids(run, as_written(source.ids.only)) if source.id_column else None
        if earlier is None and len(labels) == len(run.labels):
            earlier = by_position(run)
        if earlier is None:
            return counts
        moved = Lineage(earlier, labels).has_moved
        return f"{counts} Paired by {earlier.basis}, {moved.sum():,} of {len(moved):,} rows moved."


def recorded_spec(run: StoredRun, data: str | None = None) -> SpecFile:
    """Its data lies where it did from the run's folder, or else where the first spec put it."""
    with reading_stored(run.spec_path):
        run.spec_path.stat()
    spec_file = load_spec(run.spec_path)
    if data is None and run.manifest.data_path and not _has_data(spec_file):
        data = str(Path(run.manifest.data_path).expanduser())
    return load_spec(run.spec_path, [path_setting("data.path", data)]) if data else spec_file


def _has_data(spec_file: SpecFile) -> bool:
    try:
        spec_file.require_data()
    except InputError:
        return False
    return True
