"""Every result of evaluma, rliable, baycomp and the other peers on the real score tables."""

import numpy as np
import pandas as pd
import pytest

import cortally
from tests.tables import by_model, by_pair, reference

pytestmark = pytest.mark.quick

POSTERIOR = ("p_a_better", "p_equiv", "p_b_better")
TABLES = ["geobench", "atari_dopamine", "moabb_within_session", "benavoli_cv"]
REFERENCE_MODEL = dict(
    zip(TABLES, ["convnext_large_fb_in22k", "Rainbow", "TS+LR", "hnb"], strict=True)
)


class Case:
    """One table. Each method is named after a reference result, and checks it."""

    def __init__(self, folder, name):
        self.name, self.whole = name, pd.read_csv(folder / f"{name}.csv")
        self.rows, self.expected = reference(folder, name)
        self.options = self.expected.pop("input")["load"]
        has_bounds = any(name.startswith(("norm_ref", "metric_type")) for name in self.options)
        scale = {} if has_bounds else {"normalization": "minmax"}  # evaluma's default
        self.bench = cortally.load_df(self.rows, **self.options, **scale)

    def mean(self, value):
        close(by_model(self.bench.aggregate_ranking("mean")), value)

    def median(self, value):
        close(by_model(self.bench.aggregate_ranking("median")), value)

    def trimmed_mean(self, value):
        close(by_model(self.bench.aggregate_ranking()), value)

    def mean_minmax(self, value):
        options = {k: v for k, v in self.options.items() if not k.startswith("norm_ref")}
        bench = cortally.load_df(self.rows, normalization="minmax", **options)
        close(by_model(bench.aggregate_ranking("mean")), value)

    def mean_metric_type_bounds(self, value):
        bench = cortally.load_df(
            self.rows, seed="seed", metric_type_bounds={"rmse": (0.0, "resnet50")}
        )
        close(by_model(bench.aggregate_ranking("mean")), value)

    def profile_area(self, value):
        close(self.bench.performance_profiles().aup.to_dict(), value)

    def profile(self, value):
        curves = self.bench.performance_profiles().table.pivot(index="tau", columns="model")
        close(
            curves["fraction_within_tau"].asof([1.0, 1.02, 1.05, 1.1, 1.25]).to_dict("list"), value
        )

    def improvability(self, value):
        close(by_model(self.bench.improvability_ranking()), value)

    def optimality_gap(self, value):
        close(by_model(self.bench.optimality_gap()), value)

    def mean_rank(self, value):
        close(by_model(self.bench.mean_ranks()), value)
        close(self.bench.frequentist_comparison().avg_ranks.to_dict(), value)

    def friedman(self, value):
        result = self.bench.frequentist_comparison()
        ours = [result.friedman_statistic, result.friedman_p_value, result.cd]
        assert ours == pytest.approx(value, rel=1e-6, abs=0)

    def nemenyi(self, value):
        close(by_pair(self.bench.frequentist_comparison(), "p_value"), value, abs=1e-6)

    def wilcoxon_holm(self, value):
        result = self.bench.frequentist_comparison(REFERENCE_MODEL[self.name])
        close(
            by_pair(result, "w_statistic", "p_value", "p_value_corrected"), value, rel=1e-6, abs=0
        )

    def wilcoxon_holm_all_pairs(self, value):
        result = self.bench.frequentist_comparison(post_hoc="wilcoxon")
        close(by_pair(result, "p_value", "p_value_corrected"), value, rel=1e-6, abs=0)

    def cd_groups(self, value):
        assert sorted(map(sorted, self.bench.frequentist_comparison().groups)) == sorted(value)

    def win_rate(self, value):
        matrix = self.bench.win_rates().winrate_matrix
        close({pair: matrix.loc[*pair.split(" | ")] for pair in value}, value)

    def elo(self, value):
        close(by_model(self.bench.elo_ranking(0)), value, abs=0.01)

    def elo_evaluma(self, value):
        close(by_model(self.bench.elo_ranking(0)), value, abs=3)

    def elo_interval(self, value):
        intervals(self.bench.elo_ranking(4000), value, 0.15)

    def signed_rank(self, value, test="signed_rank"):
        result = self.bench.bayesian_comparison(pairs=[p.split(" | ") for p in value], test=test)
        close(by_pair(result, *POSTERIOR), value, abs=0.015)

    def sign(self, value):
        self.signed_rank(value, "sign")

    def iqm(self, value):
        close(by_model(self.bench.iqm_ranking(0)), value)

    def iqm_interval(self, value):
        intervals(self.bench.iqm_ranking(interval="uncorrected"), value, 0.10)

    def iqm_interval_evaluma(self, value):
        intervals(self.bench.iqm_ranking(interval="uncorrected"), value, 0.15)

    def iqm_interval_datasets_too(self, value):
        intervals(self.bench.iqm_ranking(interval="datasets"), value, 0.10)

    def probability_of_improvement(self, value):
        table = by_pair(self.bench.probability_of_improvement(n_bootstrap=0), "probability")
        close({pair: p for pair, (p,) in table.items()}, value)

    def score_distribution(self, value):
        table = self.bench.score_distribution([0, 0.25, 0.5, 0.75, 0.9], 0).table
        close(table.groupby("model")["fraction_above_tau"].agg(list).to_dict(), value)

    def ibl(self, method):
        atari = self.name == "atari_dopamine"
        rows = self.whole.assign(task="atari" if atari else self.whole["metric"])
        bench = cortally.load_df(rows, missing="ignore")
        return bench.step_down_ranks(method, clip_metrics=["return"] if atari else [])

    def ibl_step_down(self, value, method="step_down"):
        result = self.ibl(method)
        ours = {
            t: own.set_index("model")["rank"].to_dict() for t, own in result.by_task.groupby("task")
        }
        close(ours | {"overall": by_model(result)}, value)

    def ibl_naive(self, value):
        self.ibl_step_down(value, "naive")

    def ibl_over_seeds(self, value):
        ours = {
            f"{r.model} | {r.task}": [-r.mean if r.task == "RMSE" else r.mean, r.sem, r.n]
            for r in self.ibl("naive").scores.itertuples()
        }
        close(ours, value, rel=1e-10, abs=1e-9)

    def correlated_t(self, value):
        bench = cortally.load_df(self.whole)
        result = bench.bayesian_comparison(
            1, pairs=[("nbc", "aode")], test="correlated_t", raw=True
        )
        close(result.table.set_index("dataset")[list(POSTERIOR)].T.to_dict("list"), value)

    def meta_analysis(self, value):
        rows = self.whole.query(
            "seed == 0 and dataset in ['anneal', 'audiology', 'segment', 'yeast']"
        )
        bench = cortally.load_df(rows).select_models(["hnb", "j48", "nbc"])
        close(
            by_pair(bench.meta_analysis(subject="fold"), "p_value", "effect"),
            value,
            rel=1e-6,
            abs=0,
        )

    def kendall(self, value):
        rows = self.whole.query("task in ['left_right', 'hand_feet']")
        rows = rows.assign(dataset=rows["dataset"].str.split("/").str[1]).rename(
            columns={"task": "side"}
        )
        for name in ("model", "dataset"):
            rows = rows[rows.groupby(name)["side"].transform("nunique") == 2]
        group = cortally.load_df(rows, condition_col="side", **self.options)
        result = group.rank_sensitivity("left_right", "hand_feet", agg="mean", n_bootstrap=4000)
        assert [result.tau, result.rho] == pytest.approx(value[:2], abs=1e-9)
        assert result.tau_ci == pytest.approx(value[2], abs=0.04)


