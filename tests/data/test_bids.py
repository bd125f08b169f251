"""A lab's own BIDS folder."""

import json
import pickle
import shutil

import mne
import mne_bids
import numpy as np
import pytest

from cortally.base.errors import RecordingError
from cortally.base.notes import collect_notes
from cortally.catalog import Problem, TaskSpec
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.examples.survey import load_survey
from cortally.mlproject.data.sources import find_recordings
from tests.simulated.folders import SFREQ, write_bids, write_table, write_volumes
from tests.simulated.planted import Planted

pytestmark = pytest.mark.quick

EVENTS = [("onset", "duration", "trial_type"), (1, 0, "a"), (3, 0, "b")]


def posed(folder, source=(), modality="eeg", **more):
    dataset = {"source": {"kind": "bids", **dict(source)}, "labels": {"events": ["a", "b"]}} | more
    task = {"name": "t", "modality": modality, "window": {"duration": 1}}
    return Problem(TaskSpec.model_validate(task | {"datasets": {"d": dataset}}), "d", folder)


def found(folder, *arguments, **more):
    return find_recordings(posed(folder, *arguments, **more), None)


def write(root, entities, events=EVENTS, suffix=".edf", seed=0):
    write_bids(root, entities, Planted(seed, 6, 5, SFREQ), suffix, events)


def test_the_example_of_mne_bids(real_data, tmp_path):
    root = shutil.copytree(real_data / "formats/tiny_bids", tmp_path / "tiny")
    (recording,) = found(root)
    path = mne_bids.BIDSPath("01", "eeg", "rest", datatype="eeg", root=root)
    peer = mne_bids.read_raw_bids(path, verbose="error")
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(recording)).read().get_data(), peer.get_data()
    )
    survey, events = load_survey(recording, posed(tmp_path))
    assert (survey.types.count("eeg"), survey.types.count("ecg"), survey.notes) == (64, 1, [])
    assert [event[:3] for event in events] == [
        (0, 0, "start_experiment"),
        (0.2, 0, "show_stimulus"),
    ]
    expected = {"age": "29", "pathology": "Parkinson's disease", "device": "Brain Products"}
    assert expected.items() | {("task", "rest"), ("session", "eeg")} <= recording.facts.items()


def test_meg_written_by_mne_bids_trains(lab):
    root, types = lab.folder / "study", ["mag", "grad", "grad", "mag", "eog"]
    for n in range(3):
        planted, onsets, codes = Planted(n, 5, 44, SFREQ, "meg"), range(2, 42, 2), ["a", "b"] * 10
        for onset, code in zip(onsets, codes, strict=True):
            planted.plant(onset, 1, code)
        info = mne.create_info([f"MEG 011{i}" for i in range(5)], SFREQ, types)
        # The tables count from the first sample that was kept, and not from the amplifier's.
        raw = mne.io.RawArray(planted.samples, info, first_samp=1234, verbose="error")
        raw.set_annotations(mne.Annotations(list(onsets), 0, codes))
        path = mne_bids.BIDSPath(f"0{n}", task="faces", datatype="meg", root=root)
        ids = {"a": 1, "b": 2}
        mne_bids.write_raw_bids(
            raw, path, event_id=ids, allow_preload=True, format="FIF", verbose="error"
        )
    shutil.copytree(
        root / "sub-00",
        root / "sub-emptyroom",
        copy_function=lambda a, b: shutil.copy(a, b.replace("sub-00_", "sub-emptyroom_")),
    )
    (lab.folder / "faces.yaml").write_text(
        "modality: meg\nwindow: {duration: 1}\n"
        "datasets: {mine: {source: {kind: bids, root: study}, labels: {events: [a, b]}}}"
    )
    assert lab.cortally("train --task faces.yaml -m ridge --format json").json()[0]["score"] == 1


def test_sidecars_are_inherited_and_tables_become_columns(tmp_path):
    write(tmp_path, "sub-1_ses-a_task-x_run-1", events=())
    write(tmp_path, "sub-2_ses-a_task-x_acq-dry")
    write(tmp_path, "sub-2_ses-b_task-y", events=())
    header = ("onset", "duration", "trial_type", "value", "stim_file", "Reaction time")
    rows = [(2, "n/a", "n/a", 7, "cat.png", 0.4), ("n/a", "n/a", "a", 1, "n/a", "n/a")]
    write_table(tmp_path / "task-x_events.tsv", header, *rows)
    about = {"InstitutionName": "North", "Manufacturer": "Acme", "ManufacturersModelName": "n/a"}
    (tmp_path / "task-x_eeg.json").write_text(json.dumps(about), encoding="utf-8-sig")
    (tmp_path / "sub-2/sub-2_acq-dry_eeg.json").write_text('{"ManufacturersModelName": "Dry 6"}')
    people = [("participant_id", "Site"), ("sub-1", "n/a"), ("sub-2", "South")]
    write_table(tmp_path / "participants.tsv", *people)
    write_table(tmp_path / "sub-2/sub-2_sessions.tsv", ("session_id", "dose"), ("ses-b", 5))
    scans = [("filename", "quality"), ("eeg/sub-2_ses-b_task-y_eeg.edf", "poor")]
    write_table(tmp_path / "sub-2/ses-b/sub-2_ses-b_scans.tsv", *scans)
    first, second, third = found(tmp_path)
    assert [dict(own.columns) for own in (first, second, third)] == [
        {"task": "x", "site": "North", "device": "Acme"},
        {"task": "x", "acq": "dry", "site": "South", "device": "Acme Dry 6"},
        {"task": "y", "site": "South", "dose": "5", "quality": "poor"},
    ]
    with collect_notes(quiet=True) as notes:
        (event,) = first.events.read()
    assert (event.code, event.get("file"), event.get("reaction_time")) == (
        "7",
        "stimuli/cat.png",
        "0.4",
    )
    assert "without an onset, on the lines 3" in notes[0]
    assert ([event.code for event in second.events.read()], third.events) == (["a", "b"], None)


