"""Tables, sidecars and folders that would misplace events or people without a word."""

import json

import mne
import mne_bids
import nibabel
import numpy as np
import pandas as pd
import pytest

from cortally import InputError
from cortally.base.hashing import hash_file, hash_json
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.io import csv_recordings
from cortally.mlproject.data.io.edf import edf_timing
from cortally.mlproject.data.io.event_tables import check_drift, check_unit, read_event_file
from cortally.mlproject.data.io.formats import hash_recording
from cortally.mlproject.data.recording import ReadingCaveat
from tests.data import test_timestamps as sheets
from tests.data.test_bids_specification import EVENTS, only, place, reasons, record, scan, select
from tests.recordings import inventory_of, save, simulated_raw
from tests.simulated.folders import write_table

ONSETS = np.arange(2.0, 82, 2)


def events(onsets):
    return [Event(onset, 0.0, "ab"[n % 2]) for n, onset in enumerate(onsets)]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Zeit (s)", sheets.TIMES),
        ("時間", sheets.TIMES + 50),
        ("epoch", sheets.UNIX + sheets.TIMES),
        ("frame", sheets.ROWS + 5000),
    ],
)
def test_a_clock_is_found_under_any_name(tmp_path, name, values):
    rows = sheets.sheet(**{name: values, "battery": 100 - sheets.ROWS // 500})
    assert sheets.read(tmp_path, rows).n_times == sheets.N_ROWS
    with pytest.warns(ReadingCaveat, match="interpolated"):
        raw = sheets.read(tmp_path, rows[rows.index % 100 != 57])
    np.testing.assert_allclose(raw.get_data()[0], sheets.TIMES, atol=1e-9)


def test_a_first_row_without_a_timestamp_hides_no_lost_sample(tmp_path):
    rows = sheets.sheet(time=np.r_[np.nan, sheets.TIMES[1:]])
    with pytest.warns(ReadingCaveat, match="interpolated"):
        raw = sheets.read(tmp_path, rows.drop(300))
    np.testing.assert_allclose(raw.get_data()[0], sheets.TIMES, atol=1e-9)


def test_a_table_s_clock_comes_from_the_same_reading_as_the_samples(tmp_path, monkeypatch):
    opened, read_text = [], csv_recordings.read_text
    monkeypatch.setattr(
        csv_recordings, "read_text", lambda path, **k: opened.append(path) or read_text(path, **k)
    )
    sheets.cut(tmp_path, sheets.sheet(time=sheets.TIMES + 1234.5))
    assert len(opened) == 2 * 3  # Each of three files is surveyed, and then preprocessed.


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["375", "25.000", "240.025"], ["375", "25000", "240025"]),
        (["375", "25,000", "1,240,025"], ["375", "25000", "1240025"]),
        (["375.000", "812.000", "900.000"], ["375", "812", "900"]),
        (["375.125", "25000.250", "240025.500"], ["375.125", "25000.250", "240025.500"]),
    ],
)
def test_samples_may_be_grouped_in_thousands(tmp_path, written, read):
    write_table(tmp_path / "a.tsv", ("onset", "sample"), *enumerate(written))
    assert [event.get("sample") for event in read_event_file(tmp_path / "a.tsv")] == read


def test_onsets_in_minutes_are_refused():
    check_unit(events(ONSETS), 100, 84)
    check_unit(events(ONSETS), 100, 8 * 3600)
    with pytest.raises(InputError, match=r"first 1\.33 of its 84 s, as if they counted minutes"):
        check_unit(events(ONSETS / 60), 100, 84)


