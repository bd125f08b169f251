from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from cortally.catalog import SplitRule
from cortally.mlproject.data.audit import audit
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.splits import TEST, TRAIN, VAL, split_groups
from cortally.mlproject.data.splits.groups import text_clusters
from tests.described import examples_of, recording, subjects_in

pytestmark = pytest.mark.quick

DIAGNOSIS = {"labels": {"files": {"0": "well", "1": "ill"}}}


def members(parts, part):
    return sorted(int(group) for group, own in parts.items() if own == part)


def splits_of(examples):
    inventories, findings = audit(examples)
    assert not [text for level, text, _ in findings if level == "error"]
    return [inventory.split for inventory in inventories]


def lab(n_subjects, n_runs, **more):
    return [recording(s, r, label=s % 2, **more) for s in range(n_subjects) for r in range(n_runs)]


def sides(split, values):
    return [{values[row] for row in rows} for rows in (split.train, split.val, split.test)]


def assert_disjoint(split, values):
    train, val, test = sides(split, values)
    assert all([train, val, test])
    assert len(train | val | test) == len(train) + len(val) + len(test)


@pytest.mark.parametrize(
    ("groups", "test", "val"),
    [
        (range(1, 11), [4, 9], [5, 8]),
        (sorted(range(1, 11), key=str), [3, 8], [4, 7]),
        (range(1, 41), [1, 6, 16, 18, 22, 26, 27, 37], [3, 11, 13, 19, 28, 31, 32, 33]),
        (range(1, 4), [3], [1]),
        (range(1, 17), [1, 2, 12, 15], [5, 11, 16]),
    ],
)
def test_neuralbench_splits_are_reproduced(groups, test, val):
    parts = split_groups([str(group) for group in groups], SplitRule())
    assert (members(parts, TEST), members(parts, VAL)) == (test, val)


def test_the_hbn_releases_give_r5_and_r10_whatever_their_subjects_are_called():
    releases = np.random.default_rng(0).permutation(np.arange(1, 12))
    found = [recording(n, release=f"R{release}") for n, release in enumerate(releases)]
    rule = {"kind": "predefined", "by": "release", "test": ["R5"], "val": 0.091}
    examples = examples_of(found, split=rule | {"val_by": "release"})
    (split,) = splits_of(examples)
    assert sides(split, releases[examples.origins])[1:] == [{10}, {5}]


def test_a_provided_test_part_is_kept_and_validation_is_a_share_of_the_rest():
    found = [recording(n, split="eval" if n > 10 else "train") for n in range(1, 14)]
    examples = examples_of(found, split={"kind": "predefined", "test": ["eval"]})
    (split,) = splits_of(examples)
    _, val = train_test_split(list(range(1, 11)), test_size=0.2, random_state=33)
    assert subjects_in(examples, split.test) == [11, 12, 13]
    assert subjects_in(examples, split.val) == sorted(val)


def test_stratifying_draws_as_scikit_learn_does():
    examples = examples_of(lab(20, 1), DIAGNOSIS, split={"stratify": True})
    classes = ["ill" if subject % 2 else "well" for subject in range(20)]
    _, test = train_test_split(range(20), test_size=0.2, random_state=33, stratify=classes)
    assert subjects_in(examples, splits_of(examples)[0].test) == sorted(test)


def test_subjects_are_ordered_by_number():
    found = [Recording("", "", None, subject) for subject in ("s10", "s2", "s1")]
    assert [r.subject for r in sorted(found, key=Recording.order)] == ["s1", "s2", "s10"]


