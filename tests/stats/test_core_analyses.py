import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cortally
from cortally.stats.bayesian import signed_rank
from tests.tables import by_model, by_pair, frame, random_frames

pytestmark = pytest.mark.quick

POSTERIOR = ("p_a_better", "p_equiv", "p_b_better")


def load(scores, metric="acc", tasks=None, **options):
    return cortally.load_df(frame(scores, metric, tasks), **options)


def normalized(bench, model):
    table = bench.normalized_scores().table
    return table.loc[table["model"] == model, "normalized"].tolist()


@pytest.mark.parametrize(
    ("scores", "metric", "expected", "note"),
    [
        ({"a": [0.75], "dummy": [0.5], "chance": [0.6]}, "bal_acc", 0.5, None),
        ({"a": [0.4], "chance": [0.6]}, "bal_acc", -0.5, None),
        ({"a": [0.5], "dummy": [2.0]}, "rmse", 0.75, None),
        ({"a": [0.75], "b": [0.5]}, "bal_acc", 0.75, "worst possible score"),
        ({"a": [1.25], "b": [1.0], "c": [5.0]}, "rmse", 0.75, "change when one joins"),
    ],
)
def test_the_floor_is_dummy_then_chance_then_the_range_then_a_ratio(scores, metric, expected, note):
    bench = load(scores, metric)
    assert normalized(bench, "a") == pytest.approx([expected])
    assert note in " ".join(bench.notes) if note else not bench.notes


def test_a_dataset_without_a_scale_stays_in_the_ranks():
    bench = load({"a": [0.75, 0.9], "dummy": [0.5, 1.0]})
    assert by_model(bench.iqm_ranking()) == {"a": 0.5, "dummy": 0}
    assert by_model(bench.mean_ranks()) == {"a": 1.5, "dummy": 1.5}
    assert "kept in the ranks: d0001" in bench.notes[0]


def test_equal_means_tie_and_tiny_units_do_not():
    ranks = load({"a": [[0.1, 0.2, 0.3]], "b": [[0.2, 0.2, 0.2]], "c": [[0.1] * 3]}).mean_ranks
    assert by_model(ranks()) == {"a": 1.5, "b": 1.5, "c": 3}
    assert by_model(ranks(ties="min")) == {"a": 1, "b": 1, "c": 3}
    tesla = load({"a": [2e-26], "b": [1e-26], "diverged": [1e15]}, "mse")
    assert by_model(tesla.mean_ranks()) == {"b": 1, "a": 2, "diverged": 3}


@pytest.mark.parametrize(
    ("missing", "ranks", "iqm_of_b"),
    [
        ("drop-models", {"a": 1.5, "c": 1.5}, None),
        ("drop-datasets", {"b": 1, "a": 2, "c": 3}, 0.9),
        ("floor", {"a": 2, "b": 2, "c": 2}, 0.45),
        ("ignore", {"b": 1, "a": 2, "c": 2}, 0.9),
    ],
)
def test_policies_for_a_missing_cell(missing, ranks, iqm_of_b):
    bench = load({"a": [0.8, 0.1], "b": [0.9], "c": [0.7, 0.2]}, missing=missing)
    assert by_model(bench.mean_ranks()) == ranks
    assert by_model(bench.iqm_ranking()).get("b") == iqm_of_b
    assert f"missing: {missing}" in " ".join(bench.notes)


def test_dummys_correlation_is_not_a_gap():
    bench = load({"a": [0.5], "chance": [0.0], "dummy": [np.nan]}, "pearsonr")
    assert normalized(bench, "a") == [0.5]
    assert "Not applicable" in bench.notes[0]


def test_a_task_counts_once_however_many_datasets_it_has():
    cells = {"a": [[0.9, 0.8], [0.2, 0.3], [0.4, 0.5]], "b": [[0.5, 0.6], [0.6, 0.7], [0.7, 0.9]]}
    once = load(cells, tasks=["x", "y", "z"])
    many = load({m: [own[0]] * 9 + own for m, own in cells.items()}, tasks=["x"] * 10 + ["y", "z"])
    for analysis in ("iqm_ranking", "bayesian_comparison", "performance_profiles"):
        pd.testing.assert_frame_equal(
            getattr(many, analysis)().table, getattr(once, analysis)().table
        )
    assert by_model(many.mean_ranks()) == by_model(once.mean_ranks())
    assert by_model(many.mean_ranks(unit="dataset"))["a"] == pytest.approx(14 / 12)