@pytest.mark.parametrize("tr", [1.5, 2, 3])
@pytest.mark.parametrize("step", [3, 20])
def test_onsets_in_volumes_are_refused_until_a_crop_ends_the_run(tmp_path, tr, step):
    def n_windows(onsets, crop=None):
        rows = ((onset, "ab"[n % 2]) for n, onset in enumerate(onsets))
        write_table(tmp_path / "events.tsv", ("onset", "trial_type"), *rows)
        source = {"pattern": "sub-{subject}.nii", "events": "events.tsv", "tr": tr}
        settings = {"modality": "fmri", "window": {"start": 0, "duration": 3}}
        return len(inventory_of(tmp_path, {"source": source, "crop": crop}, **settings).examples)

    for n, run in enumerate(np.random.default_rng(0).normal(100, size=(3, 2, 2, 2, 200))):
        nibabel.Nifti1Image(run, np.eye(4)).to_filename(tmp_path / f"sub-{n}.nii")
    volumes = np.arange(4, 190, step)
    assert n_windows(volumes * tr) == n_windows(volumes + 0.25) == 3 * len(volumes)
    with pytest.raises(InputError, match="as if they counted volumes"):
        n_windows(volumes)
    assert n_windows(volumes, crop=[0, 210]) == 3 * len(volumes)


def test_a_table_may_correct_the_recording_s_events_but_not_drift_from_them():
    delays = np.random.default_rng(0).uniform(0.2, 0.9, len(ONSETS))
    for corrected in (ONSETS, ONSETS + 0.5, ONSETS + delays, ONSETS[5:]):
        check_drift(events(corrected), events(ONSETS))
    with pytest.raises(InputError, match=r"drifts from its own events, by \+1\.87 s"):
        check_drift(events(ONSETS * 256 / 250), events(ONSETS))


def people(folder, condition, *cells):
    names = [f"p{n}" for n in range(len(cells))]
    for name in names:
        (folder / f"{name}.edf").write_text(name)
    pd.DataFrame({"subject": names, "x": cells}).to_csv(folder / "people.csv", index=False)
    source = {"pattern": "{subject}.edf", "participants": "people.csv"}
    return [one.columns["x"] for one in select(folder, source, where={"x": condition}).recordings]


@pytest.mark.parametrize(
    ("name", "near"),
    [
        ("bad", "bad (noisy)"),
        ("bad", "Bad?"),
        ("excluded", "exclude"),
        ("patient", "patiant"),
        ("yes", "1"),
        ("0", "no"),
    ],
)
def test_a_value_that_may_be_the_named_one_is_not_kept_in_silence(tmp_path, name, near):
    with pytest.raises(InputError, match="is nearly"):
        people(tmp_path, {"without": [name]}, name, near, "ok")
    assert people(tmp_path, {"without": [name, near]}, name, near, "ok") == ["ok"]
    assert people(tmp_path, {"only": [near, "ok"]}, near, "ok", "else") == [near, "ok"]


def test_other_words_are_no_slips(tmp_path):
    others = ["inpatient", "patient_b", "not bad", "badge", "site_e"]
    names = ["patient", "bad", "site_a"]
    assert people(tmp_path, {"without": names}, *names, *others) == others


def test_a_condition_may_be_a_yaml_truth(tmp_path):
    assert people(tmp_path, True, "TRUE", "no", "yes") == ["TRUE", "yes"]
    assert people(tmp_path, {"without": [True]}, "TRUE", "no", "yes") == ["no"]