def test_a_changed_channel_type_is_a_changed_recording(tmp_path):
    write(tmp_path, "sub-1_task-x")
    (before,) = found(tmp_path)
    assert load_survey(before, posed(tmp_path))[0].types[0] == "eeg"
    table = tmp_path / "sub-1/eeg/sub-1_task-x_channels.tsv"
    table.write_text(table.read_text().replace("Fp1\tEEG", "Fp1\tEOG"))
    assert load_survey(found(tmp_path)[0], posed(tmp_path))[0].types[0] == "eog"
    moved = shutil.copytree(tmp_path / "sub-1", tmp_path / "moved/sub-1").parent
    assert found(moved)[0].content == found(tmp_path)[0].content != before.content


def test_what_is_wrong_with_a_folder_is_named(tmp_path):
    with pytest.raises(RecordingError, match="no folders such as sub-01"):
        found(tmp_path)
    write(tmp_path / "north", "sub-1_task-x")
    with pytest.raises(RecordingError, match=r"It has: sub-1_task-x_eeg\.edf"):
        found(tmp_path, where={"task": "y"})
    with pytest.raises(RecordingError, match="Unknown column 'kind'"):
        found(tmp_path, {"code": "kind"})[0].events.read()
    write(tmp_path / "north", "sub-1_task-x", suffix=".vhdr")
    with pytest.raises(RecordingError, match="are one recording"):
        found(tmp_path)
    assert len(found(tmp_path, {"exclude": "*.edf"})) == 1
    write(tmp_path / "north", "sub-1_task-x_proc-clean", suffix=".vhdr")
    with pytest.raises(RecordingError, match="are one recording"):
        found(tmp_path, {"exclude": "*.edf"})
    assert len(found(tmp_path, where={"proc": "clean"})) == 1
    (tmp_path / "north/eeg.json").write_text("{")
    with pytest.raises(RecordingError, match=r"eeg\.json is not a JSON object"):
        found(tmp_path)
    (tmp_path / "north/eeg.json").unlink()
    (tmp_path / "north/sub-1/eeg/sub-1_task-z_eeg.edf").symlink_to("not-fetched")
    with pytest.raises(RecordingError, match="links to nothing"):
        found(tmp_path)
    write(tmp_path / "south", "sub-1_task-x")
    with pytest.raises(RecordingError, match="more than one dataset"):
        found(tmp_path)


def test_a_file_that_is_cut_short_is_still_reported(tmp_path):
    for n in range(3):
        write(tmp_path, f"sub-{n}_task-x", seed=n)
    path = tmp_path / "sub-1/eeg/sub-1_task-x_eeg.edf"
    path.write_bytes(path.read_bytes()[:-100])
    with collect_notes(quiet=True) as notes:
        audited_splits(posed(tmp_path), None)
    assert any("sub-1_task-x_eeg.edf" in note and "cut short" in note for note in notes)


def test_fmri_takes_the_preprocessed_runs_and_the_raw_runs_events(tmp_path):
    samples, stem = np.arange(80.0).reshape(8, 10), "sub-1/func/sub-1_task-x"
    write_volumes(tmp_path / f"{stem}_bold.nii.gz", -samples)
    write_table(tmp_path / f"{stem}_events.tsv", *EVENTS)
    (tmp_path / "task-x_bold.json").write_text('{"RepetitionTime": 0.8}')
    (unprocessed,) = found(tmp_path, (), "fmri")
    assert unprocessed.read().samples.max() == 0
    assert "never preprocessed" in unprocessed.caveats[0]

    for space in ("A", "B"):
        made = f"derivatives/fmriprep/{stem}_space-{space}_desc"
        write_volumes(tmp_path / f"{made}-preproc_bold.nii.gz", samples)
        write_volumes(tmp_path / f"{made}-brain_mask.nii.gz", np.arange(8) > 1)
    with pytest.raises(RecordingError, match="several spaces: A, B"):
        found(tmp_path, (), "fmri")
    write_volumes(tmp_path / f"derivatives/fmriprep/{stem}_desc-preproc_bold.nii.gz", -samples)
    (run,) = found(tmp_path, (), "fmri", where={"space": "B"})
    np.testing.assert_array_equal(run.read().samples, samples[2:])
    assert (run.read().tr, [event.onset for event in run.events.read()]) == (0.8, [1, 3])

    write_volumes(tmp_path / "sub-1_roi.nii", np.arange(8) == 5)
    source = {"mask": "sub-{subject}_roi.nii", "tr": 2}
    series = found(tmp_path, source, "fmri", where={"space": "B"})[0].read()
    assert (series.samples.tolist(), series.tr) == ([samples[5].tolist()], 2)
