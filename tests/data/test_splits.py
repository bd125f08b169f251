import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortally import InputError
from cortally.catalog import SplitRule
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.splits import assign_parts, split_groups


def members(parts, part):
    return sorted(int(group) for group, own in parts.items() if own == part)


def recordings(n_subjects, n_runs):
    return [
        Recording(f"{s}-{r}", "", None, subject=str(s), run=str(r), label=str(s % 2))
        for s in range(n_subjects)
        for r in range(n_runs)
    ]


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
    assert (members(parts, "test"), members(parts, "val")) == (test, val)


def test_subjects_are_ordered_by_number():
    found = [Recording("", "", None, subject) for subject in ("s10", "s2", "s1")]
    assert [r.subject for r in sorted(found, key=Recording.order)] == ["s1", "s2", "s10"]


@given(st.integers(3, 40), st.integers(1, 4))
def test_no_subject_is_on_two_sides(n_subjects, n_runs):
    found = recordings(n_subjects, n_runs)
    parts = assign_parts(found, SplitRule(), {})
    assert set(parts) == {"train", "val", "test"}
    assert len({(r.subject, part) for r, part in zip(found, parts, strict=True)}) == n_subjects


@given(st.integers(1, 6), st.integers(3, 12))
def test_within_subject_puts_every_subject_in_every_part(n_subjects, n_runs):
    found = recordings(n_subjects, n_runs)
    parts = assign_parts(found, SplitRule(kind="within_subject", by="run"), {})
    assert len({(r.subject, part) for r, part in zip(found, parts, strict=True)}) == 3 * n_subjects


@given(st.integers(10, 40))
def test_stratified_parts_hold_both_classes(n_subjects):
    found = recordings(n_subjects, 1)
    parts = assign_parts(found, SplitRule(stratify=True), {"0": "well", "1": "ill"})
    assert len({(r.label, part) for r, part in zip(found, parts, strict=True)}) == 6


def test_listed_groups_are_held_out():
    parts = split_groups(["01", "02", "03", "04"], SplitRule(test=[1, 4], val=[3]))
    assert parts == {"01": "test", "02": "train", "03": "val", "04": "test"}


@pytest.mark.parametrize(
    ("n_subjects", "rule", "message"),
    [
        (1, SplitRule(), r"1 subject: .*\{subject\} in the pattern"),
        (5, SplitRule(test=[9], val=[1]), "'9' does not name"),
        (3, SplitRule(test=[0, 1], val=[2]), "none is left for training"),
        (5, SplitRule(stratify=True), "one label for each"),
        (2, SplitRule(kind="within_subject", by="run"), "2 runs of subject 0"),
    ],
)
def test_an_impossible_split_is_explained(n_subjects, rule, message):
    with pytest.raises(InputError, match=message):
        assign_parts(recordings(n_subjects, 2), rule, {})
