import numpy as np
import pandas as pd
import pytest

from pyclust import InputError, read_table


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_delimiters_empty_lines_and_blank_cells(tmp_path, delimiter, line_end):
    lines = ["", "size|country|price", "1|NA|2.5", "", "2| | ", '3|"a, b; c"|NA', ""]
    (tmp_path / "t.csv").write_bytes(line_end.join(lines).replace("|", delimiter).encode())
    table = read_table(tmp_path / "t.csv")
    assert table["size"].tolist() == [1, 2, 3]
    assert table["country"].dropna().tolist() == ["NA", "a, b; c"]
    np.testing.assert_array_equal(table["price"], [2.5, np.nan, np.nan])


def test_parquet_keeps_types_and_a_named_index(tmp_path):
    frame = pd.DataFrame({"key": ["a", "b"], "x": [1.5, 2.0], "n": [1, 2]})
    frame.set_index("key").to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.parquet")[list(frame)], frame)


@pytest.mark.parametrize(("content", "message"), [(b"", "is empty"), (b"a,b\n", "has no rows")])
def test_files_without_rows_are_refused(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.csv")
