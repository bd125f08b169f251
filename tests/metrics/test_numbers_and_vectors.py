import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from cortally.metrics import arrays, chance_test, metric_info, metric_names, monitor_names
from cortally.metrics.registry import FAMILIES
from tests.planted import predicted

pytestmark = pytest.mark.quick

FULL = "full_retrieval/"
SEEDS = st.integers(0, 1000)


def regression(y, p, **fields):
    if y.shape[1] == 1:
        return predicted("regression", y, p, **fields)
    return predicted("regression", np.arange(len(y)), p, vectors=y, **fields)


def retrieval(seed, n_items=12, n_windows=150, unit=1.0):
    """Each item has two stimuli, and three people see them."""
    rng = np.random.default_rng(seed)
    vectors, y = rng.normal(size=(2 * n_items, 6)), rng.integers(2 * n_items, size=n_windows)
    p = vectors[y] + 2 * rng.normal(size=(n_windows, 6))
    subjects = rng.choice(list("abc"), n_windows)
    return predicted(
        "retrieval", y, p * unit, vectors=vectors * unit, item=y // 2, subject=subjects
    )


@given(SEEDS, st.integers(1, 4))
def test_regression_scores_equal_scikit_learns_and_scipys(seed, n_outputs):
    y, p = np.random.default_rng(seed).normal(3, 2, size=(2, 30, n_outputs))
    rmse = metrics.root_mean_squared_error(y, p, multioutput="raw_values")
    expected = {
        "pearsonr": stats.pearsonr(y, p, axis=0).statistic.mean(),
        "rmse": rmse.mean(),
        "mae": metrics.mean_absolute_error(y, p),
        "r2_score": metrics.r2_score(y, p),
        "normalized_rmse": (rmse / y.std(axis=0)).mean(),
    }
    if n_outputs > 1:
        expected["window_pearsonr"] = stats.pearsonr(y, p, axis=1).statistic.mean()
    scores = regression(y, p).scores()
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("unit", [1e-6, 1e-15, 1e9])
def test_unit_free_scores_are_the_same_in_volts_and_tesla(unit):
    y, p = np.random.default_rng(0).normal(size=(2, 30, 3))
    plain, scaled = (regression(y * u, p * u).scores() for u in (1, unit))
    for name in ("rmse", "mae"):
        scaled[name] /= unit
    assert scaled == pytest.approx(plain)
    assert retrieval(0, unit=unit).scores() == pytest.approx(retrieval(0).scores())


def test_a_constant_has_no_correlation():
    y, constant = np.arange(7.0)[:, None], np.full((7, 1), 0.1)
    scores = regression(y, constant, subject=np.array(list("abcdefg"))).scores()
    assert np.isnan([scores["pearsonr"], scores["subject/pearsonr"]]).all()
    assert scores["r2_score"] == pytest.approx(metrics.r2_score(y, constant))
    undefined = [name for name, s in regression(constant, y).scores().items() if np.isnan(s)]
    assert undefined == ["pearsonr", "r2_score", "normalized_rmse"]
    # An output that is not predicted at all does not raise the mean of the others.
    assert regression(np.c_[y, y], np.c_[y, constant]).scores()["pearsonr"] == pytest.approx(0.5)


def test_bmae_is_the_mean_of_the_bins_that_are_not_empty():
    y = np.array([[0, 39.9, 40, 300, 600.0]]).T
    errors = np.array([[1, -3, 10, 20, -40]]).T
    assert regression(y, y + errors).scores()["bmae"] == pytest.approx((2 + 10 + 30) / 3)
    assert "bmae" not in regression(y + 1, y).scores()


def test_a_persons_predictions_are_averaged():
    y, p = np.array([[[20, 20, 20, 30.0]], [[10, 20, 36, 26.0]]]).transpose(0, 2, 1)
    predictions = regression(y, p, subject=np.array(list("aaab")))
    assert predictions.scores()["subject/mae"] == pytest.approx((2 + 4) / 2)
    assert predictions.by_subject()["y_score"] == pytest.approx([22, 26])


def by_peers(predictions, kept, keys):
    """Return the scores of queries averaged by ``keys``, from pandas, SciPy and scikit-learn."""
    names = {"item": predictions.item, "subject": predictions.subject, "row": predictions.example}
    by = {key: values[kept] for key, values in names.items()}
    candidates = pd.DataFrame(predictions.targets[kept]).groupby(by["item"]).mean()
    queries = pd.DataFrame(predictions.y_score[kept]).groupby([by[key] for key in keys]).mean()
    truth = candidates.index.get_indexer(queries.index.get_level_values(0))
    scores = queries.to_numpy() @ candidates.to_numpy().T / np.linalg.norm(candidates, axis=1)
    ranks = stats.rankdata(-scores, axis=1)[np.arange(len(truth)), truth] - 1
    every = np.arange(len(candidates))
    return {
        **{
            f"top{k}_acc": metrics.top_k_accuracy_score(truth, scores, k=k, labels=every)
            for k in (1, 5, 10)
        },
        "inv_norm_rank_mean": metrics.roc_auc_score(
            truth[:, None] == every, scores, average="samples"
        ),
        "mean_retrieval_rank": ranks.mean(),
        "median_retrieval_rank": np.quantile(ranks, 0.5, method="lower"),
        "std_retrieval_rank": ranks.std(ddof=1),
    }


