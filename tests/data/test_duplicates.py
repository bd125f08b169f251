"""A public dataset's copies of a recording, which its user cannot remove."""

import csv
import json
import re
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from cortally.catalog import SplitRule, read_task
from cortally.mlproject.data.audit import audit, audited_splits
from cortally.mlproject.data.audit.leakage import duplicate_findings
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.splits import PARTS, TEST, assign_parts
from cortally.mlproject.data_check import look_over
from tests.described import examples_of, recording
from tests.recordings import write_task
from tests.simulated.folders import part_of

SHARED = {(2, 1): "x", (4, 1): "x"}
TWINS = SHARED | {(2, 2): "y", (4, 2): "y"}


def audited(copies, split, conventions="neuralbench", events=None):
    """Six people with two runs each, of which ``copies`` names the samples of some."""
    found = [
        recording(n, run, samples=copies.get((n, run), f"{n}-{run}"))
        for n in range(1, 7)
        for run in (1, 2)
    ]
    found = [(one, survey, (events or {}).get(one.name, own)) for one, survey, own in found]
    return audit(examples_of(found, split=split, conventions=conventions))


def sides(inventory):
    """Return the part of each recording that is used."""
    return {name: part for part in PARTS for name in part_of(inventory, part, "recording")}


def texts(findings, level):
    return [finding.text for finding in findings if finding.level == level]


@pytest.mark.parametrize(
    ("copies", "test", "val", "used", "outcome"),
    [
        (SHARED, [5], [6], "2-1 2-2 4-1 4-2", ", and count twice."),
        (SHARED, [2], [6], "2-2 4-2", ", and are left out, since"),
        (SHARED, [5], [4], "2-2 4-2", ", and are left out, since"),
        (SHARED, [2, 4], [6], "2-2 4-2", ", and are left out, since"),
        (TWINS, [5], [6], "2-1 2-2 4-1 4-2", ", and count twice."),
        (TWINS, [4], [6], "4-1 4-2", ". Only 4-1 is used."),
        (TWINS, [2], [4, 6], "2-1 2-2", ". Only 2-1 is used."),
        (TWINS, [2, 4], [6], "2-1 2-2", ". Only 2-1 is used."),
    ],
)
def test_copies_stay_in_training_and_are_used_elsewhere_only_if_their_person_is_known(
    copies, test, val, used, outcome
):
    (inventory,), findings = audited(copies, {"test": test, "val": val})
    assert sorted(name for name in sides(inventory) if name[0] in "24") == used.split()
    assert not texts(findings, "error")
    assert texts(findings, "caveat")[0].startswith(f"2-1 and 4-1 have the same samples{outcome}")
    assert inventory.examples.has_surplus == (len(used.split()) < 4)
    assert "exclude" not in str(findings)
    assert "2-1" not in str(inventory.caveats)


def test_folds_test_a_person_with_two_numbers_once_and_never_train_on_them_meanwhile():
    inventories, findings = audited(TWINS, {"folds": 3, "repeats": 4, "val": 0.5})
    assert not texts(findings, "error")
    tested = Counter(name for one in inventories for name in part_of(one, "test"))
    assert tested == dict.fromkeys("12356", 4)
    for inventory in inventories:
        assert len({part for name, part in sides(inventory).items() if name[0] in "24"}) <= 1


def test_folds_keep_one_number_of_a_person_in_whatever_order_the_recordings_come():
    order = [(2, 1), (4, 1), (4, 2), (2, 2), (1, 1), (3, 1), (5, 1), (6, 1)]
    found = [recording(*key, samples=TWINS.get(key, str(key))) for key in order]
    split = {"folds": 3, "repeats": 4, "val": 0.5}
    inventories, _ = audit(examples_of(found, split=split, conventions="neuralbench"))
    assert len(inventories) == 12
    for inventory in inventories:
        assert len({part for name, part in sides(inventory).items() if name[0] in "24"}) <= 1


@pytest.mark.parametrize("has_excerpt", [True, False])
def test_an_excerpt_of_the_copy_that_is_kept_is_still_found_in_training(has_excerpt):
    marks = {2: 77, 4: 77, 1: 77 if has_excerpt else 78}
    found = []
    for n in range(1, 7):
        one, survey, events = recording(n, samples=SHARED.get((n, 1), str(n)))
        found.append((one, replace(survey, landmarks=np.array([[50, marks.get(n, n)]])), events))
    public = {"source": {"kind": "moabb", "dataset": "Simulated"}}
    (inventory,), findings = audit(examples_of(found, public, split={"test": [4], "val": [6]}))
    assert (sides(inventory)["4-1"], "2-1" in sides(inventory)) == ("test", False)
    leaks = [text.partition(". ")[0] for text in texts(findings, "error")]
    assert leaks == (["1-1: another part has a copy of 1 window, in 4-1"] if has_excerpt else [])


def test_one_persons_copies_are_parted_only_by_a_split_that_parts_their_recordings():
    again = {(2, 1): "x", (2, 2): "x"}
    (whole,), _ = audited(again, {"test": [2], "val": [6]})
    assert part_of(whole, "test", "recording") == {"2-1", "2-2"}
    (by_run,), findings = audited(again, {"kind": "predefined", "by": "run", "test": [2]})
    assert (sides(by_run)["2-2"], "2-1" in sides(by_run)) == ("test", False)
    assert not texts(findings, "error")