def test_the_iqm_is_scipys_trimmed_mean_of_all_runs():
    runs = np.random.default_rng(0).uniform(size=(7, 3))
    assert by_model(load({"a": runs}).iqm_ranking())["a"] == pytest.approx(
        stats.trim_mean(runs.ravel(), 0.25)
    )


def test_unequal_seed_counts_keep_each_datasets_weight():
    # Weights 1/6, 1/6, 1/6 and 1/2; a quarter goes from each end.
    iqm = by_model(load({"a": [[0.1, 0.2, 0.3], [0.8]]}).iqm_ranking())["a"]
    assert iqm == pytest.approx((0.2 / 12 + 0.3 / 6 + 0.8 / 4) / 0.5)


def test_with_one_dataset_the_interval_is_students():
    runs = [0.76, 0.78, 0.81]
    row = load({"a": [runs]}).iqm_ranking(200_000).table.iloc[0]
    expected = stats.t.interval(0.95, 2, np.mean(runs), stats.sem(runs))
    assert [row.CI_low, row.CI_high] == pytest.approx(expected, abs=5e-4)


def test_profiles_by_hand():
    result = load({"a": [0.8, 0.4], "b": [0.4, 0.5]}).performance_profiles()
    curves = result.table.pivot(index="tau", columns="model")["fraction_within_tau"]
    assert curves.to_dict() == {"a": {1: 0.5, 1.25: 1, 2: 1}, "b": {1: 0.5, 1.25: 0.5, 2: 1}}
    assert result.aup["b"] == pytest.approx(np.log10(2) / 2)


def test_a_score_at_or_below_zero_is_never_within_tau():
    result = load({"a": [0.4, -0.1], "b": [-0.2, -0.3]}, "pearsonr").performance_profiles()
    assert result.table["fraction_within_tau"].tolist() == [1, 0]
    assert "2 cells" in result.notes[-1]


@pytest.mark.parametrize(
    ("gap", "rope", "expected", "verdict"),
    [
        (0.1, 0.01, [0.999, 0.001, 0], "a better"),
        (0.1, 0.5, [0, 1, 0], "equivalent"),
        (0, 0.01, [0, 1, 0], "equivalent"),
        (0, 0, [0.5, 0, 0.5], "undecided"),
    ],
)
def test_worked_signed_rank_values(gap, rope, expected, verdict):
    a = np.array([0.9, 0.8, 0.7, 0.6, 0.5])
    result = load({"a": a, "b": a - gap}).bayesian_comparison(rope=rope)
    assert by_pair(result, *POSTERIOR)["a | b"] == pytest.approx(expected, abs=0.001)
    assert result.verdicts["verdict"].tolist() == [verdict]


@given(st.lists(st.integers(-4, 4), min_size=2, max_size=8), st.integers(0, 2))
def test_signed_rank_equals_its_definition(hundredths, rope):
    d = np.array([0, *hundredths])
    weights = np.random.default_rng(1).dirichlet([0.5] + [1] * len(hundredths), 20_000)
    sums = d[:, None] + d
    a, b = (((weights @ np.heaviside(s * sums - 2 * rope, 0.5)) * weights).sum(1) for s in (1, -1))
    thetas = np.stack([a, 1 - a - b, b]).round(9)
    wins = thetas == thetas.max(axis=0)
    ours, swapped = signed_rank([d[1:] / 100, -d[1:] / 100], rope / 100, 20_000, 0)
    assert ours == pytest.approx((wins / wins.sum(axis=0)).mean(axis=1), abs=0.02)
    assert ours.sum() == pytest.approx(1)
    assert ours.tolist() == swapped[::-1].tolist()


@given(random_frames())
def test_profiles_never_fall(table):
    profiles = cortally.load_df(table).performance_profiles().table
    for _, curve in profiles.groupby("model"):
        assert curve["tau"].is_monotonic_increasing
        assert curve["fraction_within_tau"].is_monotonic_increasing
        assert curve["fraction_within_tau"].iloc[-1] == 1


@pytest.mark.slow
@given(random_frames())
def test_row_order_and_numpys_global_state_change_nothing(table):
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = cortally.load_df(table), cortally.load_df(table.sample(frac=1, random_state=0))
    assert first.iqm_ranking(200).table.equals(second.iqm_ranking(200).table)
    assert first.bayesian_comparison(n_draws=200).table.equals(
        second.bayesian_comparison(n_draws=200).table
    )
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002
