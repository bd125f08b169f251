import pandas as pd
import pytest

import cortally
from tests.tables import by_model, frame

# a wins on EEG, b on fMRI, and c runs only on EEG.
SCORES = {"a": [0.9, 0.8, 0.3], "b": [0.6, 0.7, 0.6], "c": [0.5, 0.5]}
TASKS = ["eeg/p3", "eeg/ern", "fmri/image"]


def ranks(summary):
    return summary.leaderboard.set_index(["modality", "model"])["mean_rank"].to_dict()


EXPECTED = {("eeg", "a"): 1, ("eeg", "b"): 2, ("eeg", "c"): 3, ("fmri", "b"): 1, ("fmri", "a"): 2}


@pytest.mark.parametrize("stated_by", ["prefix", "column", "some rows"])
def test_each_modality_has_its_own_ranking_and_files(tmp_path, stated_by):
    table = frame(SCORES, tasks=TASKS)
    if stated_by != "prefix":
        table[["modality", "task"]] = table["task"].str.upper().str.split("/", expand=True)
        table.loc[table["model"] == ("b" if stated_by == "some rows" else ""), "modality"] = None
    summary = cortally.load_df(table).report(tmp_path, figures=False)
    assert ranks(summary) == EXPECTED
    assert list(pd.read_csv(tmp_path / "fmri/stats/leaderboard.csv")["model"]) == ["b", "a"]
    assert (tmp_path / "eeg/core/core_rank_table.csv").exists()
    assert not (tmp_path / "core").exists()
    assert "<h1>Benchmark (fmri)</h1>" in (tmp_path / "report.html").read_text()
    assert "Not ranked in fmri, having no score there: c." in summary.notes


def test_the_commands_for_files_keep_them_apart(lab):
    frame(SCORES, tasks=TASKS).to_csv("a.csv", index=False)
    assert lab.cortally("report a.csv --no-figures --output out").status == 0
    assert list(pd.read_csv("out/fmri/aggregate_ranking.csv")["model"]) == ["b", "a"]
    lab.cortally("aggregate a.csv").refused("ranked separately", "--modality eeg")


def test_no_analysis_pools_them_unless_asked():
    table = frame(SCORES, tasks=TASKS)
    bench = cortally.load_df(table)
    for analysis in (bench.mean_ranks, bench.iqm_ranking, bench.drop_incomplete):
        with pytest.raises(cortally.InputError, match="eeg, fmri are ranked separately"):
            analysis()
    assert by_model(bench.select_modality("fMRI").mean_ranks()) == {"b": 1, "a": 2}
    assert cortally.load_df(table, modality="EEG").datasets_ == ["d0000", "d0001"]
    with pytest.raises(cortally.InputError, match="Unknown modality 'meg'"):
        cortally.load_df(table, modality="meg")
    pooled = cortally.load_df(table, modality="pooled", missing="drop-models").mean_ranks()
    assert by_model(pooled) == pytest.approx({"a": 4 / 3, "b": 5 / 3})
    assert "One ranking pools eeg, fmri (modality: pooled)." in pooled.notes


def test_options_apply_to_the_modalities_that_they_concern(tmp_path):
    table = frame(SCORES, tasks=TASKS).replace({"dataset": {"d0000": "things", "d0002": "things"}})
    bench = cortally.load_df(
        table, metric_direction={"fmri/image/things": "min"}, models=["a", "b"]
    )
    assert ranks(bench.report(tmp_path, figures=False)) == {
        (modality, model): rank
        for modality in ("eeg", "fmri")
        for model, rank in [("a", 1), ("b", 2)]
    }
    assert (
        repr(cortally.load_df(table, models=["c"])) == "<Benchmark of 1 model on 2 datasets (eeg)>"
    )
    with pytest.raises(cortally.InputError, match="Unknown model 'z'"):
        cortally.load_df(table, models=["a", "z"])
    with pytest.raises(cortally.IncompleteBenchmarkError, match="c on d0001"):
        cortally.load_df(table[:-1])


def test_tasks_without_a_modality_are_named(tmp_path):
    joined = cortally.load_df(frame(SCORES, tasks=["eeg/p3", "x", "y"]), models=["a", "b"])
    assert "Ranked with eeg, though they state no modality: x, y." in joined.notes
    table = frame(SCORES, tasks=["eeg/p3", "x", "y"])
    table["modality"] = table["task"].map({"y": "../ecog"})
    bench = cortally.load_df(table)
    assert bench.modalities_ == ["../ecog", "eeg", "unstated"]
    bench.report(tmp_path / "out", figures=False)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_the_benchmark_run_keeps_them_apart_and_replays(lab):
    for modality, scores in {"eeg": [0.9, 0.6], "meg": [0.4, 0.7]}.items():
        for model, score in zip("ab", scores, strict=True):
            lab.log(model, "image", score, modality=modality, protocol=modality)
    printed = lab.cortally("benchmark --no-figures --output one")
    assert [line[:8] for line in printed.out.splitlines() if "cannot separate" in line] == [
        "For eeg:",
        "For meg:",
    ]
    (parent,) = lab.runs("benchmark")
    assert (parent.data.metrics["mean_rank/eeg/a"], parent.data.metrics["mean_rank/meg/a"]) == (
        1,
        2,
    )
    scores = {run.info.run_name: run.data.metrics["score/image"] for run in lab.runs("summary")}
    assert scores == {"eeg/a": 0.9, "eeg/b": 0.6, "meg/a": 0.4, "meg/b": 0.7}
    lab.cortally("benchmark --replay one/inputs.json --no-log --output two")
    for name in ("report.html", "stats/summary.json"):
        assert (lab.folder / "one" / name).read_text() == (lab.folder / "two" / name).read_text()
    alone = lab.cortally("benchmark --no-figures --modality meg --format json")
    assert alone.by_model("mean_rank") == {"b": 1, "a": 2}