def test_a_file_with_two_labels_is_not_even_trained_on():
    events = {"2-1": [Event(1.0, 1.0, "a")], "4-1": [Event(1.0, 1.0, "b")]}
    (inventory,), _ = audited(SHARED, {"test": [5], "val": [6]}, events=events)
    assert not {"2-1", "4-1"} & sides(inventory).keys()


def test_a_users_own_copies_are_refused_and_the_audit_does_not_trust_the_settling():
    _, findings = audited(SHARED, {"test": [2], "val": [6]}, conventions="mne")
    assert "lie in train and test. Remove one, or list it" in texts(findings, "error")[0]
    (inventory,), _ = audited(SHARED, {"test": [2], "val": [6]})
    (finding,) = duplicate_findings(inventory.examples, assign_parts(inventory.examples))
    assert finding.level == "error"
    (clean,), findings = audited({}, {"test": [2], "val": [6]})
    assert (len(sides(clean)), texts(findings, "caveat")) == (12, [])


@pytest.fixture(scope="module")
def mumtaz(real_data, tmp_path_factory):
    """The real listing. Its 63 large files are simulated, and equal where their hashes are."""
    source, folder = real_data / "mumtaz2018", tmp_path_factory.mktemp("data") / "Mumtaz2018Machine"
    folder.mkdir()
    content = (source / "MDD S1 EC.edf").read_bytes()
    n_header = int(content[184:192])
    with (source / "files.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            if (source / row["name"]).exists():
                shutil.copyfile(source / row["name"], folder / row["name"])
                continue
            records = np.frombuffer(content[n_header:], "<i2").reshape(40, -1)[:5].copy()
            rng = np.random.default_rng(int(row["git_blob"], 16))
            records[:, : 20 * 256] = rng.normal(0, 150, (5, 20 * 256))
            header = content[:236] + b"5".ljust(8) + content[244:n_header]
            (folder / row["name"]).write_bytes(header + records.tobytes())
    return folder


def with_split(problem, **rule):
    return replace(problem, task=problem.task.model_copy(update={"split": SplitRule(**rule)}))


def test_mumtaz_has_neuralbenchs_subjects_and_no_file_on_two_sides(mumtaz, real_tables):
    (problem,) = read_task("eeg/depression_diagnosis").problems()
    (inventory,) = audited_splits(problem, mumtaz)
    expected = json.loads((real_tables / "neuralbench_run/mumtaz_split.json").read_text())
    for part in PARTS:
        assert part_of(inventory, part) == set(expected[part]["subjects"])
    with (real_tables / "neuralbench_run/mumtaz_windows.csv").open() as table:
        names = dict.fromkeys(row["recording"] for row in csv.DictReader(table))
    listed = [tuple(re.findall(r"(?:subject|task_code)=([^,]+)", name)) for name in names]
    assert listed == [
        (own.subject, own.run)
        for part in PARTS
        for own in (member.recording for member in inventory.examples.recordings)
        if own.subject in expected[part]["subjects"]
    ]
    found = {member.recording.name for member in inventory.examples.recordings}
    assert len(found) == 180  # As neuralfetch counts them.
    assert found - sides(inventory).keys() == {
        f"H S{n} TASK.edf" for n in (1, 2, 3, 4, 7, 10, 11, 12, 17, 29)
    }
    overview = look_over(problem, mumtaz)
    assert "\n10 filed more than once (H S1 TASK.edf," in overview.facts["recordings"]
    assert overview.facts["dropped"] == "10 filed more than once"

    folds = audited_splits(with_split(problem, folds=5, repeats=2, stratify=True), mumtaz)
    hashes = {
        member.recording.name: member.recording.content for member in folds[0].examples.recordings
    }
    for fold in folds:
        used = {(hashes[name], part) for name, part in sides(fold).items()}
        assert len(used) == len(dict(used))
    tested = Counter(subject for fold in folds for subject in part_of(fold, "test"))
    assert (len(tested), set(tested.values())) == (62, {2})
    assert not {"H S30", "MDD S34"} & tested.keys()


def test_kalungas_recording_of_two_subjects_is_never_tested(real_data, tmp_path):
    dataset = {
        "source": {"pattern": "subject{subject}/record-{run}_raw.fif"},
        "where": {"subject": [1, 2, 3, 4, 7]},
        "labels": {"events": ["1", "2", "3", "4"]},
    }
    split = {"folds": 5, "val": 0.25}
    task = write_task(tmp_path / "task.yaml", dataset, split=split, conventions="neuralbench")
    folds = audited_splits(*read_task(task).problems(), real_data / "kalunga2016")
    examples = folds[0].examples
    (copies,) = (own for own in examples.copies if len(own) > 1)
    assert [examples.recordings[index].recording.subject for index in copies] == ["03", "07"]
    n_tests = sum(fold.parts == TEST for fold in folds)
    assert (n_tests == ~np.isin(examples.origins, copies)).all()
