import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cortally
from cortally.stats.meta_analysis import one_sided_p
from cortally.stats.ranks import rank_agreement
from tests.tables import by_model, by_pair, frame

pytestmark = pytest.mark.quick

POSTERIOR = ("p_a_better", "p_equiv", "p_b_better")
A = np.array([0.9, 0.8, 0.7, 0.6, 0.5])


def load(scores, metric="acc", **options):
    return cortally.load_df(
        frame(scores, metric), **{"norm_ref_low": 0, "norm_ref_high": 1} | options
    )


def ladder(n_datasets, names="ABC"):
    return load({name: np.resize(A, n_datasets) - 0.1 * i for i, name in enumerate(names)})


def drawn_groups(result):
    """Read the figure: the labels from the top, and those that each bar spans."""
    (ax,) = result.figure().axes
    labels = [label.get_text() for label in ax.get_yticklabels()]
    spans = [line.get_ydata() for line in ax.lines if line.get_gid() == "group"]
    return labels, [labels[round(top) : round(bottom) + 1] for top, bottom in spans]


@pytest.mark.parametrize("names", ["ABC", "CAB"])
def test_labels_follow_the_numbers(names):
    result = ladder(5, names).frequentist_comparison()
    assert result.avg_ranks.to_dict() == dict(zip(names, [1, 2, 3], strict=True))
    numbers = [result.friedman_statistic, result.friedman_p_value, result.cd]
    assert numbers == pytest.approx([10, 0.006738, 1.482286], abs=1e-6)
    assert result.groups == [list(names[:2]), list(names[1:])]
    assert drawn_groups(result) == (list(names), result.groups)


def test_the_verdict_names_the_best_model(tmp_path):
    scores = {"C": [0.9, 0.8, 0.85, 0.7], "A": [0.69, 0.61, 0.64, 0.5], "B": [0.5, 0.41, 0.44, 0.3]}
    first, second, *_ = load(scores).report(tmp_path, figures=False).verdict
    assert first.startswith("C is best")
    assert "A by 0.20" in second


@pytest.mark.parametrize("n_datasets", [8, 25])
@pytest.mark.parametrize("bounds", [{}, {"norm_ref_low": 0, "norm_ref_high": 1}])
def test_identical_models(n_datasets, bounds):
    cells = [[x, x + 0.01, x - 0.02] for x in np.linspace(0.3, 0.9, n_datasets)]
    rows = frame({"a": cells, "b": cells})
    bench = cortally.load_df(rows, **bounds)
    result = bench.frequentist_comparison("a")
    assert by_pair(result, "p_value", "p_value_corrected") == {"a | b": [1, 1]}
    assert (result.friedman_statistic, result.friedman_p_value) == (0, 1)
    for test in ("signed_rank", "sign"):
        assert by_pair(bench.bayesian_comparison(test=test), *POSTERIOR) == {"a | b": [0, 1, 0]}
    for test in ("correlated_t", "hierarchical"):
        assert set(bench.bayesian_comparison(test=test, n_folds=3, raw=True).table["p_equiv"]) == {
            1
        }
    assert by_pair(bench.probability_of_improvement(), "probability") == {"a | b": [0.5]}
    assert by_model(bench.elo_ranking(10)) == {"a": 1000, "b": 1000}
    meta = cortally.load_df(rows.rename(columns={"seed": "recording"})).meta_analysis().table
    assert set(meta["effect"]) == {0}
    assert meta["p_value"].between(0.5, 1, "neither").all()


def test_a_test_that_cannot_reject_says_so():
    few, enough = (ladder(n).frequentist_comparison(post_hoc="wilcoxon") for n in (6, 7))
    assert "cannot separate any of 3 pairs" in few.notes[-1]
    assert enough.table["significant"].all()
    assert not enough.notes


def test_a_p_value_of_zero_is_significant():
    result = ladder(2000).frequentist_comparison()
    assert result.table["significant"].all()
    assert drawn_groups(result)[1] == []


@pytest.mark.parametrize(("alpha", "cd", "n_bars"), [(0.05, 1.048135, 2), (0.10, 0.917813, 0)])
def test_alpha_reaches_the_diagram(alpha, cd, n_bars):
    result = ladder(10).frequentist_comparison(alpha=alpha)
    assert [result.table["p_value"][0], result.cd] == pytest.approx([0.06526, cd], abs=1e-5)
    assert len(drawn_groups(result)[1]) == n_bars


def test_permutation_p_values_stay_inside_zero_and_one():
    d = np.array([0.25, 0.375, 0.125])
    assert [one_sided_p(d), one_sided_p(-d)] == [0.125, 0.875]
    many = np.linspace(-0.2, 1, 16)
    exact = stats.permutation_test(
        [many], np.sum, permutation_type="samples", alternative="greater", n_resamples=np.inf
    )
    assert one_sided_p(many) == pytest.approx(exact.pvalue, abs=0.002)
    assert 0 < one_sided_p(many + 1) < one_sided_p(-many - 1) < 1


