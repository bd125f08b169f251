"""Folders that follow BIDS 1.11 in its less usual forms, and sidecars that contradict a file."""

import json

import mne
import mne_bids
import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortally import InputError
from cortally.base.notes import collect_notes
from cortally.catalog import Problem, TaskSpec
from cortally.mlproject.data.examples.selection import select_recordings
from cortally.mlproject.data.examples.survey import load_survey
from tests.recordings import save, simulated_raw
from tests.simulated.folders import write_table

BIDS = {"kind": "bids"}
EVENTS = [("onset", "duration", "trial_type"), (1, 0, "a"), (3, 0, "b")]


def posed(folder, source=BIDS, modality="eeg", **more):
    dataset = {"source": source, "labels": {"events": ["a", "b"]}} | more
    task = {"name": "t", "modality": modality, "window": {"duration": 1}}
    return Problem(TaskSpec.model_validate(task | {"datasets": {"d": dataset}}), "d", folder)


def select(*arguments, **more):
    with collect_notes(quiet=True):
        return select_recordings(posed(*arguments, **more), None)


def only(*arguments, **more):
    (recording,) = select(*arguments, **more).recordings
    return recording


def place(root, name):
    """Return the path that BIDS gives a file of this name."""
    datatype = next((kind for kind in ("meg", "emg", "eeg") if f"_{kind}." in name), "func")
    folder = root / name.partition("_")[0] / datatype
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def record(root, name, events=EVENTS, raw=None, **sidecar):
    path = place(root, name)
    save(raw or simulated_raw(0, seconds=6).set_annotations(None), path)
    if events:
        write_table(path.with_name(f"{name.rpartition('_')[0]}_events.tsv"), *events)
    if sidecar:
        path.with_suffix(".json").write_text(json.dumps(sidecar))
    return path


def scan(path, tr=2, unit="sec"):
    image = nibabel.Nifti1Image(np.ones((2, 2, 2, 5), np.float32), np.eye(4))
    image.header.set_zooms((1, 1, 1, tr))
    image.header.set_xyzt_units("mm", unit)
    image.to_filename(path)
    return path


def reasons(selection):
    return {one.name.rpartition("/")[2] or one.subject: one.reason for one in selection.left_out}


def test_empty_rooms_and_calibrations_are_only_those_of_meg(tmp_path):
    record(tmp_path, "sub-1_task-noise_acq-calibration_eeg.edf")
    assert select(tmp_path).left_out == []
    record(tmp_path, "sub-1_task-x_acq-calibration_meg.fif", AssociatedEmptyRoom="bids::a/b.fif")
    record(tmp_path, "sub-1_task-y_meg.fif", AssociatedEmptyRoom=["meg/sub-1_task-erm_meg.fif"])
    rooms = ["sub-1_task-noise_meg.fif", "sub-1_task-erm_meg.fif", "sub-emptyroom_task-z_meg.fif"]
    calibrations = ["sub-1_acq-crosstalk_meg.fif", "sub-1_acq-calibration_meg.dat"]
    for name in (*rooms, *calibrations, "sub-1_task-x_meg.kdf"):
        place(tmp_path, name).touch()
    people = [("participant_id",), ("sub-1",), ("sub-2",), ("sub-emptyroom",)]
    write_table(tmp_path / "participants.tsv", *people)
    selection = select(tmp_path, modality="meg")
    assert [own.columns["task"] for own in selection.recordings] == ["x", "y"]
    assert reasons(selection) == {
        **dict.fromkeys(rooms, "of an empty room"),
        **dict.fromkeys(calibrations, "for the calibration of MEG"),
        "sub-1_task-x_meg.kdf": "in a format that the bids source does not read",
        "2": "in the table of participants, with no recording",
    }
    record(tmp_path, rooms[0])
    assert only(tmp_path, modality="meg", where={"task": "noise"}).name.endswith(rooms[0])


