from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cortally.stats.random_effects import random_effects
from hypothesis import given
from scipy import stats

import cortally
from benchmarks import jackknife_coverage
from benchmarks.interval_coverage import coverage
from cortally.analysis.verdict import methods
from cortally.stats.common import holm
from tests.tables import by_model, frame, random_frames

UNIT_SCALE = {"norm_ref_low": 0, "norm_ref_high": 1}
NOISE = np.array([-0.01, 0, 0.01])


def load(scores, metric="acc", **options):
    return cortally.load_df(frame(scores, metric, **options), **UNIT_SCALE)


def assert_is(row, test, sign=1):
    assert row["p_value"] == pytest.approx(test.pvalue)
    ends = sorted(sign * np.array(test.confidence_interval()))
    assert [row["CI_low"], row["CI_high"]] == pytest.approx(ends)


@pytest.mark.parametrize(("metric", "sign"), [("acc", 1), ("rmse", -1)])
def test_on_one_dataset_the_level_of_seeds_is_welchs_test(metric, sign):
    a, b = [0.7, 0.74, 0.69], [0.5, 0.66, 0.58, 0.61]
    row = load({"a": [a], "b": [b]}, metric).differences("a", level="seeds").table.iloc[0]
    assert_is(row, stats.ttest_ind(a, b, equal_var=False), sign)


def test_published_means_bring_their_own_errors():
    rows = frame({"a": [0.7], "b": [0.6]}).assign(seed=None, sd=[0.02, 0.05], n=[3, 5])
    row = cortally.load_df(rows, **UNIT_SCALE).differences(level="seeds").table.iloc[0]
    expected = stats.ttest_ind_from_stats(0.7, 0.02, 3, 0.6, 0.05, 5, equal_var=False)
    assert row["p_value"] == pytest.approx(expected.pvalue)


def test_the_level_of_tasks_is_the_paired_test_of_task_means():
    a, b = np.array([0.9, 0.6, 0.7, 0.8, 0.5]), np.array([0.7, 0.6, 0.4, 0.7, 0.6])
    found = load(
        {"a": a[:, None] + NOISE, "b": b[:, None] + 0 * NOISE}, tasks="ttuvw"
    ).differences()
    means = [[own[:2].mean(), *own[2:]] for own in (a, b)]
    assert found.settings["level"] == "tasks"
    assert_is(row := found.table.iloc[0], stats.ttest_rel(*means))
    from_seeds = 0.01**2 / 3 * (2 / 8**2 + 3 / 4**2)
    assert row["share_seeds"] == pytest.approx(from_seeds / stats.sem(np.subtract(*means)) ** 2)


def test_tasks_that_agree_by_luck_do_not_hide_the_seeds_error():
    bench = load({"a": [0.6 + 10 * NOISE] * 3, "b": [0.59 + 10 * NOISE] * 3})
    seeds, tasks = (bench.differences(level=own).table["CI_low"][0] for own in ("seeds", "tasks"))
    assert tasks == seeds < 0


def test_rank_intervals_tiers_and_the_probability_of_being_first():
    means = {"a": 0.9, "b": 0.89, "c": 0.6, "d": 0.6, "e": 0.3}
    found = load({model: [mean + NOISE] for model, mean in means.items()}).rank_intervals("seeds")
    assert found.table[["rank", "rank_low", "rank_high", "tier"]].to_numpy().tolist() == [
        [1, 1, 2, 1],
        [2, 1, 2, 1],
        [3, 3, 4, 2],
        [3, 3, 4, 2],
        [5, 5, 5, 3],
    ]
    ahead = stats.t.cdf(0.01 / (0.01 * np.sqrt(2 / 3)), 4)
    assert list(found.table["p_first"]) == pytest.approx([ahead, 1 - ahead, 0, 0, 0], abs=0.01)
    assert "new seeds only" in found.method
    assert [text.get_text() for text in found.figure().axes[0].get_yticklabels()] == list(means)


@given(random_frames())
def test_intervals_hold_their_estimates_and_no_order_of_rows_moves_them(rows):
    loaded = (cortally.load_df(own, **UNIT_SCALE) for own in (rows, rows[::-1]))
    tables = [own.rank_intervals(n_draws=50).table for own in loaded]
    pd.testing.assert_frame_equal(*tables)
    table = tables[0]
    assert table.eval("1 <= rank_low <= rank <= rank_high and CI_low <= score <= CI_high").all()
    assert table["p_first"].sum() == pytest.approx(1)
    assert table["tier"].is_monotonic_increasing


def test_holms_correction():
    found = holm(np.array([[0.04, 0.01, 0.03], [0.6, 0.7, 0.001]]))
    np.testing.assert_allclose(found, [[0.06, 0.03, 0.06], [1, 1, 0.003]])