def close(ours, theirs, **tolerance):
    assert ours.keys() == theirs.keys()
    for name, value in theirs.items():
        assert ours[name] == pytest.approx(value, **tolerance or {"abs": 1e-9}), name


def intervals(result, theirs, share):
    ours = result.table.set_index("model")[["CI_low", "CI_high"]]
    for model, (low, high) in theirs.items():
        assert list(ours.loc[model]) == pytest.approx([low, high], abs=share * (high - low)), model


@pytest.mark.parametrize("name", TABLES)
def test_every_reference_result_is_reproduced(real_tables, subtests, name):
    case = Case(real_tables, name)
    assert len(case.expected) >= 19
    for key, entry in case.expected.items():
        with subtests.test(key):
            getattr(case, key)(entry["value"])


def test_the_hierarchical_test_gives_its_authors_result(real_tables):
    bench = cortally.load_csv(real_tables / "benavoli_cv.csv")
    pairs = [("hnb", "nbc"), ("aode", "nbc"), ("j48", "nbc")]
    result = bench.bayesian_comparison(
        1, pairs=pairs, test="hierarchical", raw=True, n_draws=10_000
    )
    ours = result.table[list(POSTERIOR)].to_numpy()
    np.testing.assert_allclose(ours[0, :2], [0.9965, 0.002], atol=0.005)
    np.testing.assert_allclose(ours[1:], [[0.70, 0.30, 0], [0.78, 0.01, 0.20]], atol=0.05)


def test_neuralbenchs_published_ranks_and_normalised_scores(real_tables):
    path = real_tables / "neuralbench_published.csv"
    bench = cortally.load_csv(path, missing="ignore", normalization="dummy")
    ranks = {
        "REVE": 4.22,
        "LaBraM": 4.39,
        "LUNA": 5.75,
        "CTNet": 6.08,
        "CBraMod": 6.33,
        "Chance": 16.03,
    }
    ours = by_model(bench.mean_ranks(ties="min"))
    assert {model: round(ours[model], 2) for model in ranks} == ranks
    means = {"REVE": 0.4027, "LaBraM": 0.4019, "CBraMod": 0.3622, "SimpleConvTimeAgg": 0.3608}
    ours = by_model(bench.aggregate_ranking("mean"))
    assert {m: round(ours[m], 4) for m in list(ours)[:6]} == means | {"LUNA": 0.3528, "CTNet": 0.34}
    reve = bench.normalized_scores().table.query("model == 'REVE'").set_index("task")["normalized"]
    assert [reve["age"], reve["image"]] == pytest.approx([0.71875, 0.84359], abs=5e-6)
    ours = by_model(
        cortally.load_csv(path, missing="ignore", normalization="max").aggregate_ranking("mean")
    )
    assert [ours["REVE"], ours["LaBraM"]] == pytest.approx([0.8569, 0.7986], abs=5e-5)
