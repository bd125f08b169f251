"""The IBL metrics and ranks: worked values, the original's results, and its faults left behind."""

import io
import json
import math
import os
import shutil
import struct

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from cortally import CortallyWarning, InputError, ibl
from cortally.ibl import submission, tensors
from cortally.metrics.ibl import poisson_scores, trace_scores, trial_scores
from tests.ibl.files import NAMES, Folders, entity_ids, spikes, trace, trials, units

pytestmark = pytest.mark.quick

CHOICE, WHEEL, PAW = "ts1-choice", "ts1-wheel_speed", "ts1-left_paw_speed"
LICKS, SPIKES, REGION = "ts1-licking_rate", "ts2-forecasting", "ts3-unit_cosmos"
LABELS, LOGITS = [0, 0, 0, 0, 1, 1], [[0, z] for z in (-2, -1, -0.5, 1, 2, -0.2)]
Y, GUESS, MASK = [1, 2, 3, 6], [1.5, 1.5, 4, 5], [True, True, False, True]
COUNTS = np.array([[0, 1, 2, 5], [1, 0, 0, 1], [0, 0, 0, 0]]).T
RATES = np.array([[0.5, 1, 2, 4], [0.5, 0.25, 0.5, 1], [1, 1, 1, 1]]).T
SOUND = {
    CHOICE: trials(LABELS, LOGITS),
    WHEEL: trace(Y, GUESS),
    PAW: trace(Y, GUESS, MASK),
    LICKS: trace(COUNTS[:, 0], np.log(RATES[:, 0])),
    SPIKES: spikes(COUNTS, RATES),
    REGION: units([0, 0, 1, 1], [0, 0, 1, 0]),
}


@pytest.fixture
def folders(tmp_path):
    return Folders(tmp_path)


def printed(function, *arguments, width=200, **options):
    console = Console(file=io.StringIO(), width=width)
    function(*arguments, console=console, **options)
    return console.file.getvalue()


def by_seed(scores, metric="bacc"):
    return {(*key, seed): {metric: x} for key, own in scores.items() for seed, x in enumerate(own)}


@pytest.mark.parametrize(
    ("task", "files", "expected"),
    [
        (CHOICE, SOUND[CHOICE], {"bacc": 0.625, "f1": 0.625, "ap": 0.891667}),
        ("ts1-stimulus_contrast", trials([0, 0, 1, 1], np.eye(5)[[0, 0, 1, 2]]), {"bacc": 0.5}),
        (REGION, SOUND[REGION], {"macro/f1-score": 0.146667, "CB/precision": 2 / 3}),
        (REGION, SOUND[REGION], {"CNU/recall": 0.5, "macro/recall": 0.15, "TH/f1-score": 0}),
        (WHEEL, SOUND[WHEEL], {"r2": 0.821429, "mae": 0.75, "pearson": 0.910465}),
        (PAW, SOUND[PAW], {"r2": 0.892857, "mae": 0.666667, "pearson": 0.981980}),
        (PAW, trace([1, 2, np.nan, 6], [1.5, 1.5, np.nan, 5], MASK), {"r2": 0.892857}),
        (WHEEL, trace(Y, [0] * 4), {"r2": -2.571429, "pearson": math.nan}),
        (WHEEL, trace([0.1] * 4, GUESS), {"r2": 0}),
        (WHEEL, trace([0.1] * 4, [0.1] * 4), {"r2": 1}),
        (SPIKES, spikes(COUNTS[:, :1], RATES[:, :1]), {"poisson_d2": 0.841649, "bps": 0.590168}),
        (SPIKES, spikes(COUNTS[:, 1:2], RATES[:, 1:2]), {"poisson_d2": 0.319663, "bps": 0.319663}),
        (SPIKES, spikes(COUNTS[:, 2:], RATES[:, 2:]), {"poisson_d2": math.nan, "bps": math.nan}),
        (SPIKES, spikes([[2], [2]], [[2], [2]]), {"poisson_d2": math.nan, "bps": 0}),
        (SPIKES, SOUND[SPIKES], {"poisson_d2": 0.580656, "bps": 0.536067}),
    ],
)
def test_worked_values(folders, task, files, expected):
    scores = folders.score(task, *files)
    assert {name: scores[name] for name in expected} == pytest.approx(
        expected, abs=1e-6, nan_ok=True
    )