def test_the_hierarchical_model_equals_an_integral_over_both_parameters():
    gaps, errors = np.array([0.05, 0.01, -0.2, 0.04]), np.array([0.01, 0.02, 0.2, 0.01])
    mean = np.arange(-1.4995, 1.5, 0.001)[:, None]
    spread = np.geomspace(1e-5, 3, 600)
    likelihood = stats.norm.pdf(gaps, mean[..., None], np.hypot(spread[:, None], errors)).prod(2)
    density = (likelihood * stats.halfcauchy.pdf(spread, scale=0.25) * spread).sum(axis=1)
    parts = [mean > 0.01, np.abs(mean) < 0.01, mean < -0.01]
    expected = [density[part.ravel()].sum() / density.sum() for part in parts]
    assert random_effects(gaps, errors, 0.01) == pytest.approx(expected, abs=1e-3)


def test_a_noisy_task_counts_for_less_in_the_hierarchical_comparison():
    def verdict(noise):
        a = [0.7 + NOISE] * 6 + [0.45 + noise * NOISE]
        found = load({"a": a, "b": [0.6 + NOISE] * 7}).hierarchical_comparison()
        return found.verdicts["verdict"].item()

    assert (verdict(1), verdict(40)) == ("undecided", "a better")


@pytest.mark.parametrize(
    ("scores", "level", "phrase"),
    [
        ({"a": [0.6, 0.7], "b": [0.5, 0.6]}, "tasks", "needs 3 of them"),
        ({"a": [0.6], "b": [0.5 + NOISE]}, "seeds", "of a have one seed"),
        ({"a": [0.6], "b": [0.5]}, "subjects", "do not come from runs"),
        ({"a": [0.6]}, "seeds", "two models"),
        ({"a": [0.6], "b": [0.5]}, "subject", "subjects"),
    ],
)
def test_a_level_that_the_scores_cannot_serve_is_refused(scores, level, phrase):
    with pytest.raises(cortally.InputError, match=phrase):
        load(scores).rank_intervals(level)


@pytest.mark.parametrize("level", ["subjects", "tasks"])
def test_simulated_intervals_cover_the_truth(level):
    found = coverage(level, 5, 120)
    assert 0.92 < found["Scores"] < 0.995
    assert 0.93 < found["Differences"] < 0.98
    assert found["Ranks"] > 0.93
    assert found["A winner among equals"] < 0.05
    assert 0.02 < found["False passes"] < 0.075


def test_intervals_cover_where_a_few_votes_are_often_all_right():
    design = jackknife_coverage.Design("subject/bal_acc", diagnosis=True, n_subjects=6)
    assert min(jackknife_coverage.coverage(design, 25)) > 0.9


def test_a_named_model_that_lacks_a_dataset_is_not_called_unknown():
    rows = frame({"a": [0.7 + NOISE] * 2, "b": [0.6 + NOISE] * 2, "c": [0.5 + NOISE]})
    with pytest.raises(cortally.TooFewScoresError, match="c lacks some dataset"):
        cortally.load_df(rows, missing="ignore", **UNIT_SCALE).differences("c")


def test_two_models_cannot_be_their_own_scale():
    rows = frame({"a": [0.701, 0.601, 0.801], "b": [0.7, 0.6, 0.8], "c": [0.5, 0.5, 0.5]})
    with pytest.raises(cortally.TooFewScoresError, match="every difference is 1"):
        cortally.load_df(rows[rows["model"] != "c"]).gate("a", "b", "better")
    assert not cortally.load_df(rows).gate("a", "b", "better").passed


def test_the_verdict_says_what_is_left_out_and_keeps_odd_names_whole(tmp_path):
    scores = {"Li et al. (2020)": [0.7 + NOISE], "b": [0.7 + NOISE], "c": [0.5 + NOISE]}
    found = load(scores).report(tmp_path, figures=False, n_bootstrap=10)
    assert "only), shared with b. By that score, it is first with a probability of 0.5" in " ".join(
        found.verdict
    )
    assert found.verdict[-1].endswith("leaves out the error from the test subjects.")
    twice = "Of Li et al. (2020) one. Same. Of Li et al. (2020) two. Same."
    results = {"mean_ranks": replace(found.results["mean_ranks"], method=twice)}
    assert methods(results).startswith(twice.removesuffix("Same.") + "All was computed")


def test_the_published_leader_is_not_told_from_the_second(real_tables):
    bench = cortally.load_csv(real_tables / "neuralbench_published.csv", missing="drop-datasets")
    high, low = (by_model(bench.rank_intervals(), end) for end in ("rank_high", "rank_low"))
    cells = bench.scores_.T
    first, second = cells.mean().nlargest(2).index
    assert stats.ttest_rel(cells[first], cells[second]).pvalue > 0.05
    assert low[first] == low[second] == 1 < high[first] < low["Chance"]


def test_an_sd_without_its_n_gives_no_error_from_seeds():
    rows = frame({"a": [0.7], "b": [0.6]}).assign(seed=None, sd=[0.02, 0.05])
    with pytest.raises(cortally.InputError, match="give the columns sd and n"):
        cortally.load_df(rows, **UNIT_SCALE).differences(level="seeds")
