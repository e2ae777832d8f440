"""One table, saved in every form, gives the same labels."""

import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path

import generated
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import yaml

import pyclust


def customers():
    """More rows than the sample, so that one cell read otherwise would change the fit."""
    numbers, truth = generated.numeric(5000, 3, clusters=3, spread=1)
    random = np.random.default_rng(0)
    blank = random.random((2, 5000)) < 0.03
    return pd.DataFrame(
        {
            "customer_id": [f"C{row:05}" for row in range(5000)],
            "spend": (numbers.x0 * 900 + 2000).round(2).mask(blank[0]),
            "Share": (numbers.x1 * 8 + 50).round(1),
            "joined": pd.Timestamp("2020-06-01") + pd.to_timedelta((numbers.x2 * 200).round(), "D"),
            "zip": np.array(["01067", "10115", "80331"])[
                (truth + random.integers(2, size=5000)) % 3
            ],
            "country": random.choice(["NA", "DE", "FR"], 5000),
            "city": pd.Series(random.choice(["München", "Besançon", "Köln"], 5000)).mask(blank[1]),
            "member": random.integers(2, size=5000),
        }
    )


TABLE = customers()


def text(table=TABLE, **options):
    return table.to_csv(index=False, **options)


def spelt(name, form, marks=",."):
    cells = TABLE[name].map(
        lambda value: form.format(value).translate(str.maketrans(",.", marks)), na_action="ignore"
    )
    return TABLE.assign(**{name: cells})


def to_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("export/table.csv", text())


def to_excel(path):
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        book.book.add_worksheet("Cover").write("A1", "Exported from the shop")
        TABLE.to_excel(book, sheet_name="Customers", index=False, startrow=2, startcol=1)
        book.sheets["Customers"].write("A1", "Customers of the shop")
        book.sheets["Customers"].write("B5005", "Source: the shop")
        TABLE[:9].to_excel(book, sheet_name="Extract", index=False)


def to_spss(path):
    cities = {1.0: "München", 2.0: "Besançon", 3.0: "Köln"}
    coded = TABLE.assign(
        city=TABLE.city.map({name: code for code, name in cities.items()}),
        spend=TABLE.spend.fillna(-9999),
    )
    pyreadstat.write_sav(
        coded,
        str(path),
        variable_value_labels={"city": cities, "spend": {-9999: "refused"}},
        variable_measure={
            "city": "nominal",
            "member": "nominal",
            "spend": "scale",
            "Share": "scale",
        },
        missing_ranges={"spend": [-9999]},
    )


TEXTS = {
    "semicolons": lambda: text(sep=";"),
    "tabs": lambda: text(sep="\t"),
    "pipes": lambda: text(sep="|"),
    "byte order mark": lambda: text().encode("utf-8-sig"),
    "UTF-16": lambda: text(sep="\t").encode("utf-16"),
    "Windows-1252": lambda: text().encode("cp1252"),
    "GB18030": lambda: text(TABLE.assign(note="请在工作日送货，周末家里没有人")).encode("gb18030"),
    "Windows line ends": lambda: text(lineterminator="\r\n"),
    "old Mac line ends": lambda: text(lineterminator="\r"),
    "title, empty rows and footer": lambda: (
        "Customers\n\n"
        + text().replace("\nC00007", "\n\n,,,,,,,\n  \nC00007")
        + "\nSource: the shop\n"
    ),
    "spaces": lambda: text().replace(",", " , ").replace("\n", " \n"),
    "spaces before quotes": lambda: text(quoting=1).replace('","', '", "'),
    "capitals": lambda: text().upper(),
    "mixed case in levels": lambda: text().replace("Köln", "KÖLN", 50),
    "decimal commas": lambda: text(sep=";", decimal=","),
    "thousands commas and dollars": lambda: text(spelt("spend", "${:,.2f}")),
    "thousands points and euros": lambda: text(
        spelt("spend", "{:,.2f} €", ".,"), sep=";", decimal=","
    ),
    "percent signs": lambda: text(spelt("Share", "{}%")),
    "Booleans": lambda: text(TABLE.astype({"member": bool})),
    **{
        f"blanks as {blank}": lambda blank=blank: text(na_rep=blank)
        for blank in ("NA", "n/a", "NULL", "-", " ", "#N/A")
    },
    **{
        f"dates as {form}": lambda form=form: text(date_format=form)
        for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y")
    },
}
FILES = {
    **{
        f"table.{suffix}": lambda path: TABLE.to_csv(path, index=False)
        for suffix in ("csv.gz", "csv.bz2", "csv.xz", "CSV")
    },
    "table.tsv.gz": lambda path: TABLE.to_csv(path, index=False, sep="\t"),
    "table.zip": to_zip,
    "table.xlsx": to_excel,
    "table.parquet": lambda path: TABLE.set_index("customer_id").to_parquet(path),
    "table.jsonl": lambda path: TABLE.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "table.json": lambda path: TABLE.to_json(path, orient="records", date_format="iso", indent=1),
    "table.sav": to_spss,
}