def test_clipping_comes_before_both_averages():
    raw = by_seed({("m", "t", "a"): [-0.3, 0.1, 0.2], ("m", "t", "b"): [0.4, 0.5, 0.9]}, "r2")
    each = ibl.aggregate(raw)
    assert each["m", "t", "a"]["r2"] == pytest.approx((0.1, 0.057735, 3), abs=1e-6)
    assert each["m", "t", "b"]["r2"] == pytest.approx((0.6, 0.152753, 3), abs=1e-6)
    assert ibl.aggregate_over_seeds(raw)["m", "t"]["r2"] == pytest.approx(
        (0.35, 0.104083, 3), abs=1e-6
    )
    assert ibl.ts1.summarize(raw)["m", "t", "a"]["r2"][0] == pytest.approx(0)
    assert ibl.aggregate(raw, clip_min=0.2)["m", "t", "a"]["r2"][0] == pytest.approx(0.2)


def test_ranks_and_the_forms_of_keys():
    starts = {"A": 0.50, "B": 0.48, "C": 0.46, "D": 0.45}
    seeds = by_seed({(label,): [x, x + 0.02, x + 0.04] for label, x in starts.items()})
    summary = ibl.aggregate(ibl.from_ts3(seeds, "t"))
    assert ("A", "t", "__all__") in summary
    assert ibl.rank(summary, {"t": "bacc"}) == {"t": {"A": 1, "B": 1, "C": 3, "D": 3}}
    assert list(ibl.rank(summary, {"t": "bacc"}, method="naive")["t"].values()) == [1, 2, 3, 4]
    assert ibl.rank(summary, {"t": "bacc"}, 0.15)["t"]["B"] == 2
    assert ibl.aggregate({("m", "t", 0): {"f1": 0.5}})["m", "t", "__all__"]["f1"] == (0.5, None, 1)
    assert ibl.aggregate({}) == ibl.rank({}, {}) == {}
    with pytest.raises(ValueError, match="from_ts3"):
        ibl.aggregate(seeds)
    for primary in ({}, {"t": "r2"}):
        with pytest.raises(KeyError):
            ibl.rank(summary, primary)


def test_the_originals_results(real_tables):
    root = real_tables / "ibl"
    raw = ibl.score_dir(root / "predictions", root / "ground_truth")

    def check(name, found, n_values):
        rows = pd.read_csv(root / f"expected/{name}.csv").itertuples(index=False)
        expected = {tuple(row[:-n_values]): row[-n_values:] for row in rows}
        flat = {(*key, m): x for key, own in found.items() for m, x in own.items()}
        assert flat.keys() == expected.keys()
        for key, value in flat.items():
            assert np.atleast_1d(value) == pytest.approx(expected[key], abs=1e-6), key

    check("per_seed", raw, 1)
    check("per_recording", ibl.aggregate(raw), 3)
    check("per_task", ibl.aggregate_over_seeds(raw), 3)
    ranks = {}
    for method in ("step_down", "naive"):
        own = pd.DataFrame(ibl.rank(ibl.aggregate(raw), ibl.PRIMARY_METRIC, method=method))
        for label, row in own.assign(overall=own.mean(axis=1)).iterrows():
            ranks[method, label] = row.to_dict()
    check("ranks", ranks, 1)


@given(st.integers(0, 10_000))
def test_metrics_equal_scikit_learns(seed):
    from scipy.special import softmax
    from sklearn import metrics

    rng = np.random.default_rng(seed)
    labels, logits = rng.integers(0, 4, 30), rng.normal(size=(8, 5))[rng.integers(0, 8, 30)]
    scores, shares = trial_scores(labels, logits), softmax(logits, axis=1)
    areas = [metrics.average_precision_score(labels == k, shares[:, k]) for k in set(labels)]
    assert scores["ap"] == pytest.approx(np.mean(areas))
    assert trial_scores(labels, shares) == pytest.approx(scores)
    assert scores["f1"] == pytest.approx(
        metrics.f1_score(labels, logits.argmax(1), average="macro")
    )
    assert trial_scores(labels % 2, 500 * logits[:, :2]) == pytest.approx(
        trial_scores(labels % 2, logits[:, :2])
    )
    eta, counts = rng.normal(size=(30, 2)), rng.poisson(2, (30, 2))
    each = [metrics.d2_tweedie_score(counts[:, u], np.exp(eta[:, u]), power=1) for u in (0, 1)]
    assert poisson_scores(counts, eta)["poisson_d2"] == pytest.approx(np.mean(each))