def test_where_and_exclude_are_checked_and_counted(tmp_path):
    for name in ("sub-01_task-x", "sub-02_task-x", "sub-02_task-y_acq-dry", "sub-03_task-x"):
        record(tmp_path, f"{name}_eeg.edf")
    where = {"subject": {"without": "sub-1"}, "acq": {"without": "Dry"}}
    selection = select(tmp_path, BIDS | {"exclude": "sub-03"}, where=where)
    assert [own.name for own in selection.recordings] == ["sub-02/eeg/sub-02_task-x_eeg.edf"]
    assert reasons(selection) == {
        "sub-01_task-x_eeg.edf": "left out by 'where: subject'",
        "sub-02_task-y_acq-dry_eeg.edf": "left out by 'where: acq'",
        "sub-03_task-x_eeg.edf": "left out by 'exclude'",
    }
    with pytest.raises(InputError, match="Unknown subject '04'"):
        select(tmp_path, where={"subject": {"without": "04"}})
    with pytest.raises(InputError, match="matches 'sub-3_"):
        select(tmp_path, BIDS | {"exclude": "sub-3_*"})


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
def test_types_and_positions_are_those_of_mne_bids_in_any_order_of_the_table(tmp_path):
    raw = simulated_raw(0, channels=("C3", "Cz", "C4", "Fp1", "Pupil"), seconds=6)
    raw.set_channel_types({"Fp1": "eog", "Pupil": "misc"}, on_unit_change="ignore")
    raw.set_montage("easycap-M1").info["bads"] = ["Cz"]
    path = mne_bids.BIDSPath("1", task="x", datatype="eeg", root=tmp_path)
    mne_bids.write_raw_bids(raw, path, format="BrainVision", allow_preload=True, verbose="error")
    peer = mne_bids.read_raw_bids(path, verbose="error")
    (table,) = tmp_path.rglob("*channels.tsv")
    header, *rows = table.read_text("utf-8-sig").replace("MISC", "PUPIL").splitlines()
    table.write_text("\n".join([header, *reversed(rows)]).replace("Fp1", "FP1"))
    ours = only(tmp_path).read()
    assert (ours.ch_names, ours.get_channel_types()) == (peer.ch_names, peer.get_channel_types())
    assert ours.info["bads"] == peer.info["bads"] == ["Cz"]
    np.testing.assert_array_equal(ours.get_data(), peer.get_data())
    np.testing.assert_array_equal(*([ch["loc"] for ch in own.info["chs"]] for own in (ours, peer)))
    assert np.isfinite(ours.info["chs"][0]["loc"][:3]).all()
    table.write_text(table.read_text().replace("FP1", "VEOG"))
    with pytest.raises(InputError, match=r"channels Fp1 are not in .* which has VEOG instead"):
        only(tmp_path).read()


@pytest.mark.filterwarnings("ignore:.*MaxShield")
def test_a_split_maxshield_file_is_one_recording(tmp_path):
    info = mne.create_info([f"MEG {n:04}" for n in range(16)], 120, "mag")
    with info._unlock():
        info["maxshield"] = True
    samples = np.random.default_rng(0).normal(0, 1e-13, (16, 40_000))
    path = place(tmp_path, "sub-1_task-x_meg.fif")
    raw = mne.io.RawArray(samples, info, verbose="error")
    raw.save(path, split_size="2MB", split_naming="bids", verbose="error")
    channels = [(name, "MEGMAG") for name in raw.ch_names]
    write_table(path.with_name("sub-1_task-x_channels.tsv"), ("name", "type"), *channels)
    selection = select(tmp_path, modality="meg")
    np.testing.assert_allclose(selection.recordings[0].read().get_data(), samples, rtol=1e-6)
    assert len(selection.left_out) == len(list(path.parent.glob("*.fif"))) - 1 > 0
    record(tmp_path, "sub-1_task-y_meg.fif")
    path.with_name("sub-1_task-x_split-01_meg.fif").unlink()
    with pytest.raises(InputError, match="no first piece leads to it"):
        select(tmp_path, modality="meg")


def test_emg_has_a_datatype_of_its_own(tmp_path):
    path = record(tmp_path, "sub-1_task-x_recording-left_emg.edf", SamplingFrequency=120)
    rows = [("name", "type"), ("C3", "EMG"), ("Cz", "EMG"), ("C4", "ACCEL")]
    write_table(path.with_name("sub-1_task-x_channels.tsv"), *rows)
    assert only(tmp_path, modality="emg").read().get_channel_types() == ["emg", "emg", "misc"]
    record(tmp_path, "sub-1_task-x_recording-right_emg.edf")
    with pytest.raises(InputError, match="are one recording"):
        select(tmp_path, modality="emg")


