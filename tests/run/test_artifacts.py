"""What a Prefect server gets from a run."""

import json
from base64 import b64decode

import generated
import httpx
import pytest
from services import artifacts_of, eventually, recorded_run

import pyclust
from pyclust.workflow import artifacts
from pyclust.workflow.privacy import prefect_home

TABLE, _ = generated.mixed(300, numbers=3, categories=1, clusters=2)


def test_a_run_has_artifacts_logs_and_progress(write_spec, monkeypatch):
    monkeypatch.setattr(artifacts, "_SECONDS_BETWEEN_UPDATES", 0.1)
    summary = pyclust.run(write_spec(TABLE), out="shown").summary
    found = artifacts_of("shown")
    assert "2 segments in 300 rows" in found["summary"].data
    assert artifacts.as_markdown(summary["verdict_reason"]) in found["summary"].data
    segments, metrics = (json.loads(found[key].data) for key in ("segments", "metrics"))
    assert [each["name"] for each in segments] == summary["names"]
    assert [each["rows"] for each in segments] == summary["sizes"]
    values = {each["metric"]: each["value"] for each in metrics}
    assert values == pytest.approx(summary["metrics"], rel=1e-5)
    assert summary["names"][0] in b64decode(found["sizes"].data.split(",")[1]).decode()
    assert found["progress"].data == 100
    with recorded_run("shown") as (client, run):
        eventually(
            lambda: any(
                (each.flow_run_id, each.message) == (run.id, "Started: fit")
                for each in client.read_logs(sort="TIMESTAMP_DESC")
            )
        )


def test_no_id_or_faulty_cell_reaches_the_server(write_spec):
    table = TABLE.assign(key=[f"hunter2-{row}" for row in range(300)]).astype({"x0": object})
    table.loc[7, "x0"] = "it's a 'x1' hunter2"
    result = pyclust.run(write_spec(table, data={"id": "key"}), out="withheld")
    assert any("hunter2" in each for each in result.summary["warnings"])
    assert "1 cell with no number became blank" in artifacts_of("withheld")["summary"].data
    assert not any(b"hunter2" in each.read_bytes() for each in prefect_home().glob("prefect.db*"))


def test_a_tiny_segment_goes_without_the_name_that_describes_its_rows():
    summary = {"ids": [0, 1], "names": ["Many", "Ann, 93"], "sizes": [99, 1]}
    summary |= {"unassigned": 0, "rows": 100}
    assert artifacts._segments(summary)[0].names == ["Many", "Segment 1"]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("The spec's 'a' and 'it's' are skewed.", "The spec's 'a' and 'it's' are skewed."),
        ("In 'a', ('x' and 'X') count as one.", "In 'a', …"),
        ("Skipped 1 row: 'a's hunter2'.", "Skipped 1 row: …"),
    ],
)
def test_a_message_ends_before_its_first_cell(message, shown):
    assert artifacts.without_cells(message, ["a", "it's"]) == shown


def test_a_refused_artifact_does_not_fail_the_run(write_spec, monkeypatch):
    def refuse(*_, **__):
        raise httpx.HTTPError("413")

    monkeypatch.setattr(artifacts.artifacts.Artifact, "create", refuse)
    assert pyclust.run(write_spec(TABLE), out="refused").report.is_file()
    assert artifacts_of("refused") == {}
