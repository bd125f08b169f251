"""Errors over subjects, from the predictions in a store."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

import cortally
from cortally.metrics import Predictions, leave_out

# How many of its 20 examples each subject has right.
HITS = {"a": np.array([18, 12, 15, 20, 11, 16]), "b": np.array([16, 11, 12, 17, 11, 13])}


def log(model, task, hits, names=range(6), **options):
    y_true = np.tile(np.arange(20) % 2, len(hits))
    right = (np.arange(20) < np.array(hits)[:, None]).ravel()
    for seed in (0, 1):
        with cortally.start_run(task=task, model=model, seed=seed, metric="acc", **options) as run:
            y_score = np.where(right, y_true, 1 - y_true) * 0.8 + 0.1
            run.log_predictions(y_true, y_score, subjects=np.repeat(list(names), 20))


def assert_is_the_paired_test(row, a, b):
    expected = stats.ttest_rel(a / 20, b / 20)
    assert row["p_value"] == pytest.approx(expected.pvalue)
    assert [row["CI_low"], row["CI_high"]] == pytest.approx(expected.confidence_interval())


def test_with_equal_subjects_the_jackknife_is_the_paired_t_test(lab, monkeypatch):
    for model, hits in HITS.items():
        log(model, "fixed", hits)
        log(model, "unpaired", hits, [f"{model}{n}" for n in range(6)])
        lab.log(model, "bare", 0.5, metric="test/acc")
    bench = cortally.load_runs(norm_ref_low=0, norm_ref_high=1)
    found = bench.subject_tests()
    assert list(found.table["task"]) == ["fixed"]
    assert_is_the_paired_test(found.table.iloc[0], *HITS.values())
    gaps = sorted((HITS["a"] - HITS["b"]) / 20)
    assert sorted(found.per_subject["difference"]) == pytest.approx(gaps)
    assert sorted(found.figure().axes[0].lines[0].get_xdata()) == pytest.approx(gaps)
    assert bench.rank_intervals().settings["level"] == "tasks"
    whole = bench.rank_intervals("subjects")
    assert whole.settings["covers"] == "new test subjects on 1 of 3 datasets"
    assert whole.settings["caution"].endswith("of a, b and from the test subjects of 2 datasets.")
    assert whole.table.filter(like="share").isna().all(axis=None)
    assert "on bare, a model has no predictions; on unpaired, the runs name" in " ".join(
        whole.notes
    )

    alone = bench.select_datasets(["fixed"]).rank_intervals().table.iloc[0]
    assert alone["CI_high"] - alone["score"] == pytest.approx(
        stats.t.ppf(0.975, 5) * stats.sem(HITS["a"] / 20)
    )
    lab.log("c", "bare", 0.5, metric="test/acc")
    floored = cortally.load_runs(missing="floor", norm_ref_low=0, norm_ref_high=1)
    row = floored.subject_tests(pairs=[("a", "c")]).table.iloc[0]
    assert_is_the_paired_test(row, HITS["a"], np.zeros(6))

    monkeypatch.setattr(leave_out, "MOST_GROUPS", 3)
    grouped = cortally.load_runs(missing="floor", normalization="auto").subject_tests()
    assert len(grouped.per_subject) == 2 * 3
    assert "in groups on 1 large dataset" in grouped.method


@pytest.mark.parametrize("n_folds", [2, 6])
def test_subjects_are_followed_through_folds(lab, n_folds):
    for model, hits in HITS.items():
        for fold, own in enumerate(np.split(np.arange(6), n_folds)):
            log(model, "folded", hits[own], own, fold=fold)
    row = cortally.load_runs(norm_ref_low=0, norm_ref_high=1).differences().table.iloc[0]
    if n_folds == 6:
        assert_is_the_paired_test(row, *HITS.values())
        return
    gaps = ((HITS["a"] - HITS["b"]) / 20).reshape(2, 3)
    without = [(np.delete(gaps[f], s).mean() + gaps[1 - f].mean()) / 2 for f, s in np.ndindex(2, 3)]
    half = stats.t.ppf(0.975, 5) * np.sqrt(5 * np.var(without))
    assert row["CI_high"] - row["difference"] == pytest.approx(half)


def test_counts_give_the_balanced_accuracy_without_each_group():
    rng = np.random.default_rng(0)
    y_true, y_score, names = (
        rng.integers(3, size=60),
        rng.random((60, 3)),
        rng.choice([*"abcd"], 60),
    )
    stored = Predictions(y_true, y_score, np.arange(60), names, names, np.arange(3))
    found = leave_out.scores_without(stored, "bal_acc", {"a": 0, "b": 1, "c": 2, "d": 0})
    for group, gone in enumerate(("ad", "b", "c")):
        kept = ~np.isin(names, [*gone])
        expected = balanced_accuracy_score(y_true[kept], y_score[kept].argmax(axis=1))
        assert found[group] == pytest.approx(expected)


def test_a_fold_without_a_score_is_left_out_with_its_only_patient():
    def fold(names, patient_score):
        y_score = np.array([[1 - p, p] for p in (patient_score, 0.4, 0.6)])
        return Predictions(np.array([1, 0, 0]), y_score, np.arange(3), names, names, np.arange(2))

    folds = [fold(np.array([*"abc"]), 0.9), fold(np.array([*"def"]), 0.5)]
    without = np.array([0.5, 0.75, 0.75, 1, 0.5, 1])
    found = leave_out.jackknife(folds, [1, 0.5], "auroc")
    assert found == pytest.approx(5 * (without.mean() - without))
    assert np.isnan(leave_out.jackknife(folds[:1], [1], "auroc")).all()


def test_a_replay_needs_no_predictions_and_their_loss_is_named(lab, monkeypatch):
    for model, hits in HITS.items():
        log(model, "fixed", hits)
    done = lab.cortally("benchmark --no-figures --output first")
    assert "for new seeds and test subjects)" in done.out
    needed = lab.cortally("plan a --difference 0.01 --format json").json()[0]
    assert needed["subjects_needed"] > 100

    for path in lab.folder.rglob("predictions.npz"):
        path.unlink()
    assert "cannot be read" not in lab.cortally("benchmark --no-figures").out
    monkeypatch.setenv("CORTALLY_CACHE", str(lab.folder / "empty"))
    assert "cannot be read" in lab.cortally("benchmark --no-figures").out
    assert lab.cortally("benchmark --replay first --no-log --output again").status == 0
    for name in ("summary.json", "rank_intervals.csv", "subject_tests.csv"):
        first, again = (lab.folder / own / "stats" / name for own in ("first", "again"))
        assert first.read_bytes() == again.read_bytes()
