"""Errors over subjects, from the predictions in a store."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

import cortally
from cortally.metrics import Predictions, leave_out
from cortally.scores.unit_errors import jackknife

# How many of its 20 examples each subject has right.
HITS = {"a": np.array([18, 12, 15, 20, 11, 16]), "b": np.array([16, 11, 12, 17, 11, 13])}


def log(model, task, hits, names=range(6), **options):
    y_true = np.tile(np.arange(20) % 2, len(hits))
    right = (np.arange(20) < np.array(hits)[:, None]).ravel()
    for seed in (0, 1):
        with cortally.start_run(task=task, model=model, seed=seed, metric="acc", **options) as run:
            y_score = np.where(right, y_true, 1 - y_true) * 0.8 + 0.1
            subjects = names and np.repeat(list(names), 20)
            run.log_predictions(y_true, y_score, subjects=subjects)


def assert_is_the_paired_test(row, a, b):
    expected = stats.ttest_rel(a / 20, b / 20)
    assert row["p_value"] == pytest.approx(expected.pvalue)
    assert [row["CI_low"], row["CI_high"]] == pytest.approx(expected.confidence_interval())


def test_with_equal_subjects_the_jackknife_is_the_paired_t_test(lab):
    for model, hits in HITS.items():
        log(model, "fixed", hits)
        lab.log(model, "bare", 0.5, metric="test/acc")
    bench = cortally.load_runs()
    found = bench.subject_tests()
    assert list(found.table["task"]) == ["fixed"]
    assert_is_the_paired_test(found.table.iloc[0], *HITS.values())
    gaps = sorted((HITS["a"] - HITS["b"]) / 20)
    assert sorted(found.per_subject["difference"]) == pytest.approx(gaps)
    assert sorted(found.figure().axes[0].lines[0].get_xdata()) == pytest.approx(gaps)
    assert bench.rank_intervals().settings["level"] is None
    assert "there are fewer on bare" in bench.rank_intervals("subjects").method

    alone = bench.select_datasets(["fixed"]).rank_intervals().table.iloc[0]
    assert alone["CI_high"] - alone["score"] == pytest.approx(
        stats.t.ppf(0.975, 5) * stats.sem(HITS["a"] / 20)
    )
    lab.log("c", "bare", 0.5, metric="test/acc")
    row = cortally.load_runs(missing="floor").subject_tests(pairs=[("a", "c")]).table.iloc[0]
    assert_is_the_paired_test(row, HITS["a"], np.zeros(6))


def test_many_subjects_are_left_out_in_groups_that_follow_from_their_names():
    def groups(numbers):
        names, y_true = np.repeat(numbers, 2).astype(str), np.arange(2 * len(numbers)) % 2
        y_score = np.eye(2)[y_true ^ (names == "7")]
        stored = Predictions(y_true, y_score, np.arange(len(names)), names, names, np.arange(2))
        return leave_out.leave_out(stored, "acc").units["subjects"]

    every, later = groups(np.arange(120)), groups(np.arange(1, 120))
    assert 40 < len(every) <= 50
    assert sum(unit.n_members for unit in every.values()) == 120
    (wrong,) = (name for name, unit in every.items() if unit.score == 1)
    assert later[wrong].score == 1
    for unit in every.values():
        assert unit.score in (1, pytest.approx(1 - 1 / (120 - unit.n_members)))


def test_a_model_that_is_perfect_on_every_task_is_separated_from_guessing(lab):
    for number in range(3):
        for model, hits in {"perfect": 20, "half": 10}.items():
            log(model, f"t{number}", [hits] * 3, [f"person{number}"] * 3)
    found = cortally.load_runs().differences()
    error = np.sqrt(2 * 3 * 2) / 60 / 3
    assert found.settings["level"] == "tasks"
    assert found.table["CI_low"].item() == pytest.approx(0.5 - stats.t.ppf(0.975, 2) * error)


def test_two_patients_leave_the_doubt_of_one_wrong_patient(lab):
    people = np.arange(30).repeat(10)
    y_true = (people < 2).astype(int)
    with cortally.start_run(task="t", model="m", seed=0) as run:
        run.log_predictions(y_true, np.eye(2)[y_true], subjects=people)
    row = cortally.load_runs().rank_intervals().table.iloc[0]
    df = 1 / (2 / 4**2 + 28 / 56**2) - 1
    assert row["CI_low"] == pytest.approx(1 - stats.t.ppf(0.975, df) / 4)


def test_folds_of_one_class_have_no_balanced_accuracy(lab):
    for person in range(4):
        y_true = np.full(10, person % 2)
        with cortally.start_run(task="t", model="m", seed=0, fold=person) as run:
            y_score = np.eye(2)[y_true ^ (np.arange(10) <= person)]
            run.log_predictions(y_true, y_score, subjects=[person] * 10)
    lab.cortally("benchmark --no-figures").refused("only one class", "--metric acc")
    done = lab.cortally("benchmark --no-figures --metric acc --format json")
    assert done.by_model("mean_score") == {"m": 0.75}


def test_one_subject_is_cut_into_blocks_but_nameless_examples_are_not(lab):
    a, b = (
        np.array([20, 5, 20, 18, 4, 20, 6, 19, 20, 8]),
        np.array([6, 19, 20, 4, 18, 7, 20, 5, 9, 12]),
    )
    for model, hits in {"a": a, "b": b}.items():
        log(model, "one", hits, ["ann"] * 10)
        log(model, "nameless", hits, None)
    bench = cortally.load_runs()
    found = bench.select_datasets(["one"]).differences()
    assert found.settings["covers"] == "later trials of the same people"
    assert_is_the_paired_test(found.table.iloc[0], a, b)
    assert bench.select_datasets(["nameless"]).differences().settings["level"] is None


def test_subjects_who_are_all_right_leave_the_doubt_of_two_wrong_answers(lab):
    log("perfect", "t", [20] * 4, range(4))
    row = cortally.load_runs().rank_intervals().table.iloc[0]
    assert [row["CI_low"], row["CI_high"]] == pytest.approx(
        [1 - stats.t.ppf(0.975, 3) * 2**0.5 / 80, 1]
    )


def test_runs_without_stored_values_are_checked_for_the_same_people(lab):
    for model, hits in HITS.items():
        log(model, "t", hits, [f"{model}{n}" for n in range(6)])
    for run in lab.runs():
        for tag in {"cortally.test_people", "cortally.pseudonym_key"} & run.data.tags.keys():
            lab.client.delete_tag(run.info.run_id, tag)
    for path in lab.folder.rglob("leave_out.json"):
        path.unlink()
    lab.cortally("benchmark --no-figures").refused("different people", "CORTALLY_PSEUDONYM_KEY")


@pytest.mark.parametrize("n_folds", [2, 6])
def test_subjects_are_followed_through_folds(lab, n_folds):
    for model, hits in HITS.items():
        for fold, own in enumerate(np.split(np.arange(6), n_folds)):
            log(model, "folded", hits[own], list(own), fold=fold)
    row = cortally.load_runs(norm_ref_low=0, norm_ref_high=1).differences().table.iloc[0]
    gaps = (HITS["a"] - HITS["b"]) / 20
    variance = stats.sem(gaps) ** 2
    if n_folds == 2:
        gaps = gaps.reshape(2, 3)
        each = [
            (np.delete(gaps[f], s).mean() + gaps[1 - f].mean()) / 2 for f, s in np.ndindex(2, 3)
        ]
        variance = 5 * np.var(each)
    half = stats.t.ppf(0.975, 5) * np.sqrt(variance * (1 + 2 / np.pi))
    assert row["CI_high"] - row["difference"] == pytest.approx(half)


def test_counts_give_the_balanced_accuracy_without_each_subject():
    rng = np.random.default_rng(0)
    y_true, y_score, names = (
        rng.integers(3, size=60),
        rng.random((60, 3)),
        rng.choice([*"abcd"], 60),
    )
    stored = Predictions(y_true, y_score, np.arange(60), names, names, np.arange(3))
    found = leave_out.leave_out(stored, "bal_acc").units["subjects"]
    for name in "abcd":
        kept = names != name
        expected = balanced_accuracy_score(y_true[kept], y_score[kept].argmax(axis=1))
        assert found[name].score == pytest.approx(expected)


def test_a_fold_without_a_score_is_left_out_with_its_only_patient():
    def fold(names, patient_score):
        y_score = np.array([[1 - p, p] for p in (patient_score, 0.4, 0.6)])
        return Predictions(np.array([1, 0, 0]), y_score, np.arange(3), names, names, np.arange(2))

    folds = [fold(np.array([*"abc"]), 0.9), fold(np.array([*"def"]), 0.5)]
    folds = [leave_out.leave_out(own, "auroc") for own in folds]
    without = np.array([0.5, 0.75, 0.75, 1, 0.5, 1])
    (found,) = jackknife({"m": [folds]}, "d")
    assert found.values["m"] == pytest.approx((without.mean() - without) * np.sqrt(5 / 6))
    assert not jackknife({"m": [folds[:1]]}, "d")


def test_a_replay_needs_no_predictions_and_their_loss_is_named(lab, monkeypatch):
    for model, hits in HITS.items():
        log(model, "fixed", hits)
    done = lab.cortally("benchmark --no-figures --output first")
    assert "The interval holds for new people on this dataset." in done.out
    needed = lab.cortally("plan a --difference 0.01 --format json").json()[0]
    assert needed["subjects_needed"] > 100

    gate = "benchmark --no-figures --candidate b --baseline a"
    for step, name in enumerate(("predictions.npz", "leave_out.json")):
        for path in lab.folder.rglob(name):
            path.write_text("damaged")
        monkeypatch.setenv("CORTALLY_CACHE", str(lab.folder / f"empty{step}"))
        if name == "predictions.npz":  # Each run has stored its values, which are all that is read.
            assert "The interval holds for new people" in lab.cortally("benchmark --no-figures").out
    lab.cortally(gate).refused("cannot be read", "damaged", status=1)
    for path in lab.folder.rglob("leave_out.json"):
        path.unlink()
    lab.cortally(gate).refused("cannot be read", "predictions.npz is damaged", status=1)
    for path in lab.folder.rglob("predictions.npz"):
        path.unlink()
    lab.cortally("benchmark --no-figures").refused("has no predictions.npz", status=1)
    assert len(lab.runs("benchmark")) == 2
    assert lab.cortally("benchmark --replay first --no-log --output again").status == 0
    for name in ("summary.json", "rank_intervals.csv", "subject_tests.csv"):
        first, again = (lab.folder / own / "stats" / name for own in ("first", "again"))
        assert first.read_bytes() == again.read_bytes()