def test_each_suite_has_its_own_functions(folders):
    paths = {}
    for task in (CHOICE, SPIKES, REGION):
        paths[task] = folders.predict(task, SOUND[task][1]), folders.truth(task, SOUND[task][0])
    both = folders.pred, folders.gt
    assert ibl.ts1.score_dir(*both) == {
        ("m", CHOICE, "a", 43): ibl.ts1.score_file(CHOICE, *paths[CHOICE])
    }
    assert ibl.ts2.score_dir(*both) == {("m", SPIKES, "a", 43): ibl.ts2.score_file(*paths[SPIKES])}
    regions = ibl.ts3.score_dir(*both)
    assert regions == {("m", 43): ibl.ts3.score_file(*paths[REGION])}
    text = printed(ibl.ts3.print_results, ibl.ts3.summarize(regions))
    assert "0.1467 ± --" in text
    assert "│ CB        │ 0.6667 ± -- │ 1.0000 ± -- │ 0.8000 ± -- │" in text
    with pytest.raises(InputError, match="is for the task 'ts1-choice'"):
        ibl.ts1.score_file("ts1-reward", *paths[CHOICE])


# What the original scorer gets wrong in silence.


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (CHOICE, "lacks 2 of the 6 trials: trial_id 0, 1"),
        (SPIKES, "lacks 2 of the 4 windows: window_timestamps 0.0, 1.0"),
        (REGION, "lacks 2 of the 4 units: entity_ids 'u0', 'u1'"),
    ],
)
def test_missing_rows_are_refused(folders, task, message):
    truth, predicted = SOUND[task]
    with pytest.raises(InputError, match=message):
        folders.score(task, truth, {name: rows[2:] for name, rows in predicted.items()})


@pytest.mark.parametrize("task", [CHOICE, SPIKES, REGION])
@pytest.mark.parametrize("side", [0, 1])
def test_a_repeated_id_is_refused(folders, task, side):
    files = list(SOUND[task])
    files[side] = {name: np.concatenate([rows, rows[:1]]) for name, rows in files[side].items()}
    with pytest.raises(InputError, match=r"safetensors repeats the \w+ (0|'u0')"):
        folders.score(task, *files)


@pytest.mark.parametrize("kinds", [("f8", "f4"), ("f4", "f8"), ("f4", "f2")])
def test_timestamps_match_in_any_precision(folders, kinds):
    times = np.array([100.0, 100.1, 100.2, 100.3])
    truth = spikes(COUNTS, RATES, times.astype(kinds[0]))[0]
    predicted = spikes(COUNTS, RATES[::-1], times[::-1].astype(kinds[1]))[1]
    assert folders.score(SPIKES, truth, predicted)["poisson_d2"] == pytest.approx(
        0.580656, abs=1e-6
    )


def test_timestamps_that_rounding_would_merge_are_not_guessed(folders):
    truth = spikes(COUNTS, RATES, np.array([1, 2, 2**24, 2**24 + 1], float))[0]
    predicted = spikes(COUNTS[:3], RATES[:3], np.float32([1, 2, 2**24]))[1]
    with pytest.raises(InputError, match="lacks 1 of the 4 windows"):
        folders.score(SPIKES, truth, predicted)


@pytest.mark.parametrize("unit", [1e-6, 1e-13, 1e9])
def test_r2_does_not_depend_on_the_unit(folders, unit):
    values = np.multiply(Y, unit)
    assert folders.score(WHEEL, *trace(values, [0] * 4))["r2"] == pytest.approx(-2.571429, abs=1e-6)
    scores = trace_scores(values, np.multiply(GUESS, unit))
    assert (scores["r2"], scores["pearson"]) == pytest.approx((0.821429, 0.910465), abs=1e-6)


@pytest.mark.parametrize("task", SOUND)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_predictions_that_are_not_numbers_are_refused(folders, task, value):
    truth, predicted = SOUND[task]
    name, array = list(predicted.items())[1]
    (array := array.copy()).flat[0] = value
    with pytest.raises(InputError, match=f"seed_43.safetensors has 1 NaN or infinite .* '{name}'"):
        folders.score(task, truth, predicted | {name: array})


