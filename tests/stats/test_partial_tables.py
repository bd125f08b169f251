import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cortally
from tests.tables import by_model, frame

pytestmark = pytest.mark.quick


def test_a_published_task_keeps_one_vote_when_one_of_its_datasets_is_run():
    published = frame({"a": [0.9, 0.9, 0.1], "b": [0.5] * 3}, tasks=["p3", "p3", "mi"])
    local = frame({"mine": [0.0]}, tasks=["eeg/p3"])
    bench = cortally.load_df(
        pd.concat([published.assign(source="published"), local]), missing="ignore"
    )
    assert by_model(bench.mean_ranks()) == {"a (published)": 1.5, "b (published)": 1.5, "mine": 3}


@pytest.mark.parametrize("n_seeds", [3, 21])
def test_the_calibration_limit_is_welchs(n_seeds):
    seeds = np.linspace(0.56, 0.64, n_seeds)
    published = frame({"EEGNet": [0.645, 0.7]}).assign(source="published", sd=0.005, seed=None)
    bench = cortally.load_df(pd.concat([published, frame({"eegnet": [seeds, seeds]})]))
    (row,) = bench.drop_datasets(["d0001"]).calibration().table.itertuples()
    welch = stats.ttest_ind(seeds, [0.64, 0.645, 0.65], equal_var=False)
    assert row.noise == pytest.approx(np.ptp(welch.confidence_interval()) / 2 + 0.001)
    assert row.flagged == (n_seeds == 21)
    assert "means without their seeds' scores" in " ".join(bench.notes)


@pytest.mark.parametrize(
    ("bound", "expected"),
    [
        ({"norm_ref_high": 0}, [0.6, 0.4, 0]),
        ({"norm_ref_low": 0}, [0.6, 0.4, 0]),
        ({"norm_ref_low": 10}, [1, 0.875, 0.625]),
        ({"norm_ref_low": "c"}, [1, 2 / 3, 0]),
    ],
)
def test_one_bound_on_an_error_metric(bound, expected):
    bench = cortally.load_df(frame({"a": [2], "b": [3], "c": [5]}, "rmse"), **bound)
    assert bench.scores_["d0000"].tolist() == pytest.approx(expected)


def test_a_report_does_not_speak_for_what_is_missing(tmp_path):
    nan = np.nan
    rows = frame({"a": [0.9, 0.9, nan, nan], "b": [nan, nan, 0.5, 0.5], "c": [0.1, 0.2, 0.9, 0.9]})
    bench = cortally.load_df(rows, missing="ignore", normalization="auto")
    summary = bench.report(tmp_path, figures=False)
    assert summary.verdict[0].endswith("on every dataset, so none is called best.")
    assert summary.leaderboard["model"][0] == "c"
    assert summary.leaderboard["mean_score"].notna().tolist() == [True, False, False]
    narrowed = bench.select_datasets(["d0000"]).report(tmp_path, figures=False)
    assert narrowed.leaderboard["model"].tolist() == ["a", "c"]


def test_the_diagram_says_when_it_ranks_task_means():
    rows = frame(
        {"a": [0.51, 0.51, 0.1] * 5, "b": [0.5] * 15}, tasks=[f"t{i // 3}" for i in range(15)]
    )
    bench = cortally.load_df(rows, normalization="auto")
    result = bench.frequentist_comparison()
    assert (bench.mean_ranks().table["model"][0], result.avg_ranks.index[0]) == ("a", "b")
    assert "of task means" in result.figure().axes[0].get_xlabel()
    assert "orders can differ" in result.method
