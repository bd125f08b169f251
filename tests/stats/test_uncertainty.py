from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import stats

import cortally
from cortally.report.verdict import methods
from cortally.stats.common import holm
from tests.tables import by_model, frame, random_frames

pytestmark = pytest.mark.quick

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


def test_a_cohort_keeps_the_weight_of_its_tasks_and_is_one_unit():
    gaps, cohorts = np.array([0.1, 0.12, 0.07, -0.02, 0.05, 0.2]), [*"aaabcd"]
    rows = frame({"a": 0.6 + gaps, "b": [0.6] * 6}).assign(cohort=cohorts * 2)
    row = cortally.load_df(rows).differences().table.iloc[0]
    without = np.array([gaps[np.array(cohorts) != name].mean() for name in "abcd"])
    error, df = np.sqrt(3 / 4 * ((without - gaps.mean()) ** 2).sum()), 36 / (9 + 1 + 1 + 1) - 1
    assert row["difference"] == pytest.approx(gaps.mean())
    assert row["CI_high"] - gaps.mean() == pytest.approx(stats.t.ppf(0.975, df) * error)


def test_a_seed_that_moves_all_subjects_adds_its_variance():
    gaps, shifts = np.array([0.1, -0.02, 0.05, 0.08]), np.array([-0.05, 0, 0.05])
    rows = frame({"a": 0.6 + gaps[:, None] + shifts, "b": [[0.6] * 3] * 4})
    rows = rows.assign(subject=rows["task"], task="t", dataset="d")
    row = cortally.load_df(rows).differences().table.iloc[0]
    assert_is(row, stats.ttest_ind(gaps, shifts, equal_var=False))


@pytest.mark.parametrize(
    "same_people",
    [
        lambda rows: rows.assign(cohort="one lab"),
        lambda rows: rows.assign(dataset="ours"),
        lambda rows: rows.assign(subject="ann"),
        lambda rows: rows.assign(
            dataset=[f"Kappenman2021Erp{name}" for name in ("P3", "Ern", "Mmn")] * 2
        ),
    ],
)
def test_tasks_of_the_same_people_are_not_three_units(same_people):
    rows = frame({"a": [0.9, 0.81, 0.72], "b": [0.5, 0.4, 0.3]})
    assert cortally.load_df(rows).differences().table["significant"].all()
    found = cortally.load_df(same_people(rows)).differences()
    assert found.table["CI_low"].isna().all()
    assert not found.table["significant"].any()


def test_two_tasks_of_five_datasets_are_no_surer_than_ten_datasets():
    gaps = np.tile([0.1, -0.06, 0.08, -0.05, 0.03], 2)
    bench = load({"a": 0.7 + gaps[:, None] + NOISE, "b": [0.7 + NOISE] * 10}, tasks="tttttuuuuu")
    found = bench.differences()
    assert found.settings["covers"] == "new datasets of these tasks"
    assert_is(found.table.iloc[0], stats.ttest_1samp(gaps, 0))


@pytest.mark.parametrize(("column", "level"), [("subject", "subjects"), ("recording", "trials")])
def test_a_column_of_people_gives_the_paired_test(column, level):
    a, b = [0.9, 0.6, 0.7, 0.8, 0.5], [0.7, 0.6, 0.4, 0.7, 0.6]
    rows = frame({"a": a, "b": b})
    found = cortally.load_df(rows.assign(**{column: rows["task"]}, task="t", dataset="d"))
    assert found.differences().settings["level"] == level
    assert_is(found.differences().table.iloc[0], stats.ttest_rel(a, b))


def test_people_in_two_tasks_count_once_unless_their_cohorts_differ():
    gaps = np.array([0.1, -0.02, 0.05, 0.08])
    one = frame({"a": 0.6 + gaps, "b": [0.6] * 4})
    rows = pd.concat([one.assign(subject=one["task"], task=t, dataset=t) for t in "xy"])

    def row(table):
        return cortally.load_df(table.reset_index(drop=True)).differences().table.iloc[0]

    assert_is(row(rows), stats.ttest_1samp(gaps, 0))
    renamed = rows.assign(subject=rows["task"] + rows["subject"])
    assert_is(row(renamed.assign(cohort="same")), stats.ttest_1samp(gaps, 0))
    half = stats.t.ppf(0.975, 6) * stats.sem(gaps) / np.sqrt(2)
    for apart in (renamed, rows.assign(cohort=rows["task"])):
        assert row(apart)["CI_high"] == pytest.approx(gaps.mean() + half)