def test_analyses_leave_the_benchmark_unchanged():
    rows = frame({"a": [[1, 1]] * 5, "b": [[2, 2]] * 5, "c": [[3, 3]] * 5}, "rmse")
    before = rows.copy()
    bench = cortally.load_df(rows, seed="seed", metric_type_bounds={"rmse": (0, 4)})
    for _ in range(2):
        assert by_model(bench.drop_models(["c"]).iqm_ranking()) == {"a": 0.75, "b": 0.5}
        bench.frequentist_comparison(), bench.performance_profiles()
        scores = bench.scores_
        scores.iloc[:] = 0
    assert rows.equals(before)
    two = cortally.load_df(rows, normalization="minmax").select_models(["a", "b"])
    assert by_model(two.aggregate_ranking()) == {"a": 1, "b": 0.5}


def test_nan_is_not_a_tie():
    scores = {"a": [0.9, np.nan, np.nan, np.nan], "b": [0.1] * 4}
    with pytest.raises(cortally.IncompleteBenchmarkError):
        load(scores)
    with pytest.raises(cortally.TooFewScoresError, match="at least two"):
        load(scores, missing="ignore").bayesian_comparison()


def test_ignored_gaps_serve_pairs_and_are_refused_by_friedman_and_profiles():
    bench = load({"a": A, "b": A[:3] - 0.1, "c": A - 0.2}, missing="ignore")
    assert bench.bayesian_comparison().verdicts["n_units"].tolist() == [3, 5, 3]
    assert bench.win_rates().winrate_matrix.loc["b", "c"] == 1
    for analysis in (bench.frequentist_comparison, bench.performance_profiles):
        with pytest.raises(cortally.TooFewScoresError, match="every cell"):
            analysis()


def test_a_floored_cell_is_last_even_below_the_floor():
    bench = load({"a": A, "b": A[:4] + 0.01, "c": A - 0.6}, "r2", missing="floor")
    ranks = {"b": 1.4, "a": 1.8, "c": 2.8}
    assert by_model(bench.mean_ranks()) == pytest.approx(ranks)
    assert bench.frequentist_comparison().avg_ranks.to_dict() == pytest.approx(ranks)
    assert by_model(bench.step_down_ranks("naive", clip_metrics=[])) == pytest.approx(ranks)


def test_ibl_ranks_compare_with_the_anchor():
    seeds = np.array([0.50, 0.52, 0.54])
    bench = load(
        {name: [seeds - gap] for name, gap in zip("ABCD", [0, 0.02, 0.04, 0.05], strict=True)}
    )
    assert list(by_model(bench.step_down_ranks()).values()) == [1, 1, 3, 3]
    assert list(by_model(bench.step_down_ranks("naive")).values()) == [1, 2, 3, 4]
    assert by_model(bench.step_down_ranks(alpha=0.144))["B"] == 2
    assert by_model(bench.step_down_ranks(alpha=0.035))["C"] == 1


def test_ibl_ranks_clip_each_seed_and_warn():
    result = load(
        {"a": [[-0.6, 0.2, 0.4], [0.1]], "b": [[0.19]]}, "r2", missing="ignore"
    ).step_down_ranks()
    notes = " ".join(result.notes)
    assert result.scores.iloc[0][["mean", "sem", "n"]].tolist() == pytest.approx(
        [0.2, 0.11547, 3], abs=1e-5
    )
    for phrase in (
        "Clipped 1 score",
        "single seed decided",
        "unopposed on some recording of d0001",
    ):
        assert phrase in notes


def test_kendalls_tau_b():
    found = rank_agreement(np.arange(1.0, 6), np.array([1, 3, 2, 4.5, 4.5]))
    assert found.tau == pytest.approx(0.737865, abs=1e-6)
    result = ladder(5).rank_agreement(ladder(6, "ABX"))
    assert np.isnan(result.tau)
    assert "undefined" in result.method


def test_core_against_full():
    rows = frame({"a": [0.9, 0.1, 0.1], "b": [0.5] * 3, "c": [0.1, 0.9, 0.9]}, tasks=["t"] * 3)
    result = cortally.load_df(rows.assign(core=rows["dataset"] == "d0000")).rank_agreement()
    assert result.tau == pytest.approx(-1)
    assert list(result.table) == ["model", "rank_core", "rank_full", "delta_rank"]


