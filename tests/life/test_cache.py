import os
import shutil
from pathlib import Path

import pytest

import pyclust
from pyclust.pipeline import inputs, run

SPECS = Path(__file__).parents[2] / "specs"
ALL = ["fit", "evidence", "rules"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PYCLUST_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PYCLUST_CACHE_MB")
    return tmp_path / "home" / "cache"


def files_of(result):
    files = (path for path in result.path.rglob("*") if path.is_file())
    # The first has the time and the second, as a zip file, too.
    return {
        path.relative_to(result.path): path.read_bytes()
        for path in files
        if path.name != "manifest.json" and path.suffix not in (".npz", ".xlsx")
    }


@pytest.mark.parametrize("example", ["penguins", "shapes", "calls", "fleet", "shoppers", "compare"])
def test_a_run_from_the_cache_is_the_same_run(example, tmp_path, monkeypatch):
    first = pyclust.run(SPECS / f"{example}.yaml", out=tmp_path / "first", direct=True)
    for step in ("cluster", "gather_evidence", "compare_variants"):
        monkeypatch.setattr(run, step, None)
    second = pyclust.run(SPECS / f"{example}.yaml", out=tmp_path / "second", direct=True)
    assert (first.from_cache, "fit" in second.from_cache) == ([], True)
    assert files_of(second) == files_of(first)


@pytest.mark.parametrize(
    ("setting", "reused"),
    [
        ("report.title=Other", ALL),
        ("names.0=Regulars", ALL),
        ("algorithm.n_threads=1", ALL),
        ("data.path=copy.csv", ALL),
        ("evidence.resamples=1", ["fit", "rules"]),
        ("rules.max_rules=3", ["fit", "evidence"]),
        ("evidence.reference=outcome", []),
        ("algorithm.random_state=1", []),
        ("data.ignore=x0", []),
        ("data.missing=[0]", []),
        ("preprocess=[{step: scale}]", []),
    ],
)
def test_only_the_settings_that_a_step_reads_count(run_of, table, setting, reused):
    run_of(table)
    shutil.copy("table.csv", "copy.csv")
    assert pyclust.run("spec.yaml", overrides=[setting], direct=True).from_cache == reused


def test_the_content_counts_and_not_the_time(run_of, table):
    run_of(table)
    assert run_of(table).from_cache == ALL
    status = Path("table.csv").stat()
    Path("table.csv").write_text(Path("table.csv").read_text().replace("v1", "v2", 1))
    os.utime("table.csv", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert pyclust.run("spec.yaml", direct=True).from_cache == []


def test_a_file_that_changes_while_it_is_read_is_refused(run_of, table, monkeypatch):
    def rewriting(path, _):
        table[1:].to_csv(path, index=False)
        return ""

    monkeypatch.setattr(inputs, "fingerprint", rewriting)
    with pytest.raises(pyclust.InputError, match="changed while it was read"):
        run_of(table)


@pytest.mark.parametrize(
    "harm",
    [
        Path.unlink,
        lambda entry: entry.write_bytes(b""),
        lambda entry: entry.write_bytes(entry.read_bytes().replace(b"\x01", b"\x02")),
    ],
    ids=["missing", "empty", "altered"],
)
def test_a_damaged_entry_is_computed_again(run_of, table, cache, harm):
    first = run_of(table)
    for entry in cache.iterdir():
        harm(entry)
    second = run_of(table)
    assert (second.from_cache, files_of(second)) == ([], files_of(first))
    assert run_of(table).from_cache == ALL


def test_the_entries_used_longest_ago_make_room(run_of, table, cache, monkeypatch):
    monkeypatch.setenv("PYCLUST_CACHE_MB", "1")
    run_of(table)
    for name, age in {"old": 10**6, "young": 10**9}.items():
        (cache / name).write_bytes(bytes(600_000))
        os.utime(cache / name, (age, age))
    run_of(table[1:])
    assert sum(entry.stat().st_size for entry in cache.iterdir()) <= 10**6
    assert ((cache / "old").exists(), (cache / "young").exists()) == (False, True)
    assert run_of(table).from_cache == ALL


def test_a_folder_that_others_can_write_to_is_not_trusted(run_of, table, cache):
    run_of(table)
    cache.chmod(0o777)
    assert run_of(table).from_cache == []


def test_a_home_that_cannot_be_made_does_not_stop_a_direct_run(run_of, table, monkeypatch):
    monkeypatch.setenv("PYCLUST_HOME", "table.csv/home")
    assert run_of(table).summary["rows"] == 900
