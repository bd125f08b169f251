import numpy as np
import pandas as pd
import pytest

import cortally
from cortally.loading import read_inputs
from tests.tables import by_model, frame

# a needs data, and b does not.
SCORES = {
    0.05: {"a": [[0.50, 0.54]], "b": [[0.60, 0.60]]},
    0.25: {"a": [[0.60, 0.70]], "b": [[0.62, 0.64]]},
    1: {"a": [[0.80, 0.90]], "b": [[0.66, 0.66]]},
}


def table(scores=SCORES, **options):
    parts = (frame(own, **options).assign(train_fraction=f) for f, own in scores.items())
    return pd.concat(parts, ignore_index=True)


def curve(result, model):
    return result.table.query("model == @model").set_index("train_fraction")["score"].to_dict()


def test_fractions_give_curves_and_stay_out_of_the_ranking():
    bench = cortally.load_df(table())
    assert bench.table["score"].tolist() == [0.8, 0.9, 0.66, 0.66]
    assert by_model(bench.mean_ranks()) == {"a": 1, "b": 2}
    result = bench.data_scaling()
    assert curve(result, "a") == pytest.approx({0.05: 0.52, 0.25: 0.65, 1: 0.85})
    assert result.table["sd"][:3].tolist() == pytest.approx(np.array([0.04, 0.1, 0.1]) / 2**0.5)
    (ax,) = result.figure().axes
    assert ax.lines[1].get_xydata() == pytest.approx(
        np.array([[0.05, 0.6], [0.25, 0.63], [1, 0.66]])
    )
    assert set(bench.select_models(["b"]).data_scaling().table["model"]) == {"b"}


def test_points_on_a_dataset_that_was_seen_in_pretraining_are_hollow():
    rows = table({f: {"a": [0.5, 0.7], "b": [0.6, 0.8]} for f in (0.1, 1)}, tasks=["t", "u"])
    assert "overlap" not in cortally.load_df(rows).data_scaling().table
    rows["overlap"] = (rows["model"] == "a") & (rows["task"] == "u")
    result = cortally.load_df(rows).data_scaling()
    assert result.table.query("overlap")[["model", "task"]].to_numpy().tolist() == [["a", "u"]] * 2
    hollow = [
        [y for line in ax.lines if line.get_mfc() == "white" for y in line.get_ydata()]
        for ax in result.figure().axes
    ]
    assert hollow == [[], [0.7, 0.7]]


def test_a_point_has_all_datasets_of_its_task_and_all_folds():
    scores = {0.1: {"a": [0.5, 0.7, 0.2], "b": [0.9]}, 1: {m: [0.6, 0.9, 0.3] for m in "ab"}}
    rows = table(scores, tasks=["t", "t", "u"])
    bench = cortally.load_df(rows)
    result = bench.data_scaling()
    points = result.table.query("train_fraction < 1")[["model", "task", "score"]]
    assert points.to_numpy().tolist() == [["a", "t", pytest.approx(0.6)], ["a", "u", 0.2]]
    assert any("lack of some datasets of t: b at 10%" in note for note in result.notes)
    assert len(result.figure().axes) == 2
    assert len(bench.data_scaling(unit="dataset").table.query("train_fraction < 1")) == 4

    folds = pd.concat([table().assign(fold=0), table().assign(fold=1)])
    result = cortally.load_df(folds.query("train_fraction != 0.25 or fold == 0")).data_scaling()
    assert curve(result, "a") == pytest.approx({0.05: 0.52, 1: 0.85})
    assert any("a at 25%" in note for note in result.notes)


@pytest.mark.parametrize("column", ["protocol", "config"])
def test_a_curve_never_mixes_protocols_or_configurations(column):
    rows = table()
    rows[column] = np.where(rows["train_fraction"] == 0.05, "old", "new")
    result = cortally.load_df(rows).data_scaling()
    assert list(curve(result, "a")) == [0.25, 1]
    assert any(f"another {column} than the ranked runs" in note for note in result.notes)


def test_a_lone_fraction_is_ranked_and_says_so_everywhere(lab):
    table({0.05: SCORES[0.05]}).to_csv("a.csv", index=False)
    printed = lab.cortally("report a.csv --output out --no-figures")
    assert "For 5% of the training data: These data cannot separate b and a." in printed.out
    assert "<h1>Benchmark (5% of the training data)" in (lab.folder / "out/report.html").read_text()
    for path in (lab.folder / "out").rglob("*.csv"):
        assert set(pd.read_csv(path)["train_fraction"]) == {0.05}, path
    bench = cortally.load_csv("a.csv")
    assert "5% of the training data" in bench.mean_ranks().figure().axes[0].get_title("left")
    with pytest.raises(cortally.TooFewScoresError, match="two fractions"):
        bench.data_scaling()


def test_without_full_runs_the_largest_fraction_is_ranked():
    rows = table({0.05: SCORES[0.05], 0.25: SCORES[0.25], 1: {"dummy": [0.5]}})
    bench = cortally.load_df(rows)
    assert repr(bench) == "<Benchmark of 2 models on 1 dataset (25% of the training data)>"
    assert curve(bench.data_scaling(), "b") == pytest.approx({0.05: 0.6, 0.25: 0.63})


@pytest.mark.parametrize("fraction", [0, 5])
def test_an_impossible_fraction_is_named(fraction):
    with pytest.raises(cortally.InputError, match=f"train_fraction is {fraction}"):
        cortally.load_df(table({fraction: SCORES[1]}))


def test_the_benchmark_run_has_the_curves_and_replays_them(lab):
    table().to_csv("a.csv", index=False)
    assert lab.cortally("import a.csv").status == 0
    printed = lab.cortally("benchmark --output out --format json")
    assert printed.by_model("mean_score") == pytest.approx({"a": 0.85, "b": 0.66})
    (run,) = lab.runs("benchmark")
    assert lab.artifact(run, "other/data_scaling.png").startswith(b"\x89PNG")
    assert b"<h2>Data scaling</h2>" in lab.artifact(run, "report.html")
    curves = pd.read_csv("out/other/data_scaling.csv")
    assert curves["score"].tolist() == pytest.approx([0.52, 0.65, 0.85, 0.6, 0.63, 0.66])
    replayed, _ = read_inputs(lab.folder / "out/inputs.json")
    replayed.report("again", figures=False)
    assert pd.read_csv("again/other/data_scaling.csv").equals(curves)
    assert "<h2>Data scaling</h2>" in (lab.folder / "again/report.html").read_text()