def test_elo_needs_no_shared_seeds_and_warns_of_an_unbounded_lead():
    rows = frame({"a": [[0.9, 0.9]] * 4, "b": [[0.1, 0.1]] * 4})
    rows.loc[rows["model"] == "b", "seed"] += 10
    result = cortally.load_df(rows).elo_ranking(calibration_model="b")
    assert by_model(result)["a"] > 2000 > by_model(result)["b"] == 1000
    assert "never lose" in result.notes[-1]
    # Three wins in four are odds of 3 to 1.
    ratings = by_model(load({"a": [0.6, 0.6, 0.6, 0.1], "b": [0.5] * 4}).elo_ranking(0))
    assert ratings["a"] - ratings["b"] == pytest.approx(400 * np.log10(3), abs=0.01)


def test_a_tie_threshold_is_not_crossed_by_rounding():
    bench = load({"a": [0.81, 0.57], "b": [0.80, 0.56]})
    assert by_model(bench.win_rates(0.01)) == {"a": 0.5, "b": 0.5}
    assert by_model(bench.win_rates()) == {"a": 1, "b": 0}


def test_seeds_are_not_folds():
    bench = load({"a": [[0.5, 0.6, 0.8]], "b": [[0.4, 0.6, 0.5]]})
    with pytest.raises(cortally.InputError, match="are not folds"):
        bench.bayesian_comparison(test="correlated_t")
    d = np.array([0.1, 0, 0.3])
    posterior = stats.t(2, d.mean(), np.sqrt(d.var(ddof=1) * (1 / 3 + 1 / 2)))
    table = bench.bayesian_comparison(test="correlated_t", n_folds=3).table
    assert table["p_a_better"][0] == pytest.approx(posterior.sf(0.01))


def test_intervals_over_seeds_by_hand():
    # With two seeds, a replicate is one of them, so the ends are the extreme outcomes.
    bench = load({"a": [[0.2, 0.8]], "b": [[0.4, 0.6]]})
    table = bench.probability_of_improvement().table
    assert table.iloc[0, 2:5].tolist() == [0.5, 0, 1]
    curve = bench.select_models(["a"]).score_distribution([0.1, 0.2, 0.8]).table
    assert curve.iloc[:, 2:].to_numpy().tolist() == [[1, 1, 1], [0.5, 0, 1], [0, 0, 0]]


def test_percent_is_told_from_the_bounds_of_fractions():
    bench = load({"a": [91.0], "b": [85.0]}, "auc")
    assert "outside their metric's range" in " ".join(bench.notes)
    assert "outside" not in " ".join(
        load({"a": [91.0], "b": [85.0]}, "auc", norm_ref_high=100).notes
    )
    assert by_model(bench.improvability_ranking()) == {"a": 0, "b": 40}


@pytest.mark.slow
def test_the_default_iqm_interval_covers_and_the_peers_does_not():
    from benchmarks.iqm_coverage import coverage

    covered = coverage(n_datasets=5, n_seeds=3, n_trials=600, n_bootstrap=400)
    assert 0.93 <= covered["seeds"] <= 0.98
    assert covered["uncorrected"] < 0.87


def test_the_seeds_of_a_deterministic_model_are_not_more_evidence():
    scores = {"a": [0.70, 0.62, 0.75, 0.66], "b": [0.64, 0.63, 0.66, 0.65]}
    rows = pd.DataFrame(
        {"model": model, "dataset": "d", "metric": "acc", "fold": fold, "seed": seed, "score": v}
        for model, folds in scores.items()
        for fold, v in enumerate(folds)
        for seed in range(3)
    )

    def p_better(table):
        result = cortally.load_df(table).bayesian_comparison(0, test="correlated_t", raw=True)
        return result.table["p_a_better"].item()

    # Four differences of mean 0.0375 and variance 0.0020917: t = 1.0736 on 3 degrees of freedom.
    marked = rows.assign(deterministic=True)
    assert p_better(marked) == pytest.approx(0.8192, abs=2e-4)
    assert p_better(rows) > 0.88
    assert p_better(marked.assign(score=rows["score"] + 1e-7 * rows["seed"])) > 0.88
    assert "No seed changes a, b" in cortally.load_df(marked).iqm_ranking(interval="seeds").method

    # One seed of it is an exact value. Against that, 0.72 ± 0.058 has t = 0.35.
    exact = {"model": "a", "seed": 0, "score": 0.7, "deterministic": True}
    noisy = [{"model": "b", "seed": n, "score": 0.62 + 0.1 * n} for n in range(3)]
    table = pd.DataFrame([exact, *noisy]).assign(dataset="d", metric="acc")
    assert list(cortally.load_df(table).step_down_ranks().table["overall"]) == [1, 1]
    unmarked = cortally.load_df(table.drop(columns="deterministic"))
    assert list(unmarked.step_down_ranks().table["overall"]) == [1, 2]
