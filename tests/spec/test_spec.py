import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pyclust import InputError, TwoStep
from pyclust.spec import yaml_text
from pyclust.spec.load import load_spec

SPEC = """\
version: 1
name: test
data:
  path: table.csv
  describe: [a]
preprocess:
  - {step: scale}
  - step: impute
    value: 0
algorithm:
  method: twostep
  n_clusters: 3
"""


@pytest.fixture
def load(tmp_path):
    def load_text(text, *overrides):
        (tmp_path / "spec.yaml").write_text(text)
        return load_spec(tmp_path / "spec.yaml", overrides).spec

    return load_text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "n_clusters",
            "nclusters",
            "line 12: There is no setting 'nclusters' under algorithm. Did you mean 'n_clusters'?",
        ),
        (
            "algorithm",
            "algoritm",
            "line 10: There is no setting 'algoritm'. Did you mean 'algorithm'?",
        ),
        (
            "value",
            "valeu",
            "line 9: There is no setting 'valeu' under preprocess.1. Did you mean 'value'?",
        ),
        (
            "describe",
            "zzz",
            "line 5: There is no setting 'zzz' under data. The choices are 'path', ",
        ),
        ("step: scale", "step: sacle", "line 7: There is no step 'sacle'. Did you mean 'scale'?"),
        ("step: scale", "columns: [a]", "line 7: preprocess.0 needs a `step`"),
        ("twostep", "kmeans", "line 11: There is no method 'kmeans'. The choices are 'auto'"),
        (": 3", ": 0", "line 12: algorithm.n_clusters should be 'auto' or a whole number from 1"),
        (": 3", ": true", "line 12: algorithm.n_clusters should be"),
        (
            ": 3",
            ": 3\n  n_clusters: 4",
            "line 13: This is not valid YAML: 'n_clusters' is given twice",
        ),
        (
            ": 3",
            ": 3\n  distance: euclidean",
            "line 10: The euclidean distance needs mode 'classic'",
        ),
        ("  path: table.csv\n", "", "line 3: data needs either a `path` or a `query`."),
        ("version: 1\n", "", "version is missing. Add `version: 1`."),
        ("version: 1", "version: 2\nnew: 1", "line 1: This spec is version 2"),
        ("name: test", "name: ../up", "line 2: name should be up to 100 letters"),
        ("[a]", "[a]\n  ignore: a", "line 6: 'a' is under both data.describe and data.ignore"),
        ("[a]", "[a, [b]]", "line 5: data.describe.1 should be a valid string"),
        ("[a]", "&x [a]\n  ignore: *x", "line 6: This is not valid YAML: aliases"),
        ("[a]", "!!python/name:os.system", "line 5: This is not valid YAML: aliases and tags"),
        ("[a]", "[" * 5000, "nested too deeply"),
        (SPEC, "- a list", "is not a spec"),
        (SPEC, "", "is not a spec"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_gets_its_line_and_the_way_out(load, old, new, message):
    with pytest.raises(InputError) as error:
        load(SPEC.replace(old, new))
    assert message in str(error.value)


def test_values_mean_what_was_typed(load):
    spec = load(
        SPEC.replace("[a]", "[no, y, on, 010, 1:30, 2024, 2024-01-02]") + "  threshold: 1e-3"
    )
    assert spec.data.describe == ["no", "y", "on", "010", "1:30", "2024", "2024-01-02"]
    assert spec.algorithm.threshold == 0.001


def test_overrides(load):
    spec = load(SPEC, "algorithm.n_clusters=auto", "report.title=A = B", "preprocess.1.value=7")
    assert (spec.algorithm.n_clusters, spec.report.title, spec.preprocess[1].value) == (
        "auto",
        "A = B",
        7,
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (
            "algorithm.modus=gmm",
            "--set: There is no setting 'modus' under algorithm. Did you mean 'mode'",
        ),
        ("n_clusters", "--set needs KEY=VALUE"),
        ("preprocess.5.value=1", "--set: The spec has no place for preprocess.5.value"),
        ("name=[", "--set: name should be up to 100 letters"),
    ],
)
def test_a_mistake_in_an_override_is_blamed_on_it(load, override, message):
    with pytest.raises(InputError, match=message):
        load(SPEC, override)


@given(
    st.one_of(st.text(), st.sampled_from(["no", "1e3", "010", "null", "a: b", "#", "1.", "{x}"]))
)
def test_any_text_survives_writing_and_reading(text):
    assert yaml_text.parse(yaml_text.dump({"key": text}))[0] == {"key": text}
    assert yaml_text.parse(f"key: {yaml_text.inline(text)}  # note")[0] == {"key": text}


def test_the_schema_accepts_the_examples_and_has_the_estimators_defaults(cli):
    schema = json.loads(cli("schema")[1])
    examples = sorted((Path(__file__).parents[2] / "specs").glob("*.yaml"))
    assert examples
    for example in examples:
        jsonschema.validate(yaml.safe_load(example.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(SPEC.replace(": 3", ": 0")), schema)

    settings = schema["$defs"]["TwoStep"]["properties"]
    assert {
        name: settings[name]["default"] for name in settings if name != "method"
    } == TwoStep().get_params()