def run(folder, data, spec_form=str.encode):
    spec = {
        "version": 1,
        "name": "t",
        "data": {"id": "customer_id", **data},
        "algorithm": {"method": "twostep", "n_clusters": 5},
        "evidence": {"resamples": 0},
    }
    (folder / "spec.yaml").write_bytes(spec_form(yaml.safe_dump(spec)))
    return pyclust.run(folder / "spec.yaml", out=folder / "run", direct=True)


def labels_of(result):
    """Names follow the header's letter case."""
    return (result.path / "labels.csv").read_text().casefold()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    (folder / "table.csv").write_text(text(), encoding="utf-8")
    return run(folder, {"path": "table.csv"})


def assert_same_labels(clean, path):
    """In a run of its own, and under the clean file's model."""
    result = run(path.parent, {"path": path.name})
    assert labels_of(result) == labels_of(clean)
    expected = pd.read_csv(clean.path / "labels.csv").cluster.tolist()
    assert pyclust.load(clean.path).predict(path).tolist() == expected
    return result


@pytest.mark.parametrize("form", TEXTS)
def test_text_as_people_save_it(clean, tmp_path, form):
    content = TEXTS[form]()
    (tmp_path / "table.csv").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    assert_same_labels(clean, tmp_path / "table.csv")


@pytest.mark.parametrize("name", FILES)
def test_other_kinds_of_file_and_their_resolved_specs(clean, tmp_path, name):
    FILES[name](tmp_path / name)
    result = assert_same_labels(clean, tmp_path / name)
    assert labels_of(
        pyclust.run(result.path / "spec.yaml", out=tmp_path / "again", direct=True)
    ) == labels_of(clean)


