import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from cortally.mlproject.data.audit import audit
from cortally.mlproject.data.audit.leakage import leakage_findings
from cortally.mlproject.data.events import Event
from tests.described import ALTERNATING, examples_of, recording
from tests.recordings import save, simulated_raw, write_folder, write_task

pytestmark = pytest.mark.quick

EXAMPLES = Path(__file__).parents[2] / "examples"
DIAGNOSIS = {"labels": {"files": {"0": "well", "1": "ill"}}}


def said(level, examples):
    return "\n".join(text for own, text, _ in audit(examples)[1] if own == level)


def checked(lab, example, data, dataset=None, **settings):
    """Check an example with some of its keys replaced, and return the status and findings."""
    task = yaml.safe_load((EXAMPLES / example).read_text()) | settings
    (own,) = task["datasets"].values()
    own |= dataset or {}
    own["source"].pop("exclude", None)
    (lab.folder / "task.yaml").write_text(yaml.safe_dump(task))
    printed = lab.cortally("check task.yaml --format json --data", data)
    (overview,) = json.loads(printed.out)
    return printed.status, [f"{f['level']}: {f['text']}" for f in overview["findings"]]


def test_the_muse_recording_that_is_filed_twice_is_found_and_stops_training(lab, real_data):
    status, findings = checked(lab, "muse_n170.yaml", real_data / "muse")
    twice = [f"N170/subject3/session{n}/data_2018-05-14-19.38.10.csv" for n in (1, 2)]
    assert status == 2
    assert findings[0].startswith(f"error: {twice[0]} and {twice[1]} have the same samples")
    lab.cortally("run task.yaml -m ridge --data", real_data / "muse").refused(*twice)
    assert not lab.runs()


def test_the_ecg_channel_and_the_split_with_a_recording_to_a_class_are_found(lab, real_data):
    assert checked(lab, "mental_arithmetic.yaml", real_data / "eegmat") == (
        0,
        ["note: No subject is both fitted on and tested."],
    )
    split = {"kind": "within_subject", "by": "time"}
    status, findings = checked(
        lab, "mental_arithmetic.yaml", real_data / "eegmat", {"channels": {}}, split=split
    )
    assert status == 2
    assert "the channels ECG ECG are typed as EEG" in findings[0]
    assert "caveat: In 'eegmat', each recording has one label, or nearly" in findings[1]


def test_check_counts_what_training_then_uses(lab):
    write_task(write_folder(lab.folder) / "task.yaml", {"crop": [0, 40]})
    (before,) = lab.cortally("check task.yaml --format json").json()
    # Events come every 1.5 s from 1 s on: 26 of the 28 lie before 40 s.
    assert [part["windows"] for part in before["parts"]] == [3 * 26, 26, 26]
    assert sum(part["n(a)"] + part["n(b)"] for part in before["parts"]) == 130
    assert before["facts"]["dropped"] == "10 outside 'crop' or 'span'"
    assert before["facts"]["rates"] == "120 Hz (5 recordings)"
    assert before["facts"]["cache"].startswith(f"{(130 + 5 * 40) * 3 * 120 * 4 / 1e6:.1f} MB")
    assert lab.cortally("run task.yaml --prepare").status == 0
    assert "0.0 MB still" in lab.cortally("check task.yaml").out
    assert not lab.runs()


def test_a_copy_is_found_in_another_format_and_channel_order(lab):
    raw = simulated_raw(1)
    raw[:] = raw.get_data().astype(np.float32)
    save(raw, write_folder(lab.folder) / "patient-8.fif")
    save(
        raw.reorder_channels(["C4", "C3", "Cz"]).set_annotations(raw.annotations[1:]),
        lab.folder / "patient-9.fif",
    )
    write_task(lab.folder / "task.yaml")
    assert (
        "patient-8.fif and patient-9.fif have the same samples"
        in lab.cortally("check task.yaml").out
    )


def test_faults_of_single_files_are_reported_by_name(lab):
    write_folder(lab.folder)
    whole = (lab.folder / "patient-771.edf").read_bytes()
    (lab.folder / "patient-771.edf").write_bytes(whole[:-2000])
    wrong = simulated_raw(8).apply_function(lambda x: x * 1e6)
    save(wrong, lab.folder / "patient-8.fif")
    write_task(lab.folder / "task.yaml")
    out = lab.cortally("check task.yaml").out
    assert "patient-771.edf: its length is not what its header says" in out
    assert "patient-8.fif: a typical amplitude of about 1e1 V is implausible" in out


def test_an_event_past_the_end_and_an_absent_class_are_named():
    found = [recording(n) for n in range(1, 11)]
    found[0] = recording(1, events=[*ALTERNATING, Event(25, 0, "a"), Event(19, 0, "c")])
    examples = examples_of(found, {"labels": {"events": ["a", "b", "c"]}})
    assert "101 windows are used, without 1 window reaching beyond" in said("caveat", examples)
    assert "The test part of 'd' has no window of 'c'" in said("caveat", examples)


def test_overlapping_windows_on_two_sides_are_refused():
    found = [recording(n) for n in range(3)]
    assert not said("error", examples_of(found, window={"duration": 2}, split={"kind": "random"}))
    examples = examples_of(found, window={"duration": 2.1}, split={"kind": "random"})
    assert "share samples with a window of another part" in said("error", examples)