@given(st.integers(5, 20), st.integers(1, 3), st.sampled_from([None, 2, 5]), st.integers(1, 2))
def test_no_subject_is_on_two_sides_and_folds_test_each_once(n_subjects, n_runs, folds, repeats):
    examples = examples_of(lab(n_subjects, n_runs), split={"folds": folds, "repeats": repeats})
    splits = splits_of(examples)
    for split in splits:
        assert_disjoint(split, examples.origins // n_runs)
    assert len(splits) == (folds or 1) * repeats
    if folds:
        assert set(np.bincount(np.concatenate([split.test for split in splits]))) == {repeats}


def test_repeats_differ_and_begin_with_the_protocols_split():
    examples = examples_of([recording(n) for n in range(1, 11)], split={"repeats": 3})
    tests = [tuple(subjects_in(examples, split.test)) for split in splits_of(examples)]
    assert (tests[0], len(set(tests))) == ((4, 9), 3)


@given(st.integers(1, 4), st.integers(3, 8), st.sampled_from(["run", "recording"]))
def test_within_subject_puts_every_subject_in_every_part(n_subjects, n_runs, by):
    examples = examples_of(lab(n_subjects, n_runs), split={"kind": "within_subject", "by": by})
    (split,) = splits_of(examples)
    assert_disjoint(split, examples.origins)
    assert sides(split, examples.origins // n_runs) == [set(range(n_subjects))] * 3


@given(st.integers(10, 30), st.sampled_from([None, 3]))
def test_stratified_parts_hold_both_classes(n_subjects, folds):
    examples = examples_of(lab(n_subjects, 1), DIAGNOSIS, split={"stratify": True, "folds": folds})
    for split in splits_of(examples):
        assert sides(split, examples.targets) == [{0, 1}] * 3


@given(st.integers(0, 10**6), st.integers(5, 12))
def test_no_concept_is_on_two_sides(seed, n_concepts):
    shown = np.random.default_rng(seed).permutation(np.arange(60) % n_concepts).reshape(3, -1)
    found = [
        recording(
            s, events=[Event(t, 1, "ab"[t % 2], {"concept": f"c{c}"}) for t, c in enumerate(own)]
        )
        for s, own in enumerate(shown)
    ]
    examples = examples_of(found, split={"kind": "leave_concept_out", "by": "concept"})
    assert_disjoint(audit(examples)[0][0].split, shown.ravel())


@given(
    st.sampled_from(
        [
            {"kind": "random"},
            {"kind": "random", "by": "window"},
            {"kind": "within_subject", "by": "time"},
        ]
    ),
    st.sampled_from([None, 3]),
    st.floats(0.3, 3),
    st.floats(0.4, 2),
)
def test_windows_that_overlap_are_never_on_two_sides(rule, folds, duration, stride):
    events = [Event(4 * n, 4, "ab"[n % 2]) for n in range(30)]
    window = {"duration": duration, "stride": stride, "keep_partial": True}
    found = [recording(events=events, seconds=125)]
    examples = examples_of(found, window=window, split=rule | {"overlap": "drop", "folds": folds})
    share_samples = abs(examples.onsets - examples.onsets[:, None]) < duration - 0.005
    for inventory in audit(examples)[0]:
        used = inventory.parts <= TEST
        assert not (share_samples & (inventory.parts != inventory.parts[:, None]))[used][
            :, used
        ].any()
        if rule.get("by") != "window":
            assert len({*zip(examples.events[used], inventory.parts[used], strict=True)}) == len(
                set(examples.events[used])
            )


def test_a_split_in_time_tests_on_the_end():
    examples = examples_of([recording()], split={"kind": "within_subject", "by": "time"})
    assert audit(examples)[0][0].parts.tolist() == [TRAIN] * 6 + [VAL] * 2 + [TEST] * 2


def test_sentences_that_are_nearly_alike_stay_together():
    topics = [
        "red fox hunts",
        "blue whale sings",
        "old king sleeps",
        "wet road shines",
        "tall oak falls",
    ]
    texts = [f"{topic} {ending}{n}" for n, topic in enumerate(topics) for ending in ("now", "then")]
    assert len(set(clusters := text_clusters(texts))) == 5
    assert (clusters[::2] == clusters[1::2]).all()
    events = [Event(2 * n, 1, "ab"[n % 2], {"sentence": text}) for n, text in enumerate(texts)]
    rule = {"kind": "leave_concept_out", "by": "sentence_cluster"}
    (split,) = splits_of(examples_of([recording(events=events)], split=rule))
    assert_disjoint(split, np.arange(10) // 2)


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=2).map(sorted))
def test_a_smaller_fraction_is_part_of_a_larger_and_leaves_the_test_alone(fractions):
    (whole,), _ = audit(examples_of(lab(10, 2)))
    small, large = (replace(whole, fraction=fraction).split for fraction in fractions)
    assert set(small.train) <= set(large.train) <= set(whole.split.train)
    assert set(small.train) < set(small.refit) <= set(small.train) | set(small.val)
    assert whole.split.refit.tolist() == [*whole.split.train, *whole.split.val]
    assert np.array_equal(small.test, whole.split.test)
    assert np.array_equal(small.val, whole.split.val)
    for count in np.bincount(whole.examples.targets[small.train], minlength=2):
        assert 60 * fractions[0] - 1e-6 <= count < 60 * fractions[0] + 1


def test_listed_groups_are_held_out():
    parts = split_groups(["01", "02", "03", "04"], SplitRule(test=[1, 4], val=[3]))
    assert parts == {"01": TEST, "02": TRAIN, "03": VAL, "04": TEST}


@pytest.mark.parametrize(
    ("n_subjects", "rule", "message"),
    [
        (1, {}, "1 subject: train, validation and test each need at least one."),
        (1, {}, "{subject} in the pattern"),
        (5, {"test": [9], "val": [1]}, "'9' does not name"),
        (3, {"test": [0, 1], "val": [2]}, "none is left for training"),
        (5, {"stratify": True}, "one class for each"),
        (3, {"folds": 4}, "4 folds need that many"),
        (2, {"kind": "within_subject", "by": "run"}, "2 runs of subject 0"),
        (2, {"kind": "within_subject", "by": "session"}, "0-0 has no session"),
        (5, {"kind": "leave_concept_out", "by": "lable"}, "Did you mean 'label'"),
    ],
)
def test_an_impossible_split_is_explained(n_subjects, rule, message):
    inventories, findings = audit(examples_of(lab(n_subjects, 2), split=rule))
    assert (inventories, findings[0].level) == ([], "error")
    assert message in findings[0].text
