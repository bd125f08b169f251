"""The gain from pretraining, in score tables that are written by hand or simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cortally
from benchmarks.gain_coverage import covered, simulated
from cortally import InputError

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")]

TWIN = np.array([0.55, 0.70, 0.60, 0.65, 0.58])
CLEAR = np.array([0.10, 0.12, 0.08, 0.11, 0.14])
NONE = np.array([0.03, -0.02, 0.01, -0.04, 0.02])


def rows_of(model, scores, **columns):
    usual = {"dataset": "a", "metric": "acc", "train_fraction": 1.0}
    people = [f"s{number}" for number in range(len(scores))]
    return pd.DataFrame({"model": model, "subject": people, "score": scores} | usual | columns)


def pair(gains, model="pre", twin=None, **columns):
    """A checkpoint with these gains on five people. ``twin`` has the columns of its twin alone."""
    shared = {k: v for k, v in columns.items() if k in ("dataset", "metric", "train_fraction")}
    own = rows_of(model, TWIN + gains, twin="scratch", **columns)
    return [own, rows_of("scratch", TWIN, **shared | (twin or {}))]


def load(*tables, **options):
    rows = pd.concat([rows for table in tables for rows in table], ignore_index=True)
    keys = ["model", "dataset", "train_fraction", "subject"]
    return cortally.load_df(rows.drop_duplicates(keys), **options)


def paired_t(gains, confidence=0.95):
    return [gains.mean(), *stats.ttest_1samp(gains, 0).confidence_interval(confidence)]


def interval(row, suffix=""):
    return pytest.approx(list(row[["gain", f"CI_low{suffix}", f"CI_high{suffix}"]]), abs=1e-9)


def test_each_fraction_has_its_paired_t_test_on_the_scale_of_the_ranked_one():
    floors = [
        rows_of("dummy", [0.5] * 5),
        rows_of("dummy", [0.2] * 5, train_fraction=0.05),
    ]
    bench = load(pair(NONE), pair(CLEAR, train_fraction=0.05), floors)
    result = bench.pretraining_gain()
    few, every, few_raw, every_raw = (row for _, row in result.table.iterrows())
    assert list(result.table["dataset"]) == ["overall", "overall", "a", "a"]
    assert (paired_t(CLEAR), paired_t(NONE)) == (interval(few_raw), interval(every_raw))
    assert (paired_t(CLEAR / 0.5), paired_t(NONE / 0.5)) == (interval(few), interval(every))
    assert paired_t(CLEAR / 0.5, 0.975) == interval(few, "_corrected")
    assert few_raw[["score", "twin_score"]].tolist() == pytest.approx([0.726, 0.616])
    of_leaderboard = bench.differences(pairs=[("pre", "scratch")]).table.iloc[0]
    assert list(of_leaderboard[["difference", "CI_low", "CI_high"]]) == interval(every)
    assert result.sentence == (
        "Pretraining helped with 5% of the labels, and with all of the labels these data leave it "
        "open. The normalised gain of pre over its twin with random weights is 0.220 (0.150 to "
        "0.290) with 5% of the labels and 0.000 (-0.091 to 0.091) with all. These are 95% "
        "intervals for new people on this dataset, with the models as they were trained here, "
        "corrected for 2 comparisons."
    )


@pytest.mark.parametrize(
    ("gains", "columns", "claim"),
    [
        (CLEAR, {}, "Pretraining helped. "),
        (-CLEAR, {}, "Pretraining hurt. "),
        (-CLEAR, {"metric": "rmse"}, "Pretraining helped. "),
        (NONE, {}, "These data do not show that pretraining helped. "),
        (CLEAR, {"overlap": True}, "These data cannot tell whether pretraining helped. "),
    ],
)
def test_the_answer_claims_what_the_interval_shows(gains, columns, claim):
    result = load(pair(gains, **columns)).pretraining_gain()
    assert result.sentence.startswith(claim)
    sign = -1 if "metric" in columns else 1
    assert paired_t(sign * gains) == interval(result.table.iloc[1])
    assert result.table["score"][1] == pytest.approx((TWIN + gains).mean())
    assert list(result.table["overlap"]) == ["overlap" in columns] * 2


def test_one_draw_of_random_weights_cannot_show_that_pretraining_helped():
    def gain(*lucks):
        twins = [rows_of("scratch", TWIN + luck, seed=seed) for seed, luck in enumerate(lucks)]
        own = rows_of("pre", TWIN + CLEAR, twin="scratch", seed=0, deterministic=True)
        return cortally.load_df(pd.concat([own, *twins], ignore_index=True)).pretraining_gain()

    one = gain(0)
    assert one.sentence.startswith("These data cannot tell whether pretraining helped.")
    assert "as they were trained here. A twin with one seed is one draw" in one.sentence
    assert paired_t(CLEAR) == interval(one.table.iloc[0])
    assert not one.table["significant"].any()
    assert gain(0, 0.2, -0.2).sentence.startswith("These data do not show")
    assert gain(0, 0.002, -0.002).sentence.startswith("Pretraining helped.")


@pytest.mark.parametrize("n_datasets", [1, 4])
def test_the_luck_of_random_weights_does_not_average_out_over_datasets(n_datasets):
    luck = np.array([-0.05, 0.0, 0.05])
    rows = pd.DataFrame(
        [
            (model, twin, f"d{dataset}", seed, score)
            for dataset in range(n_datasets)
            for seed in range(3)
            for model, twin, score in [("pre", "scratch", 0.7), ("scratch", None, 0.6 + luck[seed])]
        ],
        columns=["model", "twin", "dataset", "seed", "score"],
    )
    gains = cortally.load_df(rows.assign(metric="acc")).pretraining_gain(level="seeds").table
    gain, low, high = paired_t(0.1 - luck)
    row = gains.iloc[0]
    assert row["gain"] == pytest.approx(gain)
    # The error is that of three draws. Only the degrees of freedom may be a little more.
    assert 0.75 * (high - low) < row["CI_high"] - row["CI_low"] <= high - low + 1e-9
    assert not row["significant"]


def test_a_gain_on_a_dataset_seen_in_pretraining_needs_the_others():
    def answer(elsewhere, overlap):
        seen = pair(2 * CLEAR, overlap=overlap)
        return load(seen, pair(elsewhere, dataset="b")).pretraining_gain().sentence

    assert answer(NONE, False).startswith("Pretraining helped.")
    assert answer(NONE, True).startswith("These data do not show")
    assert answer(CLEAR, True).startswith("Pretraining helped.")
    assert "saw a in pretraining" in answer(CLEAR, True)


def test_the_claim_is_of_the_checkpoint_chosen_on_validation_or_is_corrected():
    narrow = NONE + 0.045  # Alone it has p = 0.026.

    def gain(*validation, **columns):
        tables = [
            pair(gains, f"m@x:{step}", family="m@x", step=step, val_score=val, **columns)
            for step, (gains, val) in enumerate(zip([NONE, narrow, -NONE], validation, strict=True))
        ]
        return load(*tables).pretraining_gain()

    chosen = gain(0.6, 0.7, 0.5)
    assert chosen.sentence.startswith("Pretraining helped. ")
    assert "m@x:1, chosen on validation among 3 checkpoints," in chosen.sentence
    assert list(chosen.table["tested"][:3]) == [False, True, False]
    assert gain(0.7, 0.6, 0.5).sentence.startswith("These data do not show")
    for unaided in (gain(np.nan, np.nan, np.nan), gain(0.6, 0.7, 0.5, val_same_people=True)):
        assert unaided.sentence.startswith("These data do not show")
        assert unaided.settings["n_tests"] == 3


@pytest.mark.parametrize(
    ("own", "same", "other", "phrase"),
    [
        ({"twin_config": "1"}, {"config": "1"}, {"config": "2"}, "differ in more than"),
        ({"twin_config": "1"}, {"config": "1"}, {}, "differ in more than"),
        ({"adaptation": "probe"}, {"adaptation": "probe"}, {"adaptation": "lora"}, "differ in"),
        ({"layer": "top"}, {"layer": "top"}, {"layer": "stem"}, "differ in more than"),
        ({"tuning_trials": 9}, {"tuning_trials": 9}, {"tuning_trials": 3}, "budgets differ"),
        ({"tuning_trials": 9}, {"tuning_trials": 9}, {}, "budgets differ"),
        ({}, {}, {"train_fraction": 0.5}, "the twin has no score from all"),
    ],
)
def test_rows_that_differ_in_more_than_their_weights_are_no_pair(own, same, other, phrase):
    assert len(load(pair(CLEAR, twin=same, **own)).pretraining_gain().table) == 2
    with pytest.raises(InputError, match=phrase):
        load(pair(CLEAR, twin=other, **own)).pretraining_gain()


def test_a_twin_that_is_misnamed_or_ambiguous_is_reported(tmp_path):
    own, twin = pair(CLEAR)
    summary = load([own.assign(twin="scrach"), twin]).report(tmp_path, figures=False)
    assert any("its twin 'scrach' has no scores" in note for note in summary.notes)
    assert not summary.answers
    with pytest.raises(InputError, match="Name one other model"):
        load([own.assign(twin="pre"), twin]).pretraining_gain()
    with pytest.raises(InputError, match="from_scratch=True"):
        load([own.drop(columns="twin"), twin]).pretraining_gain()
    spaced = load([own.assign(twin=" scratch\u00a0"), twin]).pretraining_gain()
    assert spaced.table["twin"][0] == "scratch"


def test_a_gap_that_counts_as_the_floor_is_no_gain():
    lone = rows_of("pre", TWIN + 0.2, dataset="b", twin="scratch")
    result = load(pair(NONE), [lone], missing="floor").pretraining_gain()
    assert list(result.table["gain"]) == pytest.approx([0, 0])
    assert any("pre over scratch on b" in note for note in result.notes)


def test_a_fraction_with_fewer_datasets_says_so_and_stays_off_the_overall_curve():
    tables = pair(CLEAR), pair(CLEAR, dataset="b"), pair(CLEAR, train_fraction=0.1)
    result = load(*tables).pretraining_gain()
    assert list(result.table["n_datasets"][:2]) == [1, 2]
    assert "with 10% of the labels on 1 of the 2 datasets" in result.sentence
    overall, on_a, _ = (ax.lines[1].get_xdata() for ax in result.figure().axes)
    assert (list(overall), list(on_a)) == ([1], pytest.approx([0.1, 1]))


def test_folds_alone_give_the_corrected_test_of_nadeau_and_bengio():
    rows = pd.concat(pair(CLEAR, train_fraction=0.25)).rename(columns={"subject": "fold"})
    result = cortally.load_df(rows).pretraining_gain()
    half = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 1 / 4) * CLEAR.var(ddof=1))
    assert interval(result.table.iloc[0]) == [0.11, 0.11 - half, 0.11 + half]
    assert result.scope == "25% of the training data"


def test_without_any_unit_nothing_is_claimed():
    rows = pd.concat(table[:1] for table in pair(CLEAR)).drop(columns="subject")
    sentence = cortally.load_df(rows).pretraining_gain().sentence
    assert sentence.startswith("These data cannot tell")
    assert "0.100 (error unknown). An interval needs" in sentence


def test_a_report_of_a_file_has_the_table_the_figure_and_the_answer(tmp_path):
    versions = [
        pair(CLEAR / number, f"m@x-v{number}:{step}", family="m@x", step=step)
        for number, step in enumerate([100, 200, 200], 1)
    ]
    rows = pd.concat([*(own for own, _ in versions), *pair(NONE, "published")])
    rows.to_csv(tmp_path / "scores.csv", index=False)
    bench = cortally.load_csv(tmp_path / "scores.csv")
    summary = bench.report(tmp_path / "out", figures=False)
    table = pd.read_csv(tmp_path / "out/stats/pretraining_gain.csv").query("dataset == 'overall'")
    assert list(table["step"].fillna(-1)) == [100, 200, 200, -1]
    (answer,) = json.loads((tmp_path / "out/stats/summary.json").read_text())["answers"]
    assert answer.startswith("Pretraining helped in 3 of 4 comparisons, and these data leave")
    assert answer in (tmp_path / "out/report.html").read_text()
    by_step, stepless = summary.results["pretraining_gain"].figure().axes
    assert list(by_step.lines[1].get_ydata()) == pytest.approx([0.11, 0.055, 0.11 / 3])
    assert len(set(by_step.lines[1].get_xdata())) == 3
    assert list(stepless.lines[1].get_ydata()) == pytest.approx([0])


def test_checkpoints_of_any_name_may_share_a_step_or_have_none():
    steps = {"first": 5, "again": 5, "later": 9, "final": None}
    tables = (
        pair(CLEAR, name, family="f", step=step, checkpoint_hash=name)
        for name, step in steps.items()
    )
    result = load(*tables).pretraining_gain()
    assert list(result.table["model"][:4]) == ["again", "first", "later", "final"]
    assert [len(ax.lines[1].get_xdata()) for ax in result.figure().axes] == [3, 1]


def test_each_modality_has_its_own_answer(tmp_path):
    eeg = [rows.assign(modality="eeg") for rows in pair(CLEAR)]
    meg = [rows.assign(modality="meg") for rows in pair(-CLEAR, dataset="b")]
    answers = load(eeg, meg).report(tmp_path, figures=False).answers
    claims = [answer.partition(".")[0] for answer in answers]
    assert claims == ["For eeg: Pretraining helped", "For meg: Pretraining hurt"]


def test_the_intervals_cover_a_simulated_gain_and_are_no_wider_than_they_need_be():
    rng = np.random.default_rng(0)
    tables = (simulated(rng, 2, 6, size=0.1) for _ in range(8))
    results = (cortally.load_df(rows).pretraining_gain(alpha=0.2) for rows in tables)
    gains = pd.concat(result.table for result in results)
    assert 0.7 < covered(gains, 0.1).mean() < 0.92