@pytest.mark.parametrize(("n_items", "n_windows"), [(12, 150), (15, 40), (320, 700)])
@pytest.mark.parametrize(
    ("form", "keys"),
    [("", ["item", "row"]), ("_subject-agg", ["item", "subject"]), ("_instance-agg", ["item"])],
)
def test_every_retrieval_form_equals_its_peers(n_items, n_windows, form, keys, monkeypatch):
    monkeypatch.setattr(arrays, "_VALUES_AT_ONCE", 50)  # Groups then straddle pieces.
    predictions = retrieval(0, n_items, n_windows)
    scores, items = predictions.scores(), pd.Series(predictions.item)
    frequent = items.value_counts(sort=False).sort_values(ascending=False, kind="stable")[:250]
    for size, kept in (("", items >= 0), ("_size=250", items.isin(frequent.index))):
        for name, expected in by_peers(predictions, kept.to_numpy(), keys).items():
            assert scores[f"{FULL}{name}{form}{size}"] == pytest.approx(expected), name


@pytest.mark.parametrize(("n_items", "published"), [(200, 0.025), (280, 0.01786)])
def test_a_constant_prediction_scores_what_neuralbench_published(n_items, published):
    vectors = np.random.default_rng(0).normal(size=(n_items, 16))
    y = np.arange(3 * n_items) % n_items
    scores = predicted("retrieval", y, np.ones((len(y), 16)), vectors=vectors).scores()
    assert scores[f"{FULL}top5_acc_subject-agg"] == pytest.approx(published, abs=1e-5)


def test_ties_count_half_and_a_batch_ranks_its_own_targets():
    y = np.array([0, 0, 0, 1, 2, 1])
    p = np.eye(3)[[0, 0, 0, 0, 2, 2]]
    scores = predicted("retrieval", y, p, vectors=np.eye(3), batch_size=4).scores()
    # In their batches the ranks are 1, 1, 1, 3 and 0, 1; among all items 0, 0, 0, 1.5, 0, 1.5.
    assert scores["batch_mean_rank"] == pytest.approx(7 / 6)
    assert scores["batch_inv_norm_rank_mean"] == pytest.approx((3 * 2 / 3 + 0 + 1 + 0) / 6)
    assert (scores["batch_top1_acc"], scores[f"{FULL}mean_retrieval_rank"]) == (1 / 6, 0.5)


def test_retrieval_never_holds_all_scores_at_once():
    predictions = retrieval(0, n_items=4000, n_windows=20_000)
    tracemalloc.start()
    predictions.scores()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 20_000 * 8 / 10


def test_every_name_is_computed_and_perfect_predictions_reach_its_perfect_value():
    y, own = np.arange(6) % 2, np.array(list("abcdef"))
    cases = [
        predicted("binary", y, np.eye(2)[y], subject=own, recording=own, positive=1),
        predicted("multilabel", np.eye(2)[y], np.eye(2)[y]),
        regression(y[:, None], y[:, None], subject=own),
        regression(np.eye(2)[y], np.eye(2)[y]),
        predicted("retrieval", np.arange(6), np.eye(6), vectors=np.eye(6)),
    ]
    for case in cases:
        traits = {"positive": True, "vectors": case.vectors is not None}
        assert {"loss", *case.scores()} == {*monitor_names(case.objective, **traits)}
        for name, score in case.scores().items():
            perfect = metric_info(name).perfect
            assert score == pytest.approx(perfect) or np.isinf(perfect), name
    for family in FAMILIES:
        assert {name: metric_info(name) for name in family.metrics} == family.metrics
        assert set(family.main) <= set(family.metrics)
    ranking = metric_names("retrieval", positive=False, vectors=True)
    assert sum(name.startswith(FULL) for name in ranking) == 8 * 3 * 2
    assert not [name for name in ranking if name.startswith("batch_")]


@pytest.mark.parametrize("n_examples", [200, 5000])
def test_the_bound_of_a_correlation_is_students(n_examples):
    predictions = regression(*np.random.default_rng(0).normal(size=(2, n_examples, 1)))
    t = stats.t.ppf(0.95, n_examples - 2)
    bound = chance_test(predictions, predictions.scores()).bound
    assert bound == pytest.approx(t / np.sqrt(t**2 + n_examples - 2), rel=0.06)


def test_windows_of_one_person_are_not_independent_evidence():
    people = np.arange(300) // 100
    y, subjects = people[:, None] * 1.0, people.astype(str)
    for fields, passes in (({}, True), ({"subject": subjects}, False)):
        predictions = regression(y, y, **fields)
        assert chance_test(predictions, predictions.scores()).passed == passes


@pytest.mark.parametrize(
    ("objective", "n_examples"), [("multilabel", 2500), ("vectors", 2500), ("retrieval", 60)]
)
def test_guesses_beat_chance_one_time_in_twenty(objective, n_examples):
    rng, passed = np.random.default_rng(0), 0
    for _ in range(400):
        y, p = rng.random((2, n_examples, 3))
        guess = {
            "multilabel": predicted("multilabel", y < [0.5, 0.2, 0.05], p),
            "vectors": regression(y, p),
            "retrieval": predicted("retrieval", np.arange(n_examples) % 20, p - 0.5, vectors=y),
        }[objective]
        passed += chance_test(guess, guess.scores()).passed
    low, high = stats.binom.interval(0.999, 400, 0.05)
    assert low <= passed <= high