@pytest.mark.parametrize(
    ("rows", "codes"),
    [
        ([(0.25, "x"), (0.6, "press"), (1.25, "y"), (2.25, "x")], "xyx"),
        ([(10, "y"), (20, "x"), (30, "y")], "yxy"),
        ([(10, "y")], "aab"),
    ],
)
def test_an_epoched_set_takes_the_rows_that_describe_its_epochs(tmp_path, rows, codes):
    samples = np.random.default_rng(0).normal(0, 1e-5, (3, 2, 100))
    events = np.array([[25, 0, 1], [125, 0, 1], [225, 0, 2]])
    info = mne.create_info(["C3", "C4"], 100, "eeg")
    epochs = mne.EpochsArray(samples, info, events, -0.25, {"a": 1, "b": 2}, verbose="error")
    path = place(tmp_path, "sub-1_task-x_eeg.set")
    epochs.export(path, verbose="error")
    path.with_suffix(".json").write_text('{"RecordingType": "epoched", "RecordingDuration": 600}')
    write_table(path.with_name("sub-1_task-x_events.tsv"), ("onset", "trial_type"), *rows)
    write_table(path.with_name("sub-1_task-x_channels.tsv"), ("name", "type"), ("C4", "EOG"))
    survey, found = load_survey(only(tmp_path), posed(tmp_path))
    assert survey.types == ["eeg", "eog"]
    assert [event[::2] for event in found] == list(zip([0.25, 1.25, 2.25], codes, strict=True))


def test_a_run_without_events_is_refused_unless_its_file_has_them(tmp_path):
    record(tmp_path, "sub-1_task-x_run-1_eeg.edf")
    record(tmp_path, "sub-1_task-rest_run-01_eeg.edf", events=None)
    record(tmp_path, "sub-2_task-x_run-1_eeg.edf", events=None, raw=simulated_raw(0, seconds=6))
    assert [own.run for own in select(tmp_path).recordings] == ["1", "1", "1"]
    record(tmp_path, "sub-3_task-x_run-1_eeg.edf", events=None)
    with pytest.raises(InputError, match=r"No events\.tsv .* applies to sub-3"):
        select(tmp_path)
    write_table(tmp_path / "participants.tsv", ("participant_id", "qc"), ("sub-3", "bad"))
    assert len(select(tmp_path, where={"qc": {"without": "bad"}}).recordings) == 3


@given(st.lists(st.integers(1, 3), min_size=4, max_size=4))
def test_indices_are_numbers_however_they_are_padded(tmp_path_factory, widths):
    root, runs = tmp_path_factory.mktemp("bids"), (1, 2, 10)
    raw, made, table, listed = ([f"run-{run:0{width}}" for run in runs] for width in widths)
    for n, run in enumerate(runs):
        scan(place(root, f"sub-1_task-x_{raw[n]}_bold.nii"))
        write_table(place(root, f"sub-1_task-x_{table[n]}_events.tsv"), EVENTS[0], (run, 0, "a"))
        scan(place(root / "derivatives/p", f"sub-1_task-x_{made[n]}_desc-preproc_bold.nii"), run)
        about = json.dumps({"RepetitionTime": run})
        place(root, f"sub-1_task-x_{raw[n]}_bold.json").write_text(about)
    rows = [(f"func/sub-1_task-x_{listed[n]}_bold.nii", run) for n, run in enumerate(runs)]
    write_table(root / "sub-1/sub-1_scans.tsv", ("filename", "order"), *rows)
    scan(place(root, "sub-1_task-x_run-3_bold.nii"))
    selection = select(root, modality="fmri")
    assert [
        (own.events.read()[0].onset, int(own.columns["order"]), own.read().tr, own.caveats)
        for own in selection.recordings
    ] == [(run, run, run, ()) for run in runs]
    assert reasons(selection) == {"sub-1_task-x_run-3_bold.nii": "without a preprocessed version"}


def test_one_run_under_two_paddings_is_refused(tmp_path):
    record(tmp_path, "sub-1_task-x_run-1_eeg.edf")
    write_table(tmp_path / "sub-1/eeg/sub-1_task-x_run-01_events.tsv", *EVENTS[:2])
    with pytest.raises(InputError, match="differ, and both apply"):
        select(tmp_path)
    record(tmp_path, "sub-1_task-x_run-01_eeg.edf")
    with pytest.raises(InputError, match="are one recording"):
        select(tmp_path)