def test_a_nan_score_ties_nobody():
    raw = by_seed({("nan", "t"): [math.nan] * 2, ("a", "t"): [0.9, 0.91], ("b", "t"): [0.1, 0.11]})
    with pytest.warns(CortallyWarning, match="nan on t"):
        assert ibl.rank(ibl.aggregate(raw), {"t": "bacc"}) == {"t": {"a": 1, "b": 2}}


def test_a_mask_must_be_boolean(folders):
    with pytest.raises(InputError, match=r"'mask' as int64. Save it as bool"):
        folders.score(PAW, *trace(Y, GUESS, [1, 1, 0, 1]))


def test_a_model_that_skips_a_task_has_no_overall_rank():
    text = printed(ibl.print_rank_table, {"t1": {"a": 1, "b": 2}, "t2": {"a": 2}})
    assert "│ a     │ 1.00 │ 2.00 │    1.50 │      2/2 │" in text
    assert "│ b     │ 2.00 │   -- │      -- │      1/2 │" in text


def test_licking_errors_are_of_rates(folders):
    scores = folders.score(LICKS, *SOUND[LICKS])
    assert scores == pytest.approx({"poisson_d2": 0.841649, "mae": 0.375}, abs=1e-6)


def test_two_files_of_one_identity_are_refused(folders):
    folders.score(CHOICE, *SOUND[CHOICE])
    shutil.copytree(folders.pred / "m", folders.pred / "copy")
    with pytest.raises(InputError, match=r"copy/ts1-choice/a/seed_43.safetensors, m/.* the same"):
        ibl.score_dir(folders.pred, folders.gt)


# Files that are wrong in other ways.


@pytest.mark.parametrize(
    ("task", "side", "name", "array", "message"),
    [
        (CHOICE, 1, "predictions", np.zeros((6, 2)), r"\(6, 2\). It must be \(6, 1, 2\)"),
        (CHOICE, 1, "predictions", np.zeros((6, 1, 1)), r"must be \(6, 1, 2\)"),
        (CHOICE, 1, "predictions", np.zeros((7, 1, 2)), r"must be \(6, 1, 2\)"),
        (CHOICE, 1, "predictions", None, "no tensor 'predictions', only 'trial_id'"),
        (CHOICE, 1, "predictions", np.zeros((6, 1, 2), np.complex64), "as C64"),
        (CHOICE, 1, "trial_id", np.zeros((6, 1)), "one id a row"),
        (CHOICE, 1, "trial_id", np.zeros(0), "has no rows"),
        (CHOICE, 0, "values", np.full((6, 1), -1), "the class -1"),
        (CHOICE, 0, "values", np.full((6, 1), 0.5), "the class 0.5"),
        (WHEEL, 1, "predictions", np.zeros((1, 1, 1)), r"must be \(1, 4, 1\)"),
        (WHEEL, 1, "predictions", np.zeros((1, 1, 4)), r"must be \(1, 4, 1\)"),
        (WHEEL, 0, "values", np.zeros((1, 0, 1)), r"must be \(1, T, 1\)"),
        (WHEEL, 0, "values", np.full((1, 4, 1), np.nan), "ground truth .* 4 NaN"),
        (PAW, 0, "mask", None, "no tensor 'mask'"),
        (PAW, 0, "mask", np.zeros((1, 4), bool), "masks every time step"),
        (PAW, 0, "mask", np.ones((4, 1), bool), r"must be \(1, 4\)"),
        (SPIKES, 1, "predictions", np.zeros((4, 3, 1)), r"must be \(4, 1, 3\)"),
        (SPIKES, 1, "predictions", np.full((4, 1, 3), 800.0), "natural logarithm"),
        (SPIKES, 1, "window_timestamps", np.full(4, np.nan), "NaN or infinity in"),
        (SPIKES, 0, "targets", np.full((4, 1, 3), -1), "negative count -1"),
        (REGION, 1, "pred_proba", np.zeros((4, 9)), r"must be \(4, 10\)"),
        (REGION, 1, "entity_ids", np.arange(4), "row of uint8"),
        (REGION, 0, "targets", np.full(4, 10), "the class 10"),
    ],
)
def test_wrong_tensors_are_named(folders, task, side, name, array, message):
    files = list(SOUND[task])
    files[side] = {k: v for k, v in (files[side] | {name: array}).items() if v is not None}
    with pytest.raises(InputError, match=message):
        folders.score(task, *files)


