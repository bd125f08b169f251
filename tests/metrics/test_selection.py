"""Validation predictions that a choice among epochs or trials does not flatter."""

import itertools
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from cortally.metrics import arrays
from cortally.metrics.selection import FairChoice, fair_predictions, validation_folds
from tests.planted import predicted

pytestmark = pytest.mark.quick


def people(n_subjects, n_windows):
    return np.repeat(np.arange(n_subjects), n_windows).astype(str)


def binary(y_true, logits, **fields):
    y_score = special.expit(np.column_stack([-logits, logits]))
    return predicted("binary", y_true, y_score, **fields)


def owners(folds, names):
    return [tuple("".join(sorted(set(names[r]))) for r in (f.rows, f.choosers)) for f in folds]


def test_each_subject_gets_the_candidate_that_the_next_one_chooses():
    y_true, subject = np.tile([0, 1], 6), people(3, 4)

    def right_in(*counts):
        hits = np.concatenate([np.arange(4) < count for count in counts])
        return binary(y_true, np.where(hits == y_true, 1.0, -1.0), subject=subject)

    # Subject 1 chooses the second for 0, 2 the third for 1, and 0 the first for 2.
    candidates = [right_in(4, 2, 3), right_in(1, 4, 2), right_in(3, 2, 4)]
    fair = fair_predictions(candidates, "acc")
    np.testing.assert_allclose(fair.y_score, right_in(1, 2, 3).y_score)
    assert fair.scores()["acc"] == 0.5


def test_a_candidate_that_is_best_everywhere_is_returned_as_it_is():
    rng, y_true = np.random.default_rng(0), np.linspace(0, 1, 40)[:, None]
    y_scores = [y_true + size * rng.normal(size=y_true.shape) for size in (3, 0.001, 1)]
    candidates = [predicted("regression", y_true, y_score) for y_score in y_scores]
    for metric in ("mae", "pearsonr"):
        assert np.array_equal(fair_predictions(candidates, metric).y_score, y_scores[1])


def test_folds_cover_each_example_once_and_never_choose_for_each_other():
    for n_subjects, n_windows in itertools.product(range(1, 13), (10, 23)):
        subject = people(n_subjects, n_windows)
        y_true = np.arange(len(subject)) % 2
        folds = validation_folds(binary(y_true, y_true * 1.0, subject=subject))
        assert sorted(np.concatenate([fold.rows for fold in folds])) == list(range(len(subject)))
        for first, second in itertools.combinations(folds, 2):
            ways = [
                np.isin(a.rows, b.choosers).any() for a, b in [(first, second), (second, first)]
            ]
            assert sum(ways) == 1
            assert n_subjects < 3 or not set(subject[first.rows]) & set(subject[second.rows])
        assert not any(np.isin(fold.rows, fold.choosers).any() for fold in folds)


def test_few_subjects_are_divided_by_recording_and_few_recordings_in_time():
    y_true, recording = np.arange(60) % 2, people(3, 20)
    whole = binary(y_true, y_true * 1.0, subject=people(2, 30), recording=recording)
    assert owners(validation_folds(whole), recording) == [("0", "1"), ("1", "2"), ("2", "0")]
    folds = validation_folds(replace(whole, recording=whole.subject))
    assert folds[0].rows.tolist() == [*range(6), *range(30, 36)]


def test_the_folds_do_not_depend_on_the_pseudonyms():
    y_true, subject = np.arange(70) % 2, people(7, 10)
    first, second = (
        validation_folds(binary(y_true, y_true * 1.0, subject=names))
        for names in (subject, np.repeat(list("dgabfce"), 10))
    )
    assert owners(first, subject) == owners(second, subject)


def test_many_items_are_held_out_whole():
    item, vectors = np.tile(np.arange(60), 4), np.eye(60)
    whole = predicted("retrieval", item, vectors[item], vectors=vectors, subject=people(4, 60))
    for fold in validation_folds(whole, by_item=True):
        assert not set(item[fold.rows]) & set(item[fold.choosers])
    assert len(set(whole.subject[validation_folds(whole)[0].rows])) == 1