@pytest.mark.parametrize(
    "form",
    [
        lambda spec: spec.encode("utf-8-sig"),
        lambda spec: spec.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_a_spec_saved_on_windows(clean, tmp_path, form):
    assert labels_of(
        run(tmp_path, {"path": str(clean.path.parent / "table.csv")}, form)
    ) == labels_of(clean)


def test_the_estimator_agrees_with_the_run(clean):
    expected = pd.read_csv(clean.path / "labels.csv").cluster.tolist()
    for table in (
        TABLE,
        pyclust.read_table(clean.path.parent / "table.csv"),
        spelt("spend", "{:,.2f}").astype({"joined": str}),
    ):
        model = pyclust.TwoStep(n_clusters=5).fit(table)
        assert model.labels_.tolist() == model.predict(table).tolist() == expected
        assert (
            pyclust.load(clean.path).predict(table.rename(columns=str.upper)).tolist() == expected
        )


def test_every_guess_is_in_the_resolved_spec(tmp_path):
    content = (
        "Title\n"
        + text(sep=";", decimal=",", date_format="%d/%m/%Y", na_rep="NA")
        + "Source: shop\n"
    )
    (tmp_path / "table.csv").write_bytes(content.encode("cp1252"))
    data = yaml.safe_load((run(tmp_path, {"path": "table.csv"}).path / "spec.yaml").read_text())[
        "data"
    ]
    expected = {
        "format": "csv",
        "encoding": "cp1252",
        "delimiter": ";",
        "header_row": 2,
        "footer_rows": 1,
        "decimal": ",",
        "date_formats": {"joined": "%d/%m/%Y"},
        "missing": {"city": ["NA"]},
        "reference_date": f"{TABLE.joined.max():%Y-%m-%d}",
        "numeric": ["spend", "Share"],
        "categorical": ["zip", "country", "city", "member"],
    }
    assert {key: data[key] for key in expected} == expected


def test_scoring_falls_back_on_the_stored_formats(tmp_path):
    table = pd.DataFrame(
        {
            "spend": ["1,5", "2,5", "1.300", "1.400"] * 9,
            "day": ["30/01/2024", "31/01/2024", "01/12/2024", "02/12/2024"] * 9,
            "code": ["01", "01", "02", "A"] * 9,
        }
    )
    (tmp_path / "table.csv").write_text(text(table, sep=";"))
    model = pyclust.load(run(tmp_path, {"path": "table.csv", "id": None}).path)
    expected = model.predict(tmp_path / "table.csv")
    assert len(set(expected)) == 4
    for row in range(4):
        (tmp_path / "one.csv").write_text(text(table[row : row + 1], sep=";"))
        assert model.predict(tmp_path / "one.csv").tolist() == [expected[row]]
    # A file that does decide is believed.
    (tmp_path / "one.csv").write_text("spend,day,code\n1300.0,2024-12-01,02\n")
    assert model.predict(tmp_path / "one.csv").tolist() == [expected[2]]
    (tmp_path / "one.csv").write_text("spend,day,code\ninf,2024-12-01,02\n")
    with pytest.raises(pyclust.InputError, match="infinity"):
        model.predict(tmp_path / "one.csv")


def test_sheets_and_measure_levels(tmp_path):
    to_excel(tmp_path / "t.xlsx")
    assert len(pyclust.read_table(tmp_path / "t.xlsx", sheet="Extract")) == 9
    with pytest.raises(pyclust.InputError, match="Did you mean 'Extract'"):
        pyclust.read_table(tmp_path / "t.xlsx", sheet="extracts")

    frame = pd.DataFrame({"rating": [3.0, 1.0, 2.0], "age": [30.0, 40.0, 99.0]})
    labels = {"rating": {1: "low", 2: "fair", 3: "high"}, "age": {99: "99 or more"}}
    pyreadstat.write_sav(
        frame,
        str(tmp_path / "t.sav"),
        variable_value_labels=labels,
        variable_measure={"rating": "ordinal", "age": "scale"},
    )
    table = pyclust.read_table(tmp_path / "t.sav")
    assert (table.rating.min(), table.rating.max(), table.age.max()) == ("low", "high", 99)
    assert pyclust.read_table(tmp_path / "t.sav", numeric=["rating"]).rating.tolist() == [3, 1, 2]


def test_json_lines_with_changing_types_and_nesting(tmp_path):
    records = [
        {"x": 1.234, "at": {"city": "a"}, "tags": [1]},
        {"x": "n/a"},
        {"x": "2,5", "at": {"city": "b"}},
    ]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, records)))
    table = pyclust.read_table(tmp_path / "t.jsonl")
    np.testing.assert_array_equal(table.x, [1.234, np.nan, 2.5])
    assert (table["at.city"].dropna().tolist(), table.tags[0]) == (["a", "b"], "[1]")


@pytest.fixture
def database(tmp_path, monkeypatch):
    path = tmp_path / "hunter2.db"
    with closing(sqlite3.connect(path)) as connection:
        TABLE.to_sql("customers", connection, index=False)
    monkeypatch.setenv("SHOP_URL", f"sqlite:///{path}")


@pytest.mark.usefixtures("database")
def test_a_query_gives_the_same_labels_and_its_url_is_in_no_file(clean, tmp_path):
    result = run(
        tmp_path,
        {"query": "SELECT * FROM customers WHERE zip != ':x%'", "connection_env": "SHOP_URL"},
    )
    assert labels_of(result) == labels_of(clean)
    assert [path for path in result.path.rglob("*.*") if b"hunter2" in path.read_bytes()] == []