TIMINGS = [
    ((2, "sec"), {"RepetitionTime": 2}, 2, 0),
    ((720, "msec"), {"RepetitionTime": 0.72}, 0.72, 0),
    ((1, "unknown"), {"RepetitionTime": 2}, 2, 0),
    ((2000, "sec"), {"RepetitionTime": 2}, 2, 0),
    ((1, "sec"), {"RepetitionTime": 2}, 2, 1),
    ((2, "sec"), {"RepetitionTime": 2000}, 2, 1),
    ((1.2, "sec"), {"VolumeTiming": [0, 3, 6, 9, 12]}, 3, 0),
    ((2.5, "sec"), {"RepetitionTime": 2}, "the header of .* gives 2.5 s", 0),
    ((2, "sec"), {"RepetitionTime": "two"}, "no number above 0", 0),
    ((2, "sec"), {"VolumeTiming": [0, 2, 4, 8, 10]}, "unevenly timed, from 2 to 4 s", 0),
    ((2, "sec"), {"VolumeTiming": [0, 2, 4]}, "for the 5 volumes", 0),
    ((2, "sec"), {"VolumeTiming": [0, 3, 6, 9, 12], "RepetitionTime": 2}, "VolumeTiming of", 0),
]


@pytest.mark.parametrize(("header", "sidecar", "expected", "n_caveats"), TIMINGS)
@pytest.mark.parametrize("is_inherited", [False, True])
def test_the_timing_of_volumes_on_every_road(
    tmp_path, header, sidecar, expected, n_caveats, is_inherited
):
    name = "sub-1_task-x_desc-preproc_bold.nii"
    path = scan(place(tmp_path / "derivatives/p", name), *header)
    origin = tmp_path / "task-x_bold.json" if is_inherited else path.with_suffix(".json")
    origin.write_text(json.dumps(sidecar))
    write_table(place(tmp_path, "sub-1_task-x_events.tsv"), *EVENTS)
    write_table(tmp_path / "list.tsv", ("path", "subject"), (path.relative_to(tmp_path), 1))
    for source in (BIDS, {"pattern": "**/*.nii"}, {"manifest": "list.tsv"}):
        if isinstance(expected, str):
            with pytest.raises(InputError, match=expected):
                select(tmp_path, source, "fmri")
        else:
            run = only(tmp_path, source, "fmri")
            assert (run.read().tr, len(run.caveats)) == (expected, n_caveats)


def test_a_sidecar_changes_a_hash_only_if_it_changes_the_timing(tmp_path):
    source, path = {"pattern": "run.nii"}, scan(tmp_path / "run.nii", 1)
    contents = [only(tmp_path, source, "fmri").content]
    for text in ("[1, 2]", '{"RepetitionTime": 1}', '{"RepetitionTime": 2}'):
        path.with_suffix(".json").write_text(text)
        contents.append(only(tmp_path, source, "fmri").content)
    assert contents[0] == contents[1] == contents[2] != contents[3]
    assert only(tmp_path, source | {"tr": 3}, "fmri").read().tr == 3
    with pytest.raises(InputError, match="Give it in seconds"):
        select(tmp_path, source | {"tr": 2000}, "fmri")


@pytest.mark.parametrize(
    "source", [BIDS, {"pattern": "**/*.edf", "events": "sub-1_task-x_events.tsv"}]
)
def test_a_rate_or_length_that_contradicts_the_file(tmp_path, source):
    name = "sub-1_task-x_eeg.edf"
    record(tmp_path, name, SamplingFrequency=120.1, RecordingDuration=5.2)
    assert only(tmp_path, source).caveats == ()
    record(tmp_path, name, SamplingFrequency=128)
    with pytest.raises(InputError, match=r"SamplingFrequency of 128 Hz, but .* has 120 Hz"):
        select(tmp_path, source)
    path = record(tmp_path, name, RecordingDuration=60)
    with pytest.raises(InputError, match=r"RecordingDuration of 60 s, but .* lasts 6 s"):
        select(tmp_path, source)
    path.with_suffix(".json").rename(tmp_path / "task-x_eeg.json")
    assert "RecordingDuration" in only(tmp_path, source).caveats[0]