def test_exclude_takes_a_path_from_the_folder(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.edf").write_text(name)
    assert only(tmp_path, {"pattern": "{subject}.edf", "exclude": ["./a.edf"]}).subject == "b"


def test_misplaced_files_and_empty_folders_of_bids_are_counted(tmp_path):
    record(tmp_path, "sub-1_task-x_eeg.edf")
    (tmp_path / "sub-2/anat").mkdir(parents=True)
    strays = ["sub-1/eeg/sub-1_task-y.edf", "sub-3/day1/eeg/sub-3_task-x_eeg.edf"]
    for name in (*strays, "sub-1/emg/sub-1_task-x_emg.edf"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert reasons(select(tmp_path)) == {
        "sub-1_task-y.edf": "not named or placed as BIDS requires",
        "sub-3_task-x_eeg.edf": "not named or placed as BIDS requires",
        **dict.fromkeys("23", "with a folder, but no eeg recording"),
    }


def test_a_recording_in_another_subject_s_folder_is_refused(tmp_path):
    record(tmp_path, "sub-1_task-x_eeg.edf")
    save(simulated_raw(1), tmp_path / "sub-2/eeg/sub-1_task-y_eeg.edf")
    with pytest.raises(InputError, match="named for the subject '1', but lies in sub-2"):
        select(tmp_path)


def test_channels_of_no_stated_type_keep_the_file_s(tmp_path):
    path = record(tmp_path, "sub-1_task-x_eeg.edf")
    rows = [(name, "n/a") for name in ("C3", "Cz", "C4")]
    write_table(path.with_name("sub-1_task-x_channels.tsv"), ("name", "type"), *rows)
    assert only(tmp_path).read().get_channel_types() == ["eeg"] * 3


@pytest.mark.filterwarnings("ignore")
def test_a_brainvision_recording_has_mne_bids_s_positions_and_the_hash_of_its_files(tmp_path):
    raw = simulated_raw(0, seconds=6).set_montage("biosemi64")
    path = mne_bids.BIDSPath("1", task="x", datatype="eeg", root=tmp_path)
    path = mne_bids.write_raw_bids(raw, path, format="BrainVision", allow_preload=True)
    ours, theirs = only(tmp_path).read(), mne_bids.read_raw_bids(path)
    assert not mne.utils.object_diff(ours.info["chs"], theirs.info["chs"])
    assert np.isfinite(ours.info["chs"][0]["loc"][:3]).all()
    files = [path.fpath.with_suffix(ending) for ending in (".vhdr", ".eeg", ".vmrk")]
    assert hash_recording(path.fpath) == hash_json(list(map(hash_file, files)))


def test_a_run_that_lost_its_first_volumes_needs_its_own_events(tmp_path):
    raw = scan(place(tmp_path, "sub-1_task-x_run-01_bold.nii"))
    write_table(raw.with_name("sub-1_task-x_run-01_events.tsv"), *EVENTS)
    path = scan(place(tmp_path / "derivatives/prep", "sub-1_task-x_run-1_desc-preproc_bold.nii"))
    assert only(tmp_path, modality="fmri").read().samples.shape == (8, 5)
    nibabel.load(raw).slicer[..., 2:].to_filename(path)
    with pytest.raises(InputError, match=r"has 3 volumes, and the raw run .* has 5"):
        select(tmp_path, modality="fmri")
    write_table(path.with_name("sub-1_task-x_run-1_events.tsv"), *EVENTS)
    assert only(tmp_path, modality="fmri").read().samples.shape == (8, 3)


def test_slices_must_fit_in_the_repetition_time(tmp_path):
    path = scan(place(tmp_path, "sub-1_task-x_bold.nii"), tr=1)
    write_table(path.with_name("sub-1_task-x_events.tsv"), *EVENTS)

    def tr(slices):
        sidecar = {"RepetitionTime": 1, "SliceTiming": slices}
        path.with_suffix(".json").write_text(json.dumps(sidecar))
        return only(tmp_path, modality="fmri").read().tr

    assert tr([0, 0.5]) == tr([0, 500]) == 1
    with pytest.raises(InputError, match=r"SliceTiming of up to 1\.5 s"):
        tr([0, 1.5])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", ["bdf/test.bdf", "edf/test_uneven_samp.edf", "edf/test_edf_stim_channel.edf"]
)
def test_the_timing_of_a_real_edf_header_is_mne_s(real_data, name):
    raw = mne.io.read_raw(real_data / "formats" / name)
    sfreq = raw.info["sfreq"]
    assert edf_timing(real_data / "formats" / name) == pytest.approx((sfreq, raw.n_times / sfreq))