@pytest.mark.usefixtures("database")
@pytest.mark.parametrize(
    ("url", "data", "message"),
    [
        (None, {"query": "SELECT * FROM nowhere"}, "no such table: nowhere"),
        (None, {"query": "DROP TABLE customers"}, "must be a SELECT"),
        (None, {"query": "SELECT * FROM customers WHERE 0"}, "no rows"),
        (None, {"connection_env": "NOT_SET"}, "NOT_SET is not set"),
        (None, {"connection_env": "sqlite:///hunter2.db"}, "name of an environment variable"),
        ("password=hunter2", {}, "does not hold a SQLAlchemy connection URL"),
        ("sqlite://me:hunter2@/", {}, "failed"),
        ("sqlite:///x.db?timeout=hunter2", {}, "failed"),
    ],
)
def test_a_failing_query_is_explained_without_its_url(tmp_path, monkeypatch, url, data, message):
    if url:
        monkeypatch.setenv("SHOP_URL", url)
    with pytest.raises(pyclust.InputError, match=message) as error:
        run(tmp_path, {"query": "SELECT 1", "connection_env": "SHOP_URL", **data})
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("name", ["Telco-Customer-Churn.csv", "marketing_campaign.csv", "bank.csv"])
@pytest.mark.slow
def test_real_tables_go_from_init_to_a_report(public_data, cli, tmp_path, name):
    assert cli("init", public_data / "messy" / name, "--out", tmp_path / "spec.yaml")[0] == 0
    result = pyclust.run(tmp_path / "spec.yaml", out=tmp_path / "run", direct=True)
    assert 2 <= result.summary["n_clusters"] <= 8
    assert min(result.summary["sizes"]) > result.summary["rows"] / 50
    if name.startswith("marketing"):
        data = yaml.safe_load(Path(tmp_path / "spec.yaml").read_text())["data"]
        assert (data["id"], data["ignore"]) == ("ID", ["Z_CostContact", "Z_Revenue"])
        assert "days_since_Dt_Customer" in result.summary["importance"]


ROWS = "".join(f"n{row % 3}~{1 + row % 2}.250~0,{row % 7 + 1}\n" for row in range(60))


@pytest.mark.parametrize(
    ("content", "data"),
    [
        (f"name~w~v\n{ROWS}", {"delimiter": "~", "decimal": {"w": "."}}),
        (f"name~w~v\n{ROWS}Total~~\n", {"delimiter": "~", "decimal": ",", "footer_rows": 0}),
        (f"name~7~3\n{ROWS}", {"delimiter": "~", "header_row": 1}),
        (ROWS, {"delimiter": "~", "header_row": 0}),
    ],
    ids=range(4),
)
def test_scoring_the_training_file_honours_the_specs_settings(tmp_path, content, data):
    (tmp_path / "t.csv").write_text(content)
    result = run(tmp_path, {"path": "t.csv", "id": None, **data})
    expected = pd.read_csv(result.path / "labels.csv").cluster.tolist()
    assert pyclust.load(result.path).predict(tmp_path / "t.csv").tolist() == expected


def test_codes_that_lost_their_zeros_still_match(clean):
    frame = pd.read_csv(clean.path.parent / "table.csv", keep_default_na=False, na_values="")
    assert frame.zip.min() == 1067
    expected = pd.read_csv(clean.path / "labels.csv").cluster.tolist()
    assert pyclust.load(clean.path).predict(frame).tolist() == expected


def test_parquet_with_long_ids_far_dates_and_untidy_dictionaries(tmp_path):
    ids = [2**60 + row for row in range(40)]
    columns = {
        "customer_id": pa.array(map(Decimal, ids), pa.decimal128(38, 0)),
        "until": pa.array([date(2024, 1, 1), date(9999, 12, 31), date(1900, 1, 1), None] * 10),
        "member": pa.array(["Yes", "yes ", "N/A", "No"] * 10).dictionary_encode(),
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    table = pyclust.read_table(tmp_path / "t.parquet", missing={"until": ["1900-01-01"]})
    assert (table.until.isna().sum(), table.member.nunique()) == (20, 2)
    result = run(tmp_path, {"path": "t.parquet"})
    assert pd.read_csv(result.path / "labels.csv").customer_id.tolist() == ids
