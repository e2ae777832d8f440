import csv

import pandas as pd

from pyclust.table.write import write_csv


def test_formulas_stay_text_and_all_else_is_unchanged(tmp_path):
    formulas = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3", " =A1", "\t=A1", "-A1"]
    plain = ["-5", "+49 30 1234", "a=b", "007", 'say "hi", twice\nover', "-", "-1.5%"]
    cells = formulas + plain
    write_csv(pd.DataFrame({"=name": cells, "level": pd.Categorical(cells)}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "level"]
    assert rows == [[cell, cell] for cell in [f"'{each}" for each in formulas] + plain]