def test_folds_have_the_corrected_t_test_and_shared_folds_count_once():
    gaps = np.array([0.04, -0.01, 0.03, 0.05, 0.0])
    one = frame({"a": 0.6 + gaps, "b": [0.6] * 5})
    one = one.assign(fold=one["task"], task="t", dataset="d")
    bench = cortally.load_df(one)
    half = stats.t.ppf(0.975, 4) * np.sqrt(gaps.var(ddof=1) * (1 / 5 + 1 / 4))
    assert bench.differences().table["CI_high"].item() == pytest.approx(gaps.mean() + half)
    posteriors = (
        bench.analysis("bayesian_comparison"),
        bench.bayesian_comparison(test="correlated_t"),
    )
    assert posteriors[0].table["p_equiv"].item() == pytest.approx(posteriors[1].table["p_equiv"][0])

    copies = pd.concat([one.assign(seed=seed) for seed in range(3)], ignore_index=True)
    high = cortally.load_df(copies).differences().table["CI_high"].item()
    assert high == pytest.approx(gaps.mean() + half)


def test_seeds_that_draw_new_folds_agree_with_the_correlated_t_test():
    gaps = np.random.default_rng(0).normal(0.02, 0.03, (30, 40))
    rows = frame({"a": 0.6 + gaps, "b": np.full((30, 40), 0.6)})
    bench = cortally.load_df(rows.assign(fold=rows["task"], task="t", dataset="d"))
    half = stats.t.ppf(0.975, 1199) * np.sqrt(gaps.var(ddof=1) * (1 / 1200 + 1 / 29))
    high = bench.differences().table["CI_high"].item()
    assert high - gaps.mean() == pytest.approx(half, rel=0.03)


def test_a_model_without_subjects_leaves_only_its_own_pairs_unknown(lab):
    y_true, subjects = np.arange(200) % 2, np.arange(5).repeat(40)
    for model, n_wrong in {"a": [2, 4, 6, 3, 5], "b": [12, 16, 15, 13, 19]}.items():
        wrong = np.arange(200) % 40 < np.array(n_wrong)[subjects]
        with cortally.start_run(task="t", model=model, seed=0) as run:
            run.log_predictions(y_true, np.eye(2)[y_true ^ wrong], subjects=subjects)
    with cortally.start_run(task="t", model="c", seed=0) as run:
        run.log_score(0.8)
    found = cortally.load_runs().report("out", figures=False)
    pairs = found.results["differences"].table
    assert list(pairs["significant"]) == list(pairs["CI_low"].notna()) == [False, True, False]
    assert found.verdict[0] == "These data cannot separate a and c."
    assert found.verdict[2].startswith("For an interval, log the predictions of c on t")
    assert found.leaderboard["p_first"].isna().all()


def test_intervals_of_differences_have_bonferronis_correction():
    scores = {"a": [0.9, 0.7, 0.8, 0.75], "b": [0.84, 0.68, 0.73, 0.71], "c": [0.5, 0.4, 0.42, 0.4]}
    test = stats.ttest_rel(scores["a"], scores["b"])
    row = load(scores).differences().table.iloc[0]
    assert test.pvalue < 0.05 < row["p_value_corrected"] == pytest.approx(3 * test.pvalue)
    assert [row["CI_low"], row["CI_high"]] == pytest.approx(test.confidence_interval(1 - 0.05 / 3))
    assert not row["significant"]
    assert list(load(scores).rank_intervals().table["tier"]) == [1, 1, 2]
    assert_is(load(scores).gate("a", "b").table.iloc[0].to_dict() | {"p_value": test.pvalue}, test)


def test_an_error_of_zero_is_unknown(tmp_path):
    bench = load({"a": [0.61 + NOISE, 0.71 + NOISE, 0.81 + NOISE], "b": [0.5, 0.6, 0.7]})
    found = bench.report(tmp_path, figures=False, candidate="a", baseline="b")
    assert found.results["differences"].table["CI_low"].isna().all()
    assert found.leaderboard["p_first"].isna().all()
    assert found.verdict[0] == "These data cannot separate a and b."
    assert found.passed is False