def test_the_audit_does_not_trust_the_split():
    examples = examples_of([recording(n) for n in range(3)])
    parts = np.repeat([0, 1, 2], 10)
    assert {level for level, *_ in leakage_findings(examples, parts)} == {"note"}
    parts[0] = 2
    (finding,) = leakage_findings(examples, parts)
    assert finding.level == "error"
    assert "each subject on one side, but 0 would be both" in finding.text


def test_a_provided_split_that_shares_a_subject_is_refused_where_it_must_not():
    found = [recording(n, split="train") for n in range(6)] + [recording(5, 2, split="eval")]
    rule = {"kind": "predefined", "test": "eval"}
    assert "1 subject both fitted on and tested" in said("note", examples_of(found, split=rule))
    assert "but 5 would be" in said(
        "error", examples_of(found, split=rule | {"disjoint": "subject"})
    )


def test_a_diagnosis_split_within_subjects_carries_a_caveat():
    found = [recording(s, r, label=s % 2) for s in range(4) for r in range(3)]
    examples = examples_of(found, DIAGNOSIS, split={"kind": "within_subject"})
    assert "each subject has one label" in said("caveat", examples)


@pytest.mark.parametrize(
    ("trait", "key", "values"),
    [
        ("site", "site", ["Oslo", "Lima"]),
        ("device", "device", ["Muse", "BioSemi"]),
        ("sampling rate", "sfreq", [100, 250]),
        ("set of channels", "names", [["C3"], ["C3", "C4"]]),
    ],
)
def test_a_label_that_a_setting_gives_away_is_flagged(trait, key, values):
    def caveats(setting_of):
        found = [recording(s, label=s % 2, **{key: values[setting_of(s)]}) for s in range(20)]
        return said("caveat", examples_of(found, DIAGNOSIS, split={"stratify": True}))

    assert f"the {trait} alone explains 100%" in caveats(lambda subject: subject % 2)
    assert "explains" not in caveats(lambda subject: subject // 10)


def test_a_number_that_the_site_gives_away_is_flagged_but_not_a_site_for_each_person():
    def caveats(site_of):
        found = [recording(s, age=10 + 50 * (s % 2) + s, site=site_of(s)) for s in range(20)]
        return said(
            "caveat", examples_of(found, {"labels": {"column": "age"}}, objective="regression")
        )

    assert "the site alone explains 9" in caveats(lambda subject: subject % 2)
    assert not caveats(lambda subject: subject)


def test_a_concept_under_two_spellings_is_refused():
    def shown(spelling):
        return [
            event._replace(columns={"scene": spelling % n}) for n, event in enumerate(ALTERNATING)
        ]

    found = [recording(1, events=shown("%d")), recording(2, events=shown("%02d"))]
    examples = examples_of(found, split={"kind": "leave_concept_out", "by": "scene"})
    assert "is '0' in some places and '00' in others" in said("error", examples)


def test_an_event_code_in_another_case_is_not_passed_over_in_silence(lab):
    raw = simulated_raw(8)
    raw.annotations.rename({"a": "A"})
    save(raw, write_folder(lab.folder) / "patient-8.edf")
    write_task(lab.folder / "task.yaml")
    assert "the events 'A' are not used" in lab.cortally("check task.yaml").err


def test_a_label_is_carried_by_a_subject_despite_an_exception_and_by_a_session():
    def labelled(label, last=None):
        return [Event(2.0 * n, 1, last if last and n == 9 else label) for n in range(10)]

    found = [recording(s, r, labelled("ab"[s % 2])) for s in range(8) for r in range(3)]
    found[0] = recording(0, 0, labelled("a", last="b"))
    assert "each subject has one label" in said(
        "caveat", examples_of(found, split={"kind": "within_subject"})
    )
    found = [recording(1, run, labelled("ab"[run % 2])) for run in range(10)]
    found = [(replace(own, session="ab"[n % 2]), *rest) for n, (own, *rest) in enumerate(found)]
    assert "each session has one label" in said(
        "caveat", examples_of(found, split={"kind": "within_subject"})
    )


def test_volumes_overlap_by_the_samples_that_are_cut():
    own, survey, _ = recording(seconds=200, sfreq=0.5)
    events = [Event(1 + 2 * n, 0, "ab"[n % 2]) for n in range(60)]
    found = [(own, replace(survey, names=[], types=[], space="one"), events)]
    examples = examples_of(found, modality="fmri", window={"duration": 2}, split={"kind": "random"})
    assert "share samples" in said("error", examples)


def test_leaving_one_person_out_is_explained_where_each_has_one_target():
    found = [recording(s, age=20 + s) for s in range(5)]
    examples = examples_of(
        found, {"labels": {"column": "age"}}, objective="regression", split={"folds": 5}
    )
    assert "has one target" in said("error", examples)
    assert "fewer folds" in said("error", examples)


def test_a_provided_split_in_two_cases_is_refused():
    found = [recording(n, split=name) for n, name in enumerate(["train"] * 5 + ["test", "Test"])]
    examples = examples_of(found, split={"kind": "predefined", "test": "test"})
    assert "'Test' in some places and 'test' in others" in said("error", examples)


def test_check_names_what_became_of_each_channel(lab):
    save(
        simulated_raw(8, channels=("EEG T3-REF", "Cz", "C4", "X")),
        write_folder(lab.folder) / "patient-8.fif",
    )
    write_task(lab.folder / "task.yaml", {"channels": {"drop": "X"}})
    printed = lab.cortally("check task.yaml --format json")
    facts = printed.json()[0]["facts"]
    assert [facts[k] for k in ("renamed", "left out", "filled")] == [
        "EEG T3-REF to T7",
        "X",
        "C3, T7",
    ]
