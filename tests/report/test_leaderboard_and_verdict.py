"""Each column of the leaderboard, and each number and name in the verdict, worked by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cortally
from cortally.analyses.intervals import interval_text, signed_text
from cortally.report.leaderboard import labelled, short_leaderboard
from tests.tables import frame

pytestmark = pytest.mark.quick

NOISE = np.array([-0.01, 0, 0.01])
WOBBLE = np.array([0.002, -0.001, 0.001, -0.002])
LEVEL = np.array([0.6, 0.5, 0.7, 0.4])


@pytest.fixture
def report(tmp_path):
    def make(rows, table=None, **options):
        quick = {"figures": False, "n_bootstrap": 50, "n_draws": 200}
        return cortally.load_df(rows, **table or {}).report(tmp_path, **quick | options)

    return make


def column(summary, name):
    return summary.leaderboard.set_index("model")[name].to_dict()


@pytest.mark.parametrize(("unit", "weights"), [(None, [1, 1, 2, 2]), ("dataset", [1, 1, 1, 1])])
def test_the_columns_of_a_leaderboard(report, unit, weights):
    cells = {"b": np.array([0.7, 0.5, 0.64, 0.58]), "a": np.array([0.6, 0.52, 0.5, 0.44])}
    rows = frame({m: x[:, None] + NOISE for m, x in cells.items()}, tasks="ttuv")
    summary = report(rows, unit=unit, alpha=0.2)
    board = summary.leaderboard.set_index("model")
    assert list(board.index) == ["b", "a"]
    assert list(board) == [
        *("mean_normalized", "mean_normalized_low", "mean_normalized_high", "tier", "p_first"),
        *("rank_low", "rank_high", "seed_sd", "mean_rank", "iqm", "iqm_low", "iqm_high"),
        *("mean_score", "profile_area", "n_runs"),
    ]
    weights = np.divide(weights, sum(weights))
    for model, scores in cells.items():
        votes = scores if unit else np.array([scores[:2].mean(), *scores[2:]])
        low, high = stats.ttest_1samp(votes, 0).confidence_interval(0.8)
        expected = {
            "mean_normalized": votes.mean(),
            "mean_normalized_low": low,
            "mean_normalized_high": high,
            "mean_score": votes.mean(),
            "seed_sd": 0.01 * np.sqrt(weights @ weights),
            "iqm": stats.trim_mean(votes[:, None] + NOISE, 0.25, axis=None),
            "n_runs": 12,
        }
        assert board.loc[model, list(expected)].to_dict() == pytest.approx(expected)
    assert list(board["profile_area"]) == list(summary.results["performance_profiles"].aup[[*"ba"]])
    assert "(80% interval" in summary.verdict[1]
    assert list(short_leaderboard(summary.leaderboard)) == [
        *("model", "mean_normalized", "mean_normalized_low", "mean_normalized_high", "tier"),
        *("p_first", "mean_score", "mean_rank", "n_runs"),
    ]


def test_without_intervals_the_short_leaderboard_has_the_spread_of_seeds(report):
    board = report(frame({"a": [0.7 + NOISE], "b": [0.6]})).leaderboard
    short = short_leaderboard(board)
    assert list(short) == [
        *("model", "mean_normalized", "seed_sd", "mean_score", "mean_rank", "n_runs")
    ]
    assert list(short["seed_sd"]) == pytest.approx([0.01, np.nan], nan_ok=True)


def test_one_seed_each_leaves_the_short_leaderboard_its_tiers(report):
    board = report(frame({"a": LEVEL + 0.2 + WOBBLE, "b": LEVEL})).leaderboard
    assert list(short_leaderboard(board)["tier"]) == [1, 2]


def test_raw_scores_of_different_metrics_have_no_mean(report):
    rows = frame({"a": [0.9, 0.8], "b": [0.7, 0.6]}).assign(metric=["acc", "auc"] * 2)
    assert "mean_score" not in report(rows).leaderboard


def test_models_with_gaps_come_last_by_mean_rank_and_have_no_means(report):
    scores = {"a": LEVEL + 0.2 + WOBBLE, "b": LEVEL, "y": [0.1, 0.1], "z": [0.99, 0.99, 0.99]}
    summary = report(frame(scores), {"missing": "ignore"})
    board = summary.leaderboard
    assert list(board["model"]) == ["a", "b", "z", "y"]
    assert list(board["partial"]) == [False, False, True, True]
    assert list(board["n_runs"]) == [4, 4, 3, 2]
    assert list(board["mean_score"]) == pytest.approx([0.75, 0.55, np.nan, np.nan], nan_ok=True)
    assert board["tier"].to_csv(index=False).split() == ["tier", "1", "2", '""', '""']
    assert summary.verdict[0] == (
        "a is best of the models that have every dataset, with a mean normalised score of 0.750."
    )
    assert "Without a mean normalised score, for lack of some dataset: y, z." in str(summary.notes)
    one_gap = report(frame(scores), {"missing": "ignore", "models": ["a", "b", "y"]})
    assert one_gap.verdict[0] == summary.verdict[0]


def test_the_iqm_has_an_interval_only_beside_others_over_seeds(report):
    rows = frame({"a": [0.7 + NOISE], "b": [0.6 + NOISE], "same": [[0.5] * 3]})
    board = report(rows, level="seeds").leaderboard
    assert list(board["iqm"]) == pytest.approx([0.7, 0.6, 0.5])
    assert list(board.eval("iqm_low < iqm < iqm_high")) == [True, True, False]
    assert board.loc[2, ["iqm_low", "iqm_high"]].isna().all()

    lone = frame({"a": [0.7 + NOISE], "b": [0.6]})
    stated = frame({"a": LEVEL + 0.1, "b": LEVEL}).assign(seed=None, sd=0.02, n=3)
    for rows in (lone, stated):
        board = report(rows, level="seeds").leaderboard
        assert board[["iqm_low", "iqm_high"]].isna().all(axis=None)


def test_a_stated_spread_gives_the_mean_an_interval_and_the_iqm_none(report):
    stated = frame({"b": [0.6]}).assign(seed=None, sd=0.02, n=3)
    rows = pd.concat([frame({"a": [0.7 + NOISE]}), stated], ignore_index=True)
    row = report(rows, level="seeds").leaderboard.iloc[1]
    low, _ = stats.t.interval(0.95, 2, 0.6, 0.02 / np.sqrt(3))
    assert row["mean_normalized_low"] == pytest.approx(low)
    assert row[["iqm_low", "iqm_high"]].isna().all()


def test_an_iqm_that_no_seed_moves_has_no_interval(report):
    # Only the highest dataset varies, and the IQM leaves it out.
    rows = frame({"a": [[0.4] * 3, [0.5] * 3, [0.6] * 3, 0.9 + NOISE]})
    row = report(rows, level="seeds").leaderboard.iloc[0]
    assert row["iqm"] == pytest.approx(0.55)
    assert row["mean_normalized_low"] < 0.6
    assert row[["iqm_low", "iqm_high"]].isna().all()


def test_what_the_runs_say_of_each_model_is_counted(report):
    rows = frame({"a": LEVEL[:, None] + 0.1 + NOISE, "b": LEVEL + WOBBLE, "c": LEVEL - 0.1})
    is_a, is_early = rows["model"] == "a", rows["dataset"] < "d0002"
    rows["overlap"] = is_a & is_early
    rows["at_chance"] = (rows["model"] == "c") & (rows["dataset"] == "d0003")
    rows["tuning_trials"] = np.where(is_a, np.where(is_early, 5, 20), 0)
    summary = report(rows.assign(train_fraction=0.5))
    assert column(summary, "n_overlap") == {"a": 2, "b": 0, "c": 0}
    assert column(summary, "tuning_trials") == {"a": 20, "b": 0, "c": 0}
    assert column(summary, "train_fraction") == dict.fromkeys("abc", 0.5)
    assert summary.verdict[0].startswith("For 50% of the training data: These data cannot ")
    assert summary.verdict[-1].startswith("a saw d0000 and d0001 in pretraining, ")
    notes = " ".join(summary.notes)
    assert "a saw some of these datasets in pretraining" in notes
    assert "Not above chance: c in 1 of 4 runs." in notes
    assert "budgets differ: 5 to 20 trials for a; 0 trials for b, c." in notes


def test_budgets_that_agree_on_each_dataset_do_not_differ(report):
    rows = frame({"a": [0.8, 0.7], "b": [0.7, 0.7], "dummy": [0.5, 0.5]})
    notes = report(rows.assign(tuning_trials=[5, 20, 5, 20, 0, 0])).notes
    assert not [note for note in notes if "budgets" in note]


def test_modalities_share_the_columns_that_only_one_of_them_needs(report):
    scores = {"a": [0.8, 0.6], "b": [0.7, 0.7], "m:1": [0.9]}
    rows = frame(scores, tasks=["eeg/x", "fmri/y"])
    is_checkpoint = rows["model"] == "m:1"
    rows["family"], rows["step"] = np.where(is_checkpoint, "m", None), is_checkpoint.map({True: 1})
    rows["train_fraction"] = np.where(rows["task"] == "fmri/y", 0.25, 1)
    summary = report(rows)
    board = summary.leaderboard
    assert summary.passed is None
    shown = board[["modality", "model", "train_fraction", "reference"]]
    assert shown.to_records().tolist() == [
        (0, "eeg", "m:1", 1, False),
        (1, "eeg", "a", 1, True),
        (2, "eeg", "b", 1, True),
        (3, "fmri", "b", 0.25, True),
        (4, "fmri", "a", 0.25, True),
    ]
    assert list(board)[:3] == ["modality", "model", "mean_normalized"]
    with pytest.raises(cortally.InputError, match="eeg, fmri are ranked separately"):
        report(rows, candidate="a", baseline="b")


def test_the_verdict_gives_the_lead_over_the_runner_up(report):
    scores = {"z": LEVEL + 0.2 + 10 * WOBBLE, "a": LEVEL, "m": LEVEL - 0.2 + WOBBLE}
    low, high = stats.ttest_rel(scores["z"], scores["a"]).confidence_interval(1 - 0.05 / 3)
    assert report(frame(scores)).verdict == [
        "z is best, with a mean normalised score of 0.750.",
        f"z leads a by 0.200 (95% interval {low:.3f} to {high:.3f}).",
        "The interval holds for new datasets like these.",
    ]


def test_the_verdict_gives_the_margin_of_a_model_that_is_not_separated(report):
    scores = {"a": LEVEL + 0.1, "near": LEVEL + 0.05 + WOBBLE, "wild": LEVEL + 100 * WOBBLE}
    first, second, *_ = report(frame(scores)).verdict
    assert first == "These data cannot separate a and wild."
    assert second.startswith("a leads wild by 0.100 (")


@pytest.mark.parametrize(("n_models", "names"), [(4, "a, b, c and d"), (5, "a, b, c and 2 more")])
def test_the_verdict_counts_the_models_that_it_does_not_name(report, n_models, names):
    scores = {model: [0.9 - place / 10] for place, model in enumerate("abcde"[:n_models])}
    first, second, _ = report(frame(scores)).verdict
    assert first == f"These data cannot separate {names}."
    assert second == "a leads b by 0.100, with an unknown error."


def test_no_model_is_called_best_without_a_rival(report):
    assert report(frame({"a": LEVEL})).verdict == [
        "a is the only ranked model, so there is nothing to compare."
    ]
    for first in (LEVEL, [np.nan, *LEVEL[1:]]):
        rows = frame({"a": first, "b": LEVEL[:3] - 0.1}).dropna()
        summary = report(rows, {"missing": "ignore"})
        assert summary.verdict[0].endswith("so none is called best.")
        assert list(summary.leaderboard["model"]) == ["a", "b"]


@pytest.mark.parametrize(
    ("gaps", "rope", "ending"),
    [
        # The interval is 0.002 plus or minus 3.182 * 0.000913, so from -0.0009 to 0.0049.
        (0.002 + WOBBLE, 0.005, "0.005), so the two are practically equivalent."),
        (0.002 + WOBBLE, 0.004, "0.005)."),
        (0.01, 0.01, "0.010, and the two are practically equivalent on every dataset."),
        (0.02, 0.01, "0.020, but the difference never varies, so its error is unknown."),
        (0, 0, "the same score, and the two are practically equivalent on every dataset."),
    ],
)
def test_equivalence_needs_the_whole_interval_inside_the_rope(report, gaps, rope, ending):
    assert report(frame({"a": LEVEL + gaps, "b": LEVEL}), rope=rope).verdict[1].endswith(ending)


def test_the_threats_name_the_dataset_and_the_model_that_would_lead(report):
    scores = {"a": [0.3, 0.3, 0.3, 0.3], "b": [0.61, 0.62, 0.6, 0.6], "c": [0.6, 0.6, 0.9, 0.59]}
    summary = report(frame(scores))
    assert summary.verdict[-1] == "By mean rank, b leads instead."
    assert summary.verdict[-1] not in summary.notes
    assert summary.notes[0] == "Without d0002, b leads instead."
    two = report(frame({"a": [0.9, 0.5], "b": [0.6, 0.6]}))
    assert two.verdict[-1] == "Without d0000, b leads instead."


def test_a_lead_that_holds_without_the_failed_seeds_says_so(report):
    rows = frame({"a": LEVEL, "b": LEVEL + WOBBLE, "z": LEVEL + 0.2 - WOBBLE})
    rows.loc[(rows["model"] == "z") & (rows["dataset"] == "d0001"), "failed_seeds"] = "1"
    assert report(rows).verdict[-1] == (
        "Seeds of z failed on d0001, where the rest may flatter it, but its lead holds on the "
        "other datasets."
    )


def test_a_lead_that_cannot_be_tested_is_not_said_to_hold(report):
    rows = frame({"a": LEVEL + 0.2 + WOBBLE, "b": LEVEL, "c": LEVEL - 0.2 - WOBBLE})
    rows["overlap"] = (rows["model"] == "a") & (rows["dataset"] < "d0002")
    summary = report(rows)
    assert summary.verdict[1] == "a leads b by 0.200, with an unknown error."
    assert summary.verdict[-1].endswith("only if the other datasets show that too.")


@pytest.mark.parametrize(
    ("published", "note"),
    [
        (0.7, "Local and published scores agree within noise in 2 checks."),
        (0.9, "from the published one for a on d0000 (0.700 against 0.900). "),
    ],
)
def test_the_first_note_says_whether_published_scores_were_reproduced(report, published, note):
    local = frame({"a": [0.7 + NOISE], "b": [0.6 + NOISE]})
    paper = frame({"a": [published], "b": [0.6]}).assign(seed=None, source="published", sd=0.01)
    assert note in report(pd.concat([local, paper], ignore_index=True)).notes[0]


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.12345, "0.123"), (-0.0, "0.000"), (5e-4, "0.001"), (4e-4, "0.0004"), (-3e-6, "-0.000003")],
)
def test_a_small_number_keeps_its_sign(value, text):
    assert signed_text(value) == text
    assert interval_text(value, np.inf) == f"{text} or more"


def test_a_table_of_several_fractions_keeps_its_own():
    scores = cortally.load_df(frame({"a": LEVEL}).assign(train_fraction=0.5))._scores()
    curve = pd.DataFrame({"model": "a", "train_fraction": [0.1, 0.5]})
    assert list(labelled(curve, scores)["train_fraction"]) == [0.1, 0.5]


def test_a_report_answers_the_gate_and_then_the_estimate_or_is_not_made(report):
    rows = frame({"a": LEVEL + 0.2 + WOBBLE, "b": LEVEL, "new": [0.99, 0.99]})
    options = {"candidate": "a", "baseline": "b", "estimate": ["new"]}
    summary = report(rows, {"missing": "drop-models"}, **options)
    gate, estimate = summary.answers
    assert summary.passed is True
    assert gate.startswith("The gate passed")
    assert "new" in estimate
    with pytest.raises(cortally.InputError, match="Unknown model 'typo'"):
        report(rows, {"missing": "drop-models"}, candidate="typo", baseline="b")


@pytest.mark.parametrize(
    ("steps", "metric", "is_noted"),
    [([1, 2], "acc", True), ([1], "acc", False), ([1, 2], "val/acc", False)],
)
def test_checkpoints_without_validation_scores_are_noted(report, steps, metric, is_noted):
    rows = frame({f"m:{step}": [0.6 + step / 10] for step in steps}, metric)
    notes = report(rows.assign(family="m", step=steps)).notes
    assert any("Validation scores are lacking" in note for note in notes) == is_noted


def test_a_control_is_called_one(report):
    notes = report(frame({"a": [0.5], "b": [0.51]}).assign(control="shuffled")).notes
    assert any(note.startswith("Labels were shuffled") for note in notes)
