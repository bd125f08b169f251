import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cortally
from tests.tables import by_model, random_frames

pytestmark = pytest.mark.quick

ANALYSES = {
    "normalized_scores": {},
    "mean_ranks": {},
    "aggregate_ranking": {},
    "optimality_gap": {},
    "step_down_ranks": {},
    "iqm_ranking": {"n_bootstrap": 50},
    "score_distribution": {"taus": [0.2, 0.5], "n_bootstrap": 50},
    "bayesian_comparison": {"n_draws": 200},
    "probability_of_improvement": {"n_bootstrap": 50},
    "win_rates": {},
    "elo_ranking": {"n_bootstrap": 20},
    "frequentist_comparison": {"reference": "m0"},
}
few = settings(max_examples=12)


def results(table, names=None, **options):
    """Every analysis's table, with models under their original names and in name order."""
    names = names or {model: model for model in table["model"]}
    bench = cortally.load_df(table.assign(model=table["model"].map(names)), **options)
    found = {}
    for analysis, arguments in ANALYSES.items():
        if "reference" in arguments or analysis.startswith(("bayesian", "probability")):
            arguments = arguments | {"reference": names["m0"]}
        own = getattr(bench, analysis)(**arguments).table
        own = own.replace({new: old for old, new in names.items()})
        keys = [key for key in ("model", "model_b", "dataset", "tau") if key in own]
        own = own.drop(columns=["score", "zero", "one"] if "zero" in own else [])
        found[analysis] = own.sort_values(keys, ignore_index=True)
    return found


def assert_same(first, second):
    for analysis, table in first.items():
        pd.testing.assert_frame_equal(table, second[analysis], obj=analysis, rtol=0, atol=1e-5)


@pytest.mark.slow
@few
@given(random_frames())
def test_row_order_and_model_names_change_nothing(table):
    names = {model: f"x{9 - int(model[1:])}" for model in table["model"]}
    assert_same(results(table), results(table.sample(frac=1, random_state=1), names))


@pytest.mark.slow
@few
@given(random_frames())
def test_direction_together_with_sign_changes_nothing(table):
    negated = table.assign(score=-table["score"])
    assert_same(
        results(table, normalization="minmax"),
        results(negated, metric_direction={"acc": "min"}, normalization="minmax"),
    )
    assert_same(results(table), results(table.assign(score=1 - table["score"], metric="error")))
    assert_same(results(table.assign(metric="mse")), results(negated.assign(metric="neg_mse")))


@few
@given(random_frames())
def test_accuracy_and_error_are_equally_improvable(table):
    errors = table.assign(score=1 - table["score"], metric="error")
    first, second = (by_model(cortally.load_df(t).improvability_ranking()) for t in (table, errors))
    assert first == pytest.approx(second)


@few
@given(random_frames(), st.sampled_from([0, 0.01, 0.3]))
@pytest.mark.parametrize("test", ["signed_rank", "sign", "correlated_t", "hierarchical"])
def test_probabilities_sum_to_one_and_swap_exactly(test, table, rope):
    folds = {"n_folds": 3} if test in ("correlated_t", "hierarchical") else {}
    bench = cortally.load_df(table, norm_ref_low=0, norm_ref_high=1)
    forward, backward = (
        bench.bayesian_comparison(rope, pairs=[pair], test=test, n_draws=100, **folds)
        .table.iloc[:, -3:]
        .to_numpy()
        for pair in (("m0", "m1"), ("m1", "m0"))
    )
    assert forward.min() >= 0
    assert forward.sum(axis=1) == pytest.approx(1)
    assert forward.tolist() == backward[:, ::-1].tolist()
    if rope == 0 and test != "correlated_t":
        assert not forward[:, 1].any()


@few
@given(random_frames())
def test_win_rate_and_elo_follow_the_mean_rank(table):
    bench = cortally.load_df(table)
    ranks, k = by_model(bench.mean_ranks(unit="dataset")), len(bench.models_)
    rates = by_model(bench.win_rates(unit="dataset"))
    assert rates == pytest.approx({model: (k - rank) / (k - 1) for model, rank in ranks.items()})
    by_elo = [ranks[model] for model in bench.elo_ranking(0, unit="dataset").table["model"]]
    assert by_elo == sorted(by_elo)


@few
@given(random_frames())
def test_score_distributions_never_rise(table):
    curves = cortally.load_df(table).score_distribution(n_bootstrap=20).table
    assert curves.groupby("model")["fraction_above_tau"].is_monotonic_decreasing.all()