@pytest.mark.parametrize(
    ("diagnoses", "can_choose"),
    [([0, 1], False), ([0, 0, 0, 1], False), ([0, 0, 1, 1], True), ([0, 0, 0, 1, 1, 1], True)],
)
def test_a_diagnosis_needs_two_people_of_each_class(diagnoses, can_choose):
    y_true, subject = np.repeat(diagnoses, 20), people(len(diagnoses), 20)
    candidate = binary(y_true, y_true * 1.0, subject=subject, recording=people(len(y_true), 1))
    assert (fair_predictions([candidate, candidate], "bal_acc") is not None) == can_choose
    assert all(set(y_true[fold.choosers]) == {0, 1} for fold in validation_folds(candidate))
    assert fair_predictions([candidate], "bal_acc") is candidate


def test_level_candidates_neither_gain_nor_scatter_more_than_their_subjects_suggest():
    rng, y_true, subject = np.random.default_rng(0), np.arange(200) % 2, people(10, 20)
    best, fair, variances = [], [], []
    for _ in range(400):
        candidates = [binary(y_true, row, subject=subject) for row in rng.normal(size=(6, 200))]
        best.append(max(np.mean(c.y_score.argmax(axis=1) == y_true) for c in candidates))
        hits = fair_predictions(candidates, "bal_acc").y_score.argmax(axis=1) == y_true
        fair.append(hits.mean())
        variances.append(stats.sem(hits.reshape(10, 20).mean(axis=1)) ** 2)
    # The largest of six normal values is 1.267 SD above their mean.
    assert np.mean(best) == pytest.approx(0.5 + 1.267 * np.sqrt(0.25 / 200), abs=0.004)
    assert np.mean(fair) == pytest.approx(0.5, abs=0.005)
    assert np.var(fair) / np.mean(variances) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("chosen_by", "metric", "expected"),
    [
        ("auroc", "auroc", stats.norm.cdf(np.sqrt(2))),
        ("bal_acc", "auroc", stats.norm.cdf(np.sqrt(2))),
        ("bal_acc", "bal_acc", stats.norm.cdf(1)),
        ("pearsonr", "pearsonr", np.sqrt(0.5)),
    ],
)
def test_pooling_candidates_of_unequal_confidence_costs_nothing(chosen_by, metric, expected):
    rng, y_true, scores = np.random.default_rng(0), np.arange(1000) % 2, []
    for _ in range(15):
        outputs = 2 * y_true - 1 + rng.normal(size=(8, 1000))
        outputs += rng.normal(size=(8, 1)) * (0 if metric == "bal_acc" else 1)
        outputs *= np.logspace(-3, 0, 8)[:, None]
        candidates = (
            predicted("regression", y_true[:, None] * 1.0, row[:, None])
            if metric == "pearsonr"
            else binary(y_true, row)
            for row in outputs
        )
        scores.append(fair_predictions(candidates, chosen_by, headline=metric).scores()[metric])
    assert np.mean(scores) == pytest.approx(expected, abs=0.01)


def test_memory_does_not_grow_with_the_candidates_or_their_size(monkeypatch):
    monkeypatch.setattr(arrays, "_MOST_BYTES_IN_MEMORY", 2**18)
    monkeypatch.setattr(arrays, "_VALUES_AT_ONCE", 2**13)
    rng, item = np.random.default_rng(0), np.arange(2000) % 50
    vectors = rng.normal(size=(50, 256))
    y_scores = [vectors[item] + size * rng.normal(size=(2000, 256)) for size in (9, 3, 1)]
    candidates = [predicted("regression", item, y, vectors=vectors) for y in y_scores]
    choice = FairChoice("pearsonr")
    tracemalloc.start()
    for candidate in candidates:
        choice.add(candidate)
    fair, peak = choice.finish(candidate), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y_scores[0].nbytes / 4
    assert np.array_equal(fair.y_score, y_scores[2])
