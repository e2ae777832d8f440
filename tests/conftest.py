import os
import tempfile
from pathlib import Path

import pytest
import yaml
from databases import Database
from hypothesis import HealthCheck, settings

from pyclust import _core
from pyclust.cli.main import main
from pyclust.workflow.privacy import ignore_users_prefect

_home = tempfile.TemporaryDirectory(prefix="pyclust-tests-")
os.environ["PYCLUST_HOME"] = _home.name
os.environ["PYCLUST_CACHE_MB"] = "0"  # so that no test depends on those before it
ignore_users_prefect()

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """Public tables whose terms keep them out of the repository. docs/development.md lists them."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PYCLUST_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public test tables are absent; see docs/development.md")
    return folder


@pytest.fixture(scope="session", params=["duckdb", "sqlite", "postgres"])
def database(request):
    database = Database(request.param)
    yield database
    database.connection.close()


@pytest.fixture
def on_every_simd_path():
    """Gives a function's result on each instruction set that this processor has."""

    def results(work):
        for path in _core.supported_simd_paths():
            _core.use_simd_path(path)
            yield work()

    before = _core.simd_path()
    yield lambda work: list(results(work))
    _core.use_simd_path(before)


@pytest.fixture
def write_spec(tmp_path, monkeypatch):
    """Saves a table and a spec for it in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(table, *, data=(), algorithm=(), **blocks):
        table.to_csv("table.csv", index=False)
        spec = {
            "version": 1,
            "name": "test",
            "data": {"path": "table.csv", **dict(data)},
            "algorithm": {"method": "twostep", **dict(algorithm)},
            **blocks,
        }
        Path("spec.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
        return Path("spec.yaml")

    return write


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, and gives its exit code, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code or 0, *capsys.readouterr()

    return run