def test_seeds_alone_give_a_spread_and_no_claim_unless_it_is_asked_for(tmp_path):
    bench = load({"a": [0.9 + NOISE], "b": [0.5 + NOISE]})
    options = {"figures": False, "candidate": "a", "baseline": "b", "n_bootstrap": 100}
    plain = bench.report(tmp_path, **options)
    claims = ["mean_normalized_low", "tier", "p_first", "rank_low", "iqm_low"]
    assert plain.leaderboard[claims].isna().all(axis=None)
    assert list(plain.leaderboard["seed_sd"]) == pytest.approx([0.01, 0.01])
    assert plain.results["bayesian_comparison"].table["p_a_better"].isna().all()
    assert (plain.verdict[0], plain.passed) == ("These data cannot separate a and b.", False)
    asked = bench.report(tmp_path, level="seeds", **options)
    assert asked.leaderboard[claims].notna().all(axis=None)
    assert asked.verdict[0].startswith("a is best")
    assert asked.verdict[2] == "The interval holds for new seeds only, on the same test data."
    assert asked.passed


@pytest.mark.parametrize(("metric", "top"), [("acc", 1), ("acc", 100)])
def test_an_interval_stays_inside_the_metrics_range(metric, top):
    scores = {"a": top * np.array([0.99, 0.98, 0.8]), "dummy": [top / 2] * 3}
    row = cortally.load_df(frame(scores, metric)).rank_intervals().table.iloc[0]
    low, high = stats.ttest_1samp([0.98, 0.96, 0.6], 0).confidence_interval()
    assert [row["CI_low"], row["CI_high"]] == pytest.approx([low, 1])
    assert high > 1


@pytest.mark.parametrize(
    ("unseen_gaps", "wins", "threat"),
    [
        ([0.2, 0.21, 0.19], True, "but its lead holds on the other datasets"),
        ([0.01, -0.02, 0.02], False, "only if the other datasets show that too"),
        ([], False, "no dataset is left"),
    ],
)
def test_a_pretrained_model_wins_only_without_what_it_saw(tmp_path, unseen_gaps, wins, threat):
    gaps = np.array([0.2, 0.21, 0.19, 0.2, 0.22, 0.18, *unseen_gaps])
    rows = frame({"big": 0.6 + gaps, "fair": [0.6] * len(gaps)})
    assert cortally.load_df(rows).gate("big", "fair", "better").passed
    rows["overlap"] = (rows["model"] == "big") & (rows["dataset"] < "d0006")
    bench = cortally.load_df(rows)
    found = bench.report(
        tmp_path, figures=False, candidate="big", baseline="fair", require="better"
    )
    assert found.verdict[0].startswith("big is best") == found.passed == wins
    assert (
        (found.leaderboard["tier"].max() == 2) == (found.leaderboard["p_first"][0] > 0.95) == wins
    )
    assert threat in found.verdict[-1]
    rows["overlap"] = rows["model"] == "fair"  # Having seen the data does not shield a loser.
    assert list(cortally.load_df(rows).rank_intervals().table["tier"]) == [1, 2]


def test_the_verdict_has_the_gravest_threat_and_the_notes_the_others(tmp_path):
    scores = {"a": [0.61, 0.62, 0.6, 0.5], "b": [0.6, 0.6, 0.59, 0.9]}
    found = load(scores).report(tmp_path, figures=False)
    assert list(found.leaderboard["model"]) == ["b", "a"]
    assert found.verdict[-1] == "By mean rank, a leads instead."
    assert found.notes[0] == "Without d0003, a leads instead."
    scores["a"][:2] = [0.599, 0.599]
    assert load(scores).report(tmp_path, figures=False).verdict[-1].startswith("Without d0003, a")


def test_a_model_that_lacks_the_hard_dataset_does_not_lead(tmp_path):
    rows = frame(
        {"a": [0.8, 0.85, 0.9, 0.3], "b": [0.7, 0.7, 0.7, 0.2], "skip": [0.79, 0.84, 0.89]}
    )
    board = cortally.load_df(rows, missing="ignore").report(tmp_path, figures=False).leaderboard
    assert list(board["model"]) == ["a", "b", "skip"]
    assert list(board["mean_normalized"].isna()) == [False, False, True]


