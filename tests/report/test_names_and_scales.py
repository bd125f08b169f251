import csv
import html
import io

import numpy as np
import pandas as pd
import pytest

import cortally
from cortally.report.tables import to_latex, to_markdown
from tests.tables import by_model, frame

NAMES = ["=1+1", "<script>", "$x_$", "a'b", "NA", "007", "_a|b"]


@pytest.fixture
def rows():
    return frame({name: np.linspace(0.5, 0.9, 5) - 0.05 * i for i, name in enumerate(NAMES)})


def test_names_stay_text_from_import_to_every_file(lab, rows):
    rows.to_csv("a.csv", index=False)
    assert lab.cortally("import a.csv --own").status == 0
    assert list(lab.cortally("benchmark --output out --format json").by_model("iqm")) == NAMES
    assert sorted(run.info.run_name for run in lab.runs("summary")) == sorted(NAMES)
    (parent,) = lab.runs("benchmark")
    assert len([key for key in parent.data.metrics if key.startswith("iqm/")]) == len(NAMES)
    assert "<script>" not in parent.data.tags["mlflow.note.content"]
    assert cortally.load_runs(models=["a'b", "=1+1"]).models_ == ["=1+1", "a'b"]

    page = (lab.folder / "out/report.html").read_text()
    assert "<script" not in page
    assert all(f"<td>{name}</td>" in html.unescape(page) for name in NAMES)
    for path in (lab.folder / "out").rglob("*.csv"):
        cells = [cell for row in csv.reader(io.StringIO(path.read_text())) for cell in row]
        assert "'=1+1" in cells or path.stem == "task_diagnostics"
        assert not [cell for cell in cells if cell.startswith("=")]
    assert cortally.load_csv("out/scores.csv").models_ == sorted(NAMES)


def test_names_stay_text_in_latex_markdown_and_figures(rows):
    table = pd.DataFrame(
        {"model": ["$x_$", "<script>", "a'b", "[1]\\x&%"], "iqm": [0.5, 1, np.nan, 0.25]}
    )
    assert to_latex(table).splitlines()[4:8] == [
        r"\$x\_\$ & 0.500 \\",
        r"\textless{}script\textgreater{} & 1.000 \\",
        r"a\textquotesingle{}b &  \\",
        r"{[}1]\textbackslash{}x\&\% & 0.250 \\",
    ]
    assert to_markdown(table).splitlines()[2:4] == [
        r"| \$x\_\$ | 0.500 |",
        r"| &lt;script&gt; | 1.000 |",
    ]
    result = cortally.load_df(rows).performance_profiles()
    legend = [text.get_text() for text in result.figure().axes[0].get_legend().get_texts()]
    assert legend == [name.replace("$", r"\$") for name in NAMES]
    assert "<script" not in result._repr_html_()


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("a,x,acc,0,0.7", "Duplicate scores in line 2, line 5"),
        ("a,x,acc,0.0,0.7", "Duplicate scores in line 2, line 5"),
        ("b,y,acc,0,good", "line 5"),
        ("b,y,acc,0,85", "Mixed scales for 'acc': 85 in line 5"),
        ("b,,acc,0,0.5", "no dataset in line 5"),
        (",y,acc,0,0.5", "no model in line 5"),
    ],
)
@pytest.mark.parametrize("command", ["report", "import"])
def test_a_faulty_row_is_named(lab, command, last, message):
    text = f"model,dataset,metric,seed,score\na,x,acc,0,0.8\nb,x,acc,0,0.7\na,y,acc,0,0.6\n{last}\n"
    (lab.folder / "a.csv").write_text(text)
    lab.cortally(command, "a.csv").refused(message)
    assert not lab.runs()


def test_an_accent_is_one_name_however_it_is_encoded():
    rows = frame({"R\u00e9seau": [[0.5, 0.7]], "b": [[0.1, 0.2]]})
    rows.loc[1, "model"] = "Re\u0301seau"
    assert cortally.load_df(rows).models_ == ["R\u00e9seau", "b"]


def test_datasets_in_different_scales_need_their_own_bounds():
    rows = frame({"a": [0.8, 0.7, 80], "b": [0.6, 0.5, 60]})
    with pytest.raises(cortally.InputError, match="Mixed scales"):
        cortally.load_df(rows, norm_ref_low=0, norm_ref_high=1)
    apart = cortally.load_df(rows, normalization="minmax")
    assert by_model(apart.aggregate_ranking()) == {"a": 1, "b": 0}
    with pytest.raises(cortally.InputError, match="fractions already"):
        cortally.load_df(frame({"a": [0.8], "b": [0.6]}).assign(perfect=100))
    told = cortally.load_df(rows.assign(perfect=[1, 1, 100] * 2), normalization="auto")
    assert told.scores_["d0002"].tolist() == [0.8, 0.6]
