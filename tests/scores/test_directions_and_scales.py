"""Which way a metric is better, and what the default scale makes of its scores."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import get_scorer_names

import cortally
from cortally.base.errors import InputError
from cortally.metrics import metric_info
from tests.tables import by_model, frame

pytestmark = pytest.mark.quick

SMALL_AND_LARGE = {"small": [0.1, 0.2], "large": [0.3, 0.4]}
LOWER = """
    MeanAbsoluteError mean_squared_log_error brier_score_loss zero_one_loss davies_bouldin_score
    MulticlassCalibrationError BinaryHammingDistance KLDivergence TweedieDevianceScore CharErrorRate
    sparse_categorical_crossentropy squared_hinge logcosh huber false_negatives rmse NLL
    neg_log_likelihood
"""
HIGHER = """
    MulticlassAccuracy BinaryAUROC MultilabelF1Score MatthewsCorrCoef SpearmanCorrCoef R2Score mIoU
    RetrievalMRR cohen_kappa_score d2_absolute_error_score d2_log_loss_score top_k_accuracy_score
    sparse_top_k_categorical_accuracy precision_at_recall cosine_similarity hamming_score return
    negative_predictive_value neg_log_loss
"""
DRESSES = ["{}", "metrics.{}", "val_{}_epoch", "test/{}/dataloader_idx_0", "{} (years)", "{} [%]"]
DRESSES += ["{}/val", "mean_test_{}", "age_head_{}", "{}_1", "{}_macro"]


def leader(bench):
    return bench.mean_ranks().table["model"][0]


def test_every_scorer_of_scikit_learn_rises():
    for name in get_scorer_names():
        assert metric_info(name).higher_is_better, name
        if name.startswith("neg_"):
            assert not metric_info(name.removeprefix("neg_")).higher_is_better, name


@pytest.mark.parametrize(("names", "higher"), [(LOWER, False), (HIGHER, True)], ids=["low", "high"])
def test_a_name_keeps_its_direction_however_it_is_dressed(names, higher):
    for name in (dress.format(name) for dress in DRESSES for name in names.split()):
        assert metric_info(name).higher_is_better == higher, name


@pytest.mark.parametrize(
    "name",
    [
        "wobble",
        "my_score",
        "acc_std",
        "1 - AUC",
        "accuracy_drop",
        "steps_to_accuracy",
        "neg_recall",
    ],
)
def test_an_unknown_direction_is_refused_until_it_is_given(name):
    rows = frame(SMALL_AND_LARGE, name)
    with pytest.raises(InputError, match=f"`metric_direction={{'{name}': 'min'}}`"):
        cortally.load_df(rows)
    assert leader(cortally.load_df(rows, metric_direction={name: "min"})) == "small"
    assert leader(cortally.load_df(rows.assign(metric=f"{name} ↓"))) == "small"
    both = cortally.load_df(rows, metric_direction={"d0000": "min", name: "max"})
    assert by_model(both.mean_ranks()) == {"small": 1.5, "large": 1.5}


def test_a_score_columns_heading_is_its_metric_unless_it_is_plain():
    rows = frame(SMALL_AND_LARGE).drop(columns="metric")
    for plain in ("score", "value", "mean_test_score"):
        assert (
            leader(cortally.load_df(rows.rename(columns={"score": plain}), score=plain)) == "large"
        )
    with pytest.raises(InputError, match="'wobble': 'min'"):
        cortally.load_df(rows.rename(columns={"score": "wobble"}), score="wobble")


def test_an_error_with_the_wrong_sign_is_refused():
    negated = frame({"small": [-0.1], "large": [-0.3]}, "neg_mean_squared_error")
    assert leader(cortally.load_df(negated)) == "small"
    for rows in (negated.assign(metric="mse"), negated.assign(score=-negated["score"])):
        with pytest.raises(InputError, match="wrong sign"):
            cortally.load_df(rows)


def wide(header):
    return cortally.load_df(pd.read_csv(io.StringIO(f"model,{header}\na,0.1,0.1\nb,0.3,0.3\n")))


@pytest.mark.parametrize(
    ("header", "ranks"),
    [
        ("Age MAE (years),BMI RMSE", [1, 1]),
        ("MAE (age),MAE (BMI)", [1, 1]),
        ("rmse_d1,rmse_d2", [1, 1]),
        ("x error,y loss", [1, 1]),
        ("Age ↓,Sleep ↑", [1, 2]),
        ("Age (loss),Sleep", [1, 2]),
        ("Age MeanAbsoluteError,Sex Accuracy (%)", [1, 2]),
        ("d1,d2", [2, 2]),
        ("ErrP,Free recall", [2, 2]),
    ],
)
def test_a_wide_tables_headings_give_the_directions(header, ranks):
    bench = wide(header)
    rank_of_a = [by_model(bench.select_datasets([d]).mean_ranks())["a"] for d in header.split(",")]
    assert rank_of_a == ranks
    matrix = pd.DataFrame([[0.1, 0.1], [0.3, 0.3]], ["a", "b"], header.split(","))
    assert cortally.Benchmark(matrix).scores_.equals(bench.scores_)


def test_the_average_of_a_metric_is_no_dataset():
    table = pd.DataFrame([["a", 1, 3, 2]], columns=["model", "x MAE", "y MAE", "Avg. MAE (years)"])
    assert cortally.load_df(table).datasets_ == ["x MAE", "y MAE"]


def test_a_plain_score_in_percent_beside_fractions_is_refused():
    rows = frame({"a": [0.85], "b": [80]}, "score")
    with pytest.raises(InputError, match=r"Mixed scales.*'perfect'"):
        cortally.load_df(rows)
    assert leader(cortally.load_df(rows.assign(perfect=[1, 100]))) == "a"
    assert leader(cortally.load_df(rows.assign(score=[0.1, 80]))) == "b"


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("Hearing loss,Sleep", "`metric_direction="),
        ("Latency (ms),Sleep", "`metric_direction="),
        ("Age (years),Sleep (AIC)", "`metric_direction="),
        ("MAE (years),brier_score", "`score`"),
    ],
)
def test_a_heading_that_may_not_be_a_dataset_is_refused(header, message):
    with pytest.raises(InputError, match=message):
        wide(header)


@pytest.mark.parametrize("name", ["Hearing loss", "Age (years)"])
@pytest.mark.parametrize(("direction", "first"), [("min", "a"), ("max", "b")])
def test_an_unclear_heading_takes_its_datasets_direction(name, direction, first):
    table = pd.DataFrame({"model": ["a", "b"], name: [0.1, 0.3], "Sleep (4 s)": 0.5})
    assert leader(cortally.load_df(table, metric_direction={name: direction})) == first


def test_a_wide_table_gives_one_answer_either_way_round():
    table = pd.DataFrame({"Age MAE": [3, 5], "BNCI acc": [0.9, 0.7]}, ["a", "b"])
    for turned in (table.rename_axis("model"), table.T.rename_axis("dataset")):
        assert by_model(cortally.load_df(turned).mean_ranks()) == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("name", "first"),
    [("FPR@95TPR", "a"), ("fpr_at_95_tpr", "a"), ("tpr_at_fpr", "b"), ("val_loss.min", "a")],
)
def test_a_metric_is_not_taken_for_the_point_at_which_it_was_measured(name, first):
    assert leader(cortally.load_df(frame({"a": [0.1], "b": [0.3]}, name))) == first
    assert by_model(wide(f"x {name},y {name}").mean_ranks())[first] == 1


def test_a_report_has_one_bayesian_comparison(lab):
    frame({"a": [0.95, 0.7], "b": [0.7, 0.62]}).to_csv("s.csv", index=False)
    assert lab.cortally("report s.csv --no-figures --output out").status == 0
    top, own = (lab.folder / f"out/{part}bayesian_comparison.csv" for part in ("", "stats/"))
    assert top.read_text() == own.read_text()


def test_python_and_the_commands_share_one_scale(lab):
    rows = frame({"a": [0.95, 0.6], "b": [0.7, 0.62], "dummy": [0.5, 0.2]})
    rows.to_csv("s.csv", index=False)
    expected = pytest.approx({"a": 0.7, "b": 0.4625, "dummy": 0})
    matrix = rows.pivot_table("score", "model", "dataset")
    for bench in (
        cortally.load_csv("s.csv"),
        cortally.load_df(rows),
        cortally.Benchmark(matrix, dataset_metric_map=dict.fromkeys(matrix, "acc")),
    ):
        assert by_model(bench.aggregate_ranking("mean")) == expected
    printed = lab.cortally("aggregate s.csv --agg mean --no-figures --format json")
    assert printed.by_model("score") == expected


@pytest.mark.parametrize(
    ("metric", "scores", "expected"),
    [
        ("score", [0.8, 0.6], [0.8, 0.6]),
        ("score", [80, 60], [0.8, 0.6]),
        ("score", [800, 600], [1, 0.75]),
        ("score", [4, 3], [1, 0.75]),
        ("score", [-200, -250], [1, 0.75]),
        ("return", [5, -20], [1, -0.25]),
        ("accuracy", [80, 60], [0.8, 0.6]),
        ("error_rate", [2, 0.5], [0.98, 0.995]),
        ("error", [200, 250], [1, 0.75]),
        ("r2", [0.4, -0.1], [0.4, -0.1]),
        ("r2", [40, -10], [0.4, -0.1]),
        ("MAE (years)", [8, 10], [1, 0.75]),
        ("mae", [0, 10], [1, 0]),
    ],
)
def test_the_default_scale_without_a_floor(metric, scores, expected):
    bench = cortally.load_df(frame({"a": scores[:1], "b": scores[1:]}, metric))
    assert bench.scores_["d0000"].tolist() == pytest.approx(expected)


@settings(max_examples=10, derandomize=True)
@given(st.sampled_from(["acc", "r2", "rmse", "score"]), st.integers(0, 1000))
def test_a_hopeless_model_moves_no_other(metric, seed):
    rng = np.random.default_rng(seed)
    two = dict(zip("ab", rng.uniform(0.4, 0.9, (2, 4)), strict=True))
    hopeless = rng.uniform(1, 1000, 4) if metric == "rmse" else rng.uniform(0, 0.4, 4)
    before, after = (cortally.load_df(frame(t, metric)) for t in (two, two | {"c": hopeless}))
    pd.testing.assert_frame_equal(before.scores_, after.scores_.drop("c"))


def test_a_gap_does_not_beat_a_large_error():
    rows = frame({"best": [1, 1], "poor": [5, 5], "absent": [1]}, "rmse")
    assert cortally.load_df(rows, missing="floor").scores_["d0001"].tolist() == [-3, 1, -3]