@pytest.mark.parametrize(
    ("task", "header", "message"),
    [
        (CHOICE, {"label": None}, "no 'label' in its header"),
        (CHOICE, {"label": "a\x1b[2J"}, "one line of text"),
        (CHOICE, {"label": "a" * 201}, "at most 200"),
        (CHOICE, {"seed": "last"}, "a whole number"),
        (CHOICE, {"task": "ts1-choise"}, "Did you mean 'ts1-choice'"),
        (CHOICE, {"recording_id": "../ts1-choice/a"}, "the name of a folder"),
        (CHOICE, {"recording_id": ".."}, "the name of a folder"),
        (CHOICE, {"recording_id": "b"}, "ts1-choice/b/ground_truth.safetensors cannot be read"),
        (REGION, {"label_names": NAMES.replace("CB,CNU", "CNU,CB")}, "columns in that order"),
        (REGION, {"label_names": None}, "label_names None"),
    ],
)
def test_wrong_headers_are_named(folders, task, header, message):
    folders.truth(task, SOUND[task][0])
    folders.predict(task, SOUND[task][1], **header)
    with pytest.raises(InputError, match=message):
        ibl.score_dir(folders.pred, folders.gt)


def test_a_file_cut_anywhere_is_named(folders):
    path = folders.predict(CHOICE, SOUND[CHOICE][1])
    truth, content = folders.truth(CHOICE, SOUND[CHOICE][0]), path.read_bytes()
    cuts = [content[:n] for n in range(0, len(content), 7)]
    for damaged in (*cuts, content + b"\0", b"version https://git-lfs.github.com/spec/v1\n"):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"seed_43.safetensors is damaged"):
            ibl.ts1.score_file(CHOICE, path, truth)


def test_limits(folders, monkeypatch):
    folders.score(CHOICE, *SOUND[CHOICE])
    with (folders.pred / "seed_1.safetensors").open("wb") as file:
        file.truncate(tensors.MAX_BYTES + 1)
    os.mkfifo(folders.pred / "seed_2.safetensors")
    with pytest.raises(InputError, match=r"(?s)2.0 GiB, and the limit is 2.*not a regular file"):
        ibl.score_dir(folders.pred, folders.gt)
    monkeypatch.setattr(submission, "MAX_FILES", 2)
    with pytest.raises(InputError, match="over 2 prediction files"):
        ibl.score_dir(folders.pred, folders.gt)


def test_sound_variations_change_no_score(folders, tmp_path):
    truth, predicted = SOUND[REGION]
    expected = folders.score(REGION, truth, predicted)
    more = {"entity_ids": entity_ids(5, 20)[::-1], "pred_proba": np.eye(10)[[9, 0, 1, 0, 0]]}
    with pytest.warns(CortallyWarning, match="units with no ground truth"):
        assert folders.score(REGION, truth, more) == expected
    (links := tmp_path / "links").mkdir()
    for name, target in (("one", folders.pred), ("two", folders.pred), ("loop", links)):
        (links / name).symlink_to(target)
    assert list(ibl.score_dir(links, folders.gt).values()) == [expected]

    halves = (np.float32(GUESS).view(np.uint32) >> 16).astype("<u2").tobytes()
    header = {
        "trial_id": {"dtype": "I32", "shape": [1], "data_offsets": [0, 4]},
        "predictions": {"dtype": "BF16", "shape": [1, 4, 1], "data_offsets": [4, 12]},
    }
    text = json.dumps(header).encode()
    (path := tmp_path / "bf16").write_bytes(struct.pack("<Q", len(text)) + text + bytes(4) + halves)
    scores = ibl.ts1.score_file(WHEEL, path, folders.truth(WHEEL, SOUND[WHEEL][0]))
    assert scores["r2"] == pytest.approx(0.821429, abs=1e-6)


def test_a_narrow_terminal_cuts_no_number_and_obeys_no_name():
    raw = {("[red]x\x1b", f"task-{n}", 0): {"r2": n / 10} for n in range(9)}
    text = printed(ibl.print_all_metrics_table, raw, width=60)
    assert all(f"0.{n}00 ± --" in text for n in range(9))
    assert max(map(len, text.splitlines())) <= 60
    assert "[red]x\\x1b" in text
