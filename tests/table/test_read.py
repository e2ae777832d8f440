"""Single columns and small files, each with the value that a person would read."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyclust import InputError, PyclustWarning, read_table


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def read_text(content, name="t.csv", **options):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(folder / name, **options)

    return read_text


@pytest.fixture(scope="module")
def column(read):
    def read_column(cells, delimiter="\t", **options):
        rows = [f'r{row % 2}{delimiter}"{cell}"' for row, cell in enumerate(cells)]
        values = read("\n".join([f"other{delimiter}x", *rows]), **options)["x"]
        return values.astype(object).where(values.notna(), None).tolist()

    return read_column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.200", "3.400"], [1.2, 3.4]),
        (["1,200", "3,400"], [1200, 3400]),
        (["1,200", "3,45"], [1.2, 3.45]),
        (["1.200", "1.234.567", "12"], [1200, 1234567, 12]),
        (["1.200", "0.5"], [1.2, 0.5]),
        (["1,5"] * 300 + ["1.200"], [1.5] * 300 + [1200]),
        (["1.234,5", "-0,25"], [1234.5, -0.25]),
        (["1\N{NO-BREAK SPACE}234,5", "1 000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["$1,200.50", "-$3", "$-4", "($5.00)"], [1200.5, -3, -4, -5]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["12.5%", "7 %"], [12.5, 7]),
        (["1e-3", "+2", "\N{MINUS SIGN}3", "4-", ".5", "１２"], [0.001, 2, -3, -4, 0.5, 12]),
        (["1,5E+03", "2,5"], [1500, 2.5]),
        ([" 1 ", "NA", "n/a", "NULL", "None", "-", "?", "#N/A", " ", "2"], [1, *[None] * 8, 2]),
        (["01067", "10115"], ["01067", "10115"]),
        (["10115"] * 300 + ["01067"], ["10115"] * 300 + ["01067"]),
        (["1", "-Inf"], [1, -np.inf]),
        (
            ["Tuë Gébî-Moçnérä"] * 16 + ["👩\u200d🔧 ✅"],
            ["Tuë Gébî-Moçnérä"] * 16 + ["👩\u200d🔧 ✅"],
        ),
        (["0", "007.5"], [0, 7.5]),
        (["0x1F", "0x20"], ["0x1F", "0x20"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["1", "2", "3+"] * 9, ["1", "2", "3+"] * 9),
        (["NA", "DE", "None", "n/a"], ["NA", "DE", "None", None]),
        (["+", "-", "+"], ["+", "-", "+"]),
        (["Caf\u00e9", "Cafe\u0301 "], ["Caf\u00e9"] * 2),
    ],
    ids=lambda cells: " ".join(map(str, cells[-3:])),
)
def test_cells(column, cells, expected):
    with warnings.catch_warnings(action="error"):
        assert column(cells) == expected


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "{} €", "${}"]),
)
def test_money_in_any_locale(column, cents, marks, form):
    cells = [
        form.format(f"{each / 100:,.2f}".translate(str.maketrans(",.", marks))) for each in cents
    ]
    assert column(cells, ";") == [each / 100 for each in cents]


def test_a_doubtful_decimal_sign_is_decided_by_the_file_or_the_user(read, column):
    with pytest.raises(InputError, match=r"Column 'x' .* '1.200' in row 1.* data\.decimal"):
        column(["1.200", "35"], ";")
    assert column(["1.200", "35"], ";", decimal=",") == [1200, 35]
    assert column(["1.200", "35"], ";", decimal={"X": "."}) == [1.2, 35]
    assert read("x;y\n1.200;2,5\n35;1\n").x.tolist() == [1200, 35]
    assert read("x;y\n1.200;2.5\n35;1\n").x.tolist() == [1.2, 35]


def test_percentages_beside_fractions_are_refused(column):
    with pytest.raises(InputError, match="percent sign"):
        column(["12%", "0.3"])


def test_stray_words_are_named_and_make_no_categories(column):
    cells = [f"{row}.5" for row in range(3000)]
    cells[6], cells[2500] = "about 7", "#DIV/0!"
    with pytest.warns(PyclustWarning, match="'about 7' in row 7 and '#DIV/0!' in row 2501"):
        assert column(cells)[5:8] == [5.5, None, 7.5]


def test_missing_codes(read):
    text = "a,b,job\n-999,-999.0,unknown\n1,2,cook\n3,refused,Unknown\n"
    assert read(text, missing=[-999, "unknown", "refused"]).isna().sum().tolist() == [1, 2, 2]
    assert read(text, missing={"a": [-999]}).a.isna().sum() == 1


def test_na_is_blank_in_text_only_where_the_file_uses_it_so(read):
    table = read("mass,sex,country\n1,male,DE\nNA,NA,NA\n3,female,FR\n")
    assert table.isna().sum().tolist() == [1, 1, 0]
    assert read("mass,region\n1,Europe\n2,NA\n").region.tolist() == ["Europe", "NA"]


def test_levels_that_differ_in_case_are_merged_unless_told_not_to(column):
    with pytest.warns(PyclustWarning, match=r"\('AA', 'Aa' and 'aa'\) count as one"):
        assert column(["aa", "Aa", "AA", "Aa"]) == ["Aa"] * 4
    assert column(["aa", "Aa", "AA"], case_sensitive=["x"]) == ["aa", "Aa", "AA"]


DAYS = pd.to_datetime(["2012-09-04", "2014-03-08", "2013-08-21", "2013-12-30"])


@pytest.mark.parametrize(
    "date_format",
    [
        *(
            "%Y-%m-%d",
            "%d-%m-%Y",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%-m/%-d/%y",
            "%d.%m.%Y",
            "%d.%m.%y",
            "%Y/%m/%d",
        ),
        *("%d %b %Y", "%d-%b-%y", "%B %-d, %Y", "%Y年%-m月%-d日", "%Y-%m-%dT%H:%M:%SZ"),
        *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p"),
    ],
)
def test_dates(column, date_format):
    assert column([*(day.strftime(date_format) for day in DAYS), "n/a"]) == [*DAYS, None]


def test_a_doubtful_date_order_is_decided_by_the_file_or_the_user(read, column):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(
        InputError, match=r"Column 'x' .* data\.date_formats\.x to day_first or month_first"
    ):
        column(cells)
    assert column(cells, date_formats={"x": "day_first"})[0] == pd.Timestamp("2024-02-01")
    assert column(cells, date_formats={"x": "%m/%d/%Y"})[0] == pd.Timestamp("2024-01-02")
    assert read("a,b\n01/02/2024,01/31/2024\n").a[0] == pd.Timestamp("2024-01-02")
    assert column(["01.02.2024"]) == [pd.Timestamp("2024-02-01")]
    assert column(["20240201"], date_formats={"x": "%Y%m%d"}) == [pd.Timestamp("2024-02-01")]
    assert column(["31/12/65"]) == [pd.Timestamp("1965-12-31")]


def test_a_short_year_never_goes_first_unasked(column):
    cells = ["15/01/21", "15/02/22", "15/03/23"]
    with pytest.raises(InputError, match="day_first or year_first"):
        column(cells)
    assert column(cells, date_formats={"x": "year_first"})[0] == pd.Timestamp("2015-01-21")
    assert column(["99-01-15", "98-02-20"])[0] == pd.Timestamp("1999-01-15")


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (["1/13/2024 3:00 PM", "1/14/2024"], "2024-01-14"),
        (["1 Aug 2024", "1 Sept 2024"], "2024-09-01"),
        (["Jan-24", "Feb-24"], "2024-02-01"),
        (["2024-01-01 03:00:00 UTC"], "2024-01-01 03:00"),
        (["2024-01-01", "9999-12-31"], "9999-12-31"),
    ],
)
def test_dates_from_spreadsheets_and_warehouses(column, cells, last):
    assert column(cells)[-1] == pd.Timestamp(last)


def test_settings_also_hold_for_plain_columns(read):
    assert read("a;b\n1.200;1\n3.5;3\n", decimal=",").a.tolist() == [1200, 3.5]
    assert read("a;b\n1,5;1\n-99,9;2\n", missing=["-99,9"]).a.isna().tolist() == [False, True]


def test_commas_in_names_and_numbers_are_no_delimiters(read):
    assert read("Preis, EUR;Menge, kg\n1,5;2,5\n2,5;3,5\n").iloc[1].tolist() == [2.5, 3.5]
    assert read("price\n1,50\n293,89\n7\n").price.tolist() == [1.5, 293.89, 7]
    with pytest.warns(PyclustWarning, match="'1.250' in row 1 was read with a decimal comma"):
        read('items,weight\n"1,2",1.250\n"3,4",2.375\n')


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("Customer list,2024\n\n{}", "name,city\nAl,Rome\nBo,Rome\n"),
        ("Report,Customers,\n{}", "name,city,plan\nAl,Rome,a\nBo,Oslo,b\n"),
        ("Sales report\n{}Source: the shop\n", "amount\n1\n2\n3\n4\n5\n"),
        *(
            (f"{{}}{label},9,12\n", "name,a,b\nx,1,2\ny,3,4\nz,5,6\n")
            for label in ("Total revenue", "Gesamtergebnis", "All", "\n")
        ),
        ("{}(3 rows affected)\n", "name,a,b\nx,1,2\ny,3,4\nz,5,6\n"),
        ("{}Total,,99\n", "name,a,b\nx,1,2\ny,3,4\nz,5,6\n"),
    ],
    ids=range(9),
)
def test_titles_and_totals_of_narrow_tables(read, text, clean):
    with pytest.warns(PyclustWarning, match="Skipped"):
        pd.testing.assert_frame_equal(read(text.format(clean)), read(clean))


def test_one_late_date_decides_the_order(column):
    cells = [
        f"{day}/{month}/{year}"
        for year in range(2000, 2020)
        for month in range(1, 13)
        for day in range(1, 13)
    ]
    assert column([*cells, "12/13/2020"])[1] == pd.Timestamp("2000-02-01")
    with pytest.raises(InputError, match="mixes date formats"):
        column([*cells, "12/13/2020", "13/12/2020"])


def test_the_real_customer_tables(public_data):
    telco = read_table(public_data / "messy/Telco-Customer-Churn.csv")
    assert (telco.TotalCharges.dtype, telco.TotalCharges.isna().sum()) == (np.float64, 11)
    path = public_data / "messy/marketing_campaign.csv"
    dates = pd.to_datetime(pd.read_csv(path, sep="\t").Dt_Customer, format="%d-%m-%Y")
    assert read_table(path).Dt_Customer.tolist() == dates.tolist()
    assert read_table(public_data / "messy/bank.csv").shape == (4521, 17)


ROWS = "".join(f"Ann Lee,{row},{row}.5\n" for row in range(5))


@pytest.mark.parametrize(
    "text",
    [
        f"Sales report\n\nname,n,x\n{ROWS}",
        f"Sales report, by name,\n,,\nname,n,x\n{ROWS},,\n",
        f"Exported,2024-01-05\nBy,the shop\n\nname,n,x\n{ROWS}",
        f"Who,What,What\nname,n,x\n{ROWS}",
        f"name,n,x\n,pieces,(kg)\n{ROWS}",
        f"name,n,x\n,-,-\n{ROWS}",
        f"name,n,x\n{ROWS}Total,10,12.5\n",
        f"name,n,x\n{ROWS}\nRows\nSource: the shop\n",
        f"sep=,\nname,n,x\n{ROWS}",
    ],
    ids=range(9),
)
def test_rows_around_the_table_are_skipped_and_reported(read, text):
    with pytest.warns(PyclustWarning, match="Skipped"):
        pd.testing.assert_frame_equal(read(text), read(f"name,n,x\n{ROWS}"))


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (f"name,n,x\n{ROWS}Bo Ray,,\n", ["name", "n", "x"], 6),
        (f"name,,x\n{ROWS}", ["name", "column_2", "x"], 5),
        (f"name,2019,2020\n{ROWS}", ["name", "2019", "2020"], 5),
        (f"name,n,x\nBo,NA,NA\n{ROWS}", ["name", "n", "x"], 6),
        (f'name,n,x\n{ROWS}"two\nlines, here",1,2\n', ["name", "n", "x"], 6),
        ("brand,n\nShell,1\nTotal,2\nBP,3\nTotal,4\n", ["brand", "n"], 4),
        ("a,b\nyes,no\n\nno,yes\nno,no\n", ["a", "b"], 3),
        ("x\n1\n2\n", ["x"], 2),
        ("city,plan\nRome,a\nOslo,b\nNew York,\n", ["city", "plan"], 3),
        ("rating,n\nGood,7\nPoor,2\nAverage,4\n", ["rating", "n"], 3),
        ("brand,n\nShell,1\nBP,2\nEsso,3\nTotal,4\n", ["brand", "n"], 4),
        (",city,spend\nr0,Rome,NA\nr1,Oslo,0\nr2,Bern,3\n", ["column_1", "city", "spend"], 3),
        (f"name,n,x\nAl,unknown,unknown\n{ROWS}", ["name", "n", "x"], 6),
        ("country,2023,2022\nDE,5,1\nFR,3,4\n", ["country", "2023", "2022"], 2),
        ("a,b\n1,2,\n3,4,\n", ["a", "b"], 2),
    ],
    ids=range(15),
)
def test_no_row_of_data_is_taken_for_anything_else(read, text, names, rows):
    table = read(text)
    assert (list(table), len(table)) == (names, rows)


def test_cells_that_span_lines_in_a_file_of_many_blocks(read):
    table = read("n,note\n" + '1.5,"first line\nsecond, with a comma"\n' * 300_000)
    assert (len(table), table.note.nunique(), table.n.sum()) == (300_000, 1, 450_000)


def test_the_layout_can_be_given(read):
    assert list(read(ROWS, header_row=0)) == ["column_1", "column_2", "column_3"]
    assert len(read(f"name,n,x\n{ROWS}Total,10,12.5\n", footer_rows=0)) == 6
    assert read(
        f"a,b,c\nname,n,x\n{ROWS}", header_row=2, first_row=4, footer_rows=2
    ).n.tolist() == [1, 2]
    assert (
        read("město:n\nŘež:1\n".encode("cp1250"), encoding="cp1250", delimiter=":")["město"][0]
        == "Řež"
    )


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (f"name,n,x\n{ROWS}Bo,1,2,3\n{ROWS}", "t.csv", "Line 7 has 4 cells, but the header has 3"),
        (f"name,n,x\n{ROWS}\nBo,1\n{ROWS}", "t.csv", "Line 8 has 2 cells"),
        (f"name,n,x\n{ROWS}Bo Ray,1", "t.csv", "Line 7 has 2 cells"),
        (f"name,n,x\n{ROWS * 100}Bo,1\n{ROWS * 100}", "t.csv", "Line 502 has 2 cells"),
        (f"name,n\n{ROWS}", "t.csv", "Line 2 has 3 cells, but the header has 2"),
        (f'name,n,x\n{ROWS}Bo,1,"2\n{ROWS}', "t.csv", "quote that opens on line 7"),
        (f"name,x, x\n{ROWS}", "t.csv", "Columns 2 and 3 are all called 'x'"),
        ('n,name\n1,Al\n2,"Bo\n3,Cy\n4,Di\n', "t.csv", "quote that opens on line 3"),
        ('name\nAl\n"Bo\nCy\nDi', "t.csv", "quote that opens on line 3"),
        (f"name,n,x\n{ROWS}Mary Ann", "t.csv", "Line 7 has 1 cell"),
        ('{"data": [{"a": 1}, {"a": 2}]}', "t.json", "one nested object"),
        (ROWS, "t.csv", "Row 1 holds data"),
        ("", "t.csv", "It is empty"),
        (" \n\n", "t.csv", "It is empty"),
        ("a,b\n", "t.csv", "It has no rows"),
        ("a,b\n,\n", "t.csv", "It has no rows"),
        ("<!doctype html><p>Not found</p>", "t.csv", "looks like HTML"),
        ('[{"a": 1}]', "t.csv", "looks like JSON"),
        (bytes(range(256)) * 8, "t.csv", "not text|binary data"),
        ("a,b\n1,2\n", "t.xlsx", "cannot be read as excel"),
        ("a,b\n1,2\n", "t.parquet", "cannot be read as parquet"),
        ("a,b\n1,2\n", "t.sav", "cannot be read as spss"),
        ("a,b\n1,2\n", "t.csv.gz", "cannot be read as csv: Not a gzipped file"),
        ('{"a": 1}\n{"a": \n', "t.jsonl", "Line 2 is not one JSON object"),
    ],
    ids=lambda each: str(each)[-20:],
)
def test_a_faulty_file_gets_its_line_or_cause(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_mistaken_options_are_named(read):
    with pytest.raises(InputError, match="Did you mean 'delimiter'"):
        read("a\n1\n", delimeter=";")
    with pytest.raises(InputError, match="no column 'dat'"):
        read("date\n1\n", date_formats={"dat": "day_first"})