@pytest.mark.parametrize(("n_tasks", "test"), [(9, "posterior"), (10, "signed_rank")])
def test_a_report_has_the_signed_rank_test_only_on_enough_tasks(n_tasks, test):
    gaps = np.linspace(-0.02, 0.06, n_tasks)
    bench = load({"a": 0.6 + gaps, "b": [0.6] * n_tasks})
    found = bench.analysis("bayesian_comparison")
    expected = {
        "posterior": stats.ttest_1samp(gaps, 0.01, alternative="less").pvalue,
        "signed_rank": bench.bayesian_comparison().table["p_a_better"].item(),
    }
    assert found.settings["test"] == test
    assert found.table["p_a_better"].item() == pytest.approx(expected[test])
    seen = cortally.load_df(bench.table.assign(overlap=bench.table["model"] == "a"))
    assert seen.analysis("bayesian_comparison").table["p_a_better"].item() == 0


def test_every_option_reaches_every_analysis_that_has_it(tmp_path):
    scores = np.random.default_rng(0).uniform(0.5, 0.9, (3, 10, 2))
    options = {"n_bootstrap": 37, "n_draws": 41, "random_state": 5, "alpha": 0.1, "rope": 0.03}
    options |= {"ties": "min", "unit": "task"}
    bench = load(dict(zip("abc", scores, strict=True)))
    results = bench.report(tmp_path, figures=False, all_analyses=True, **options).results
    for name, value in options.items():
        used = [own.settings[name] for own in results.values() if name in own.settings]
        assert set(used) == {value}, name
    assert sum("n_bootstrap" in own.settings for own in results.values()) == 4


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


@pytest.mark.slow
@given(random_frames())
def test_intervals_hold_their_estimates_and_no_order_of_rows_moves_them(rows):
    loaded = (cortally.load_df(own, **UNIT_SCALE) for own in (rows, rows[::-1]))
    tables = [own.rank_intervals(n_draws=50).table for own in loaded]
    pd.testing.assert_frame_equal(*tables)
    table = tables[0]
    assert (table["rank_low"] <= table["rank"]).all()
    assert (table["rank"] <= table["rank_high"]).all()
    assert table.eval("0 <= CI_low <= score <= CI_high <= 1").all()
    assert table["p_first"].sum() == pytest.approx(1)


def test_holms_correction():
    found = holm(np.array([[0.04, 0.01, 0.03], [0.6, 0.7, 0.001]]))
    np.testing.assert_allclose(found, [[0.06, 0.03, 0.06], [1, 1, 0.003]])


@pytest.mark.parametrize(
    ("scores", "level", "phrase"),
    [
        ({"a": [0.6, 0.7], "b": [0.5, 0.6]}, "tasks", "needs 3 tasks or datasets"),
        ({"a": [0.6], "b": [0.5 + NOISE]}, "seeds", "of a have one seed"),
        ({"a": [0.6], "b": [0.5]}, "subjects", "for 3 test subjects"),
        ({"a": [0.6], "b": [0.5]}, "trials", "scores by recording or fold"),
    ],
)
def test_a_level_that_the_scores_cannot_serve_gives_no_interval(scores, level, phrase):
    found = load(scores).rank_intervals(level)
    assert found.table[["CI_low", "tier", "p_first"]].isna().all(axis=None)
    assert phrase in found.method
    assert found.figure().axes[0].get_xlabel() == "Mean normalised score"
    with pytest.raises(cortally.InputError, match="Did you mean"):
        load(scores).rank_intervals(level[:-1])


def test_a_named_model_that_lacks_a_dataset_is_not_called_unknown():
    rows = frame({"a": [0.7 + NOISE] * 2, "b": [0.6 + NOISE] * 2, "c": [0.5 + NOISE]})
    with pytest.raises(cortally.TooFewScoresError, match="c lacks some dataset"):
        cortally.load_df(rows, missing="ignore", **UNIT_SCALE).differences("c")


def test_two_models_cannot_be_their_own_scale():
    rows = frame({"a": [0.701, 0.601, 0.801], "b": [0.7, 0.6, 0.8], "c": [0.5, 0.5, 0.5]})
    two = cortally.load_df(rows[rows["model"] != "c"], normalization="minmax")
    assert "every difference is 1" in two.gate("a", "b", "better").sentence
    assert not cortally.load_df(rows, normalization="minmax").gate("a", "b", "better").passed


def test_the_methods_keep_odd_names_whole(tmp_path):
    scores = {"Li et al. (2020)": [0.7 + NOISE], "b": [0.7 + NOISE], "c": [0.5 + NOISE]}
    found = load(scores).report(tmp_path, figures=False, n_bootstrap=10, level="seeds")
    assert found.verdict[0] == "These data cannot separate Li et al. (2020) and b."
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
    assert "give the columns sd and n" in cortally.load_df(rows).differences(level="seeds").method
