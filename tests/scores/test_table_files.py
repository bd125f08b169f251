import math
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cortally
from cortally.base.errors import CortallyWarning, InputError
from cortally.report.tables import to_csv
from cortally.scores import table as score_table
from cortally.scores.files import read_table, standardize

pytestmark = pytest.mark.quick

CLEAN = "model,dataset,score\nNA,Müller,0.912\n007,Müller,0.5\nNA,1e3,0.07\n007,1e3,0.625\n"
ROWS = [
    ["NA", "Müller", 0.912],
    ["007", "Müller", 0.5],
    ["NA", "1e3", 0.07],
    ["007", "1e3", 0.625],
]
HEADER = ["model", "dataset", "score"]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, name="scores.csv", **columns):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, columns)

    return read


def rows(table):
    return table.to_numpy().tolist()


def workbook(path, *sheets, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for cells in sheets:
        sheet = book.create_sheet()
        for row in cells:
            sheet.append(row)
    edit(sheet)
    book.save(path)
    return path


SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "titles": "Results, final\nModel,all\n# model, dataset, score\n\n" + CLEAN,
    "comments": CLEAN.replace("\n007", "\n# rerun, later, with, care\n007"),
    "commented header": "# " + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "header": CLEAN.replace("model,dataset,score", " Model , DATA-SET,Mean "),
    "index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "percent": CLEAN.replace("0.912", "91.2%").replace("0.07", "7 %"),
    "percent and commas": SEMICOLONS.replace("0,912", "91,2\u00a0%"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "markdown": "|model|dataset|score|\n|---|---|--:|\n"
    + "".join(f"| {m} | {d} | {s} |\n" for m, d, s in ROWS),
    "wide by model": "Model,Müller,1e3\nNA,0.912,0.07\n007,0.5,0.625\n",
    "wide by dataset": "Dataset;NA;007\nMüller;91,2%;50%\n1e3;7%;62,5%\n",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    table = read(SAVED[form])
    assert list(table) == HEADER
    assert sorted(rows(table)) == sorted(ROWS)


def test_the_index_is_the_line(read):
    table = read('Title\n\nmodel,dataset,score,notes\na,x,1,"two\nlines"\n\nb,x,2,\n')
    assert (table.index.name, list(table.index)) == ("line", [4, 7])


def test_each_kind_of_column_has_its_type(read):
    table = read(
        "model,dataset,mean,STD,Run ID,seed,overlap,n-total-params,rank\n"
        'a,x,1,0.5,None,01,Yes,"1,234",1\nb,x,2,,,,,,2\n'
    )
    assert table.iloc[0].to_dict() == {
        **{"model": "a", "dataset": "x", "seed": "01", "run_id": "None", "score": 1, "sd": 0.5},
        **{"n_total_params": 1234, "overlap": True},
    }
    assert table.iloc[1][["seed", "run_id", "overlap"]].tolist() == [None, None, False]


def test_named_columns_win_over_standard_names_and_those_over_aliases(read):
    text = "model,net,dataset,score,mean,Top 1,modality\na,b,x,1,2,3,eeg\n"
    assert rows(read(text)) == [["a", "x", "eeg", 1]]
    named = read(text, model="net", score="top_1", condition="modality")
    assert rows(named) == [["b", "x", "Top 1", "eeg", "eeg", 3]]
    with pytest.raises(InputError, match="Did you mean 'Top 1'"):
        read(text, score="top 2")


def test_gaps_are_kept(read):
    cells = ["", "NaN", "NA", "n/a", "-", "inf", "-Inf"]
    table = read("model,dataset,score\n" + "".join(f"a,x,{cell}\n" for cell in cells))
    np.testing.assert_equal(table["score"].tolist(), [*[math.nan] * 5, math.inf, -math.inf])


def test_percentages_follow_the_perfect_score(read):
    table = read("model,dataset,score,sd,perfect\na,x,91.2%,1.1%,100\nb,x,88,2,100\na,y,7%,1%,1\n")
    assert rows(table[["score", "sd"]]) == [[91.2, 1.1], [88, 2], [0.07, 0.01]]


def test_plus_or_minus_gives_the_sd(read):
    table = read("model,x,y,z\na,0.81 ± 0.02,81+/-2%,0.5\n")
    np.testing.assert_equal(rows(table[["score", "sd"]]), [[0.81, 0.02]] * 2 + [[0.5, math.nan]])


def test_one_column_settles_the_decimal_mark_of_another(read):
    assert rows(read("model;dataset;score;n\na;x;0,5;1.234\n")) == [["a", "x", 0.5, 1234]]


def test_a_wide_table_keeps_its_other_columns_and_skips_empty_cells(read):
    table = read("task,metric,seed,a,b\nx,acc,0,0.5,\ny,auc,1,0.6,0.7\n")
    assert list(table.index) == [2, 3, 3]
    assert rows(table) == [
        ["a", "x", "acc", "0", 0.5],
        ["a", "y", "auc", "1", 0.6],
        ["b", "y", "auc", "1", 0.7],
    ]


@pytest.mark.parametrize("word", ["Average", "Mean", "TOTAL", "Rank", "Avg. rank", "Std"])
@pytest.mark.parametrize("form", ["model,x,{}\na,1,9\n", "dataset,a\nx,1\n{},9\n"])
def test_a_summary_of_a_wide_table_is_left_out_with_a_warning(read, form, word):
    with pytest.warns(CortallyWarning, match=word):
        assert rows(read(form.format(word))) == [["a", "x", 1]]


def test_a_row_that_is_commented_out_is_left_out_with_a_warning(read):
    with pytest.warns(CortallyWarning, match="line 2"):
        assert rows(read("model,dataset,score\n# a,x,1\n#1,x,2\n")) == [["#1", "x", 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.5", "failed"), "line 3, column 'score': 'failed' is not a number"),
        (CLEAN.replace("0.5", "1_0"), "line 3.*not a number"),
        (CLEAN.replace("0.5", "0,5"), "line 3: 4 cells"),
        (CLEAN.replace("0.5", '"0.5'), "after line 2.*quote"),
        (CLEAN.replace("0.912", "91.2%").replace("0.5", "50"), "line 3.*no percent sign"),
        (SEMICOLONS.replace("0,5", "0.5"), "line 3.*another decimal mark"),
        ("model\tdataset\tscore\na\tx\t1,234\n", "line 2.*decimal or a number of thousands"),
        ("model;dataset;score;sd\na;x;91,234;1.5\n", "line 2.*decimal or a number of thousands"),
        ("model,dataset,score,sd\na,x,91%,1.5\n", "column 'sd'.*no percent sign"),
        ("model,dataset,score,sd\na,x,91,1.5%\n", "column 'sd'.*its score has none"),
        ("model,dataset,score,sd\na,x,1 ± 2,3\n", "differs from the sd column"),
        ("model,dataset,score,n\na,x,1,5%\n", "cannot be a percentage"),
        ("model,dataset,score,core\na,x,1,maybe\n", "line 2.*'maybe' is neither"),
        ("model,dataset,score,Score\na,x,1,2\n", "all stand for 'score'"),
        ("model,dataset,value\na,x,1\n", "`score`"),
        ("model,seed,accuracy\na,0,1\n", "`score`"),
        ("dataset,method,kappa\nx,a,1\nx,b,1\n", "`model` and `score`"),
        (",x,y\na,1,2\n", "Call the first column 'model'"),
        ("model,x,x\na,1,2\n", "2 columns are called 'x'"),
        ("model,x,,y\na,1,2,3\n", "column 3 has no heading"),
        ("model,x,x_std\na,1,2\n", "seems to be a spread"),
        ("dataset,a,control\nx,0.5,0.4\n", "'control' is the name of a standard column"),
        ("model,x,y\na,1,2\nb,3,oom\n", "line 3, column 'y': 'oom'"),
        ("model,dataset,score\n", "no scores"),
        ("just words\n", "no header"),
        ("", "is empty"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"old \.xls"),
        (b"PK\x03\x04broken", "damaged"),
        (b"PAR1broken", "damaged"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_folder_or_an_absent_file_is_named(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="Cannot read"):
            read_table(path)


def test_limits(read, tmp_path, monkeypatch):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(100 * 2**20 + 1)
    with zipfile.ZipFile(tmp_path / "large.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "large.csv", "sheet.xml", compresslevel=1)
    for name in ("large.csv", "large.xlsx"):
        with pytest.raises(InputError, match="limit of 100 MiB"):
            read_table(tmp_path / name)
    monkeypatch.setattr(score_table, "MAX_ROWS", 3)
    for content in (CLEAN, SAVED["wide by model"], pd.DataFrame(ROWS, columns=HEADER).to_parquet()):
        with pytest.raises(InputError, match="limit of 3 rows"):
            read(content)
    with pytest.raises(InputError, match="limit of 3 rows"):
        read(CLEAN + "a,x,1\n" * 100)
    assert len(read("model,dataset,score\na,x,1\n" + "\n,,\n# run 2\n" * 100)) == 1


def test_a_workbook_gives_its_first_table(tmp_path):
    cells = [["Results"], [], HEADER, *ROWS, [7, 2.5, "0,25"]]
    table = read_table(workbook(tmp_path / "a.xlsx", [["Written by", "me"]], cells))
    assert rows(table) == [*ROWS, ["7", "2.5", 0.25]]
    assert (table.index.name, table.index[0]) == ("file row", 4)
    with pytest.warns(CortallyWarning, match="left out 'Sheet1'"):
        read_table(workbook(tmp_path / "b.xlsx", cells, [["model", "year"], ["NA", 2020]]))


def sheets(path, **tables):
    with pd.ExcelWriter(path) as book:
        for title, (header, *body) in tables.items():
            pd.DataFrame(body, columns=header).to_excel(book, sheet_name=title, index=False)
    return path


def test_sheets_that_share_a_header_are_one_table(tmp_path):
    second = [["Score", "model", "dataset", "notes"], *([s, m, d, "ok"] for m, d, s in ROWS[2:])]
    path = sheets(tmp_path / "a.xlsx", one=[HEADER, *ROWS[:2]], empty=[HEADER], two=second)
    assert rows(read_table(path)) == ROWS
    path = sheets(tmp_path / "b.xlsx", old=[HEADER, *ROWS], new=[HEADER, ROWS[1]])
    with pytest.raises(InputError, match="file row 2 of 'new', file row 3 of 'old'"):
        cortally.load_csv(path)


@pytest.mark.parametrize(
    ("titles", "header", "first", "expected"),
    [
        (["x", "y"], ["model", "score"], "a", {"model": "a", "dataset": "y"}),
        (["x", "y"], ["dataset", "score"], "d", {"model": "y", "dataset": "d"}),
        (["x", "y"], ["subject", "net"], "s", {"model": "net", "dataset": "y", "subject": "s"}),
        (["x", "y"], ["model", "seed 3"], "a", {"model": "a", "dataset": "y", "seed": "seed 3"}),
        (["seed0", "seed1"], ["model", "d"], "a", {"model": "a", "dataset": "d", "seed": "seed1"}),
        (["acc", "MAE"], ["model", "d"], "a", {"model": "a", "dataset": "d", "metric": "MAE"}),
    ],
)
def test_the_titles_of_sheets_fill_the_column_that_they_lack(
    tmp_path, titles, header, first, expected
):
    tables = {title: [header, [first, score]] for score, title in enumerate(["Mean", *titles])}
    table = read_table(sheets(tmp_path / "a.xlsx", **tables))
    assert table["score"].tolist() == [1, 2]
    assert table.iloc[1].drop("score").to_dict() == expected


def test_no_file_of_a_report_names_a_folder(tmp_path):
    folder = tmp_path / "private"
    folder.mkdir()
    weights = [f"{folder}/{name}/best.pt" for name in "ab"]
    wide = [
        ["model", "x", "y", "Average"],
        [weights[0], 0.9, 0.7, 0.8],
        [weights[1], 0.6, 0.4, 0.5],
    ]
    bench = cortally.load_csv(
        sheets(folder / "s.xlsx", one=wide, two=[["model", "year"], ["a", 1]])
    )
    assert bench.models_ == ["a/best.pt", "b/best.pt"]
    assert [note[:7] for note in bench.notes[:2]] == ["s.xlsx:"] * 2
    bench.report(tmp_path / "out", figures=False, n_bootstrap=10, n_draws=10)
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert len(files) > 5
    assert not [path.name for path in files if b"private" in path.read_bytes()]


def test_columns_of_seeds_or_folds_are_not_datasets(read):
    assert rows(read("model,dataset,Fold 1,Fold 2,Mean\na,x,1,2,1.5\n")) == [
        ["a", "x", "Fold 1", 1],
        ["a", "x", "Fold 2", 2],
    ]
    table = read("model,seed_0,seed_1\na,1,2\n")
    assert (table["dataset"].nunique(), table["seed"].tolist()) == (1, ["seed_0", "seed_1"])


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    def edit(sheet):
        sheet.merge_cells("B2:B3")
        sheet["A2"].number_format = "000"
        sheet["C2"].number_format = sheet["C3"].number_format = "0%"

    cells = [["model", "task", "score", "perfect"], [7, "x", 0.912, 100], ["b", None, 0.07, 1]]
    table = read_table(workbook(tmp_path / "a.xlsx", cells, edit=edit))
    assert rows(table) == [["007", "x", 91.2, 100], ["b", "x", 0.07, 1]]


def test_a_formula_gives_its_saved_result_and_is_refused_without_one(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [HEADER, ["a", "x", "=1/4"]])
    with pytest.raises(InputError, match=r"file row 2.*no saved result"):
        read_table(path)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"<v />", b"<v/>").replace(b"<v></v>", b"<v/>")
            new.writestr(name, content.replace(b"<v/>", b"<v>0.25</v>"))
    assert rows(read_table(tmp_path / "b.xlsx")) == [["a", "x", 0.25]]


def test_parquet_keeps_large_seeds_and_a_named_index(read):
    frame = pd.DataFrame(ROWS, columns=HEADER).set_index("model")
    frame["seed"] = pd.array([2**60 + 1, None, 0, 0], dtype="Int64")
    table = read(frame.to_parquet(), "scores.parquet")
    assert rows(table[HEADER]) == ROWS
    assert table["seed"].tolist() == [str(2**60 + 1), None, "0", "0"]
    assert (table.index.name, table.index[0]) == ("file row", 1)


def test_a_data_frame_is_read_like_a_file_and_left_unchanged():
    frame = pd.DataFrame(
        {"Model": [7, "b"], "dataset": pd.Categorical(["x", None]), "acc": ["91.2%", 0.5]}, [3, 3]
    )
    before = frame.copy()
    table = standardize(frame, {"score": "acc"})
    assert rows(table) == [["7", "x", "acc", 0.912], ["b", None, "acc", 0.5]]
    assert table.index.is_unique
    pd.testing.assert_frame_equal(frame, before)


def test_a_pivoted_data_frame_is_wide():
    frame = pd.DataFrame(ROWS, columns=HEADER).pivot(index="model", columns="dataset")["score"]
    table = standardize(frame)
    assert sorted(rows(table)) == sorted(ROWS)
    assert table.index.is_unique


NAMES = st.text("'=+-@\",;\t07aNA%±é<", min_size=1, max_size=6).filter(lambda s: s == s.strip())


@given(st.lists(st.tuples(NAMES, NAMES, st.floats(allow_nan=False)), min_size=1, max_size=6))
def test_our_own_csv_reads_back_exactly(tmp_path_factory, records):
    path = tmp_path_factory.getbasetemp() / "scores.csv"
    path.write_text(to_csv(pd.DataFrame(records, columns=HEADER)), encoding="utf-8")
    assert rows(read_table(path)) == [list(record) for record in records]


@given(st.decimals(0, 1, places=18))
def test_a_percentage_is_exactly_its_fraction(fraction):
    frame = pd.DataFrame([["a", "x", f"{fraction * 100:f}%"]], columns=HEADER)
    assert standardize(frame)["score"].item() == float(fraction)


def test_real_tables_match_pandas(real_tables):
    paths = sorted(real_tables.glob("*.csv"))
    assert paths
    for path in paths:
        expected = pd.read_csv(path)
        expected = expected.rename(columns={"mean": "score", "std": "sd"})
        table = read_table(path)
        assert set(expected) - set(table) <= {"rank"}
        for name in table:
            np.testing.assert_array_equal(table[name].astype(expected[name].dtype), expected[name])


def test_reading_text_loads_no_heavy_package(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    code = (
        "import sys; from cortally.scores.files import read_table; read_table(sys.argv[1]); "
        "assert not {'mlflow', 'torch', 'openpyxl', 'pyarrow.parquet'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.csv"], check=True)


def test_a_score_column_with_a_metrics_name_gives_the_direction(tmp_path):
    (tmp_path / "e.csv").write_text("model,dataset,RMSE\na,d,0.1\na,e,0.2\nb,d,0.5\nb,e,0.6\n")
    ranks = cortally.load_csv(tmp_path / "e.csv", score="RMSE").mean_ranks().table
    assert list(ranks["model"]) == ["a", "b"]
