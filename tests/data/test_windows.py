import shutil

import mne
import numpy as np
import pytest
from sklearn.preprocessing import robust_scale

from cortally import CortallyWarning, InputError
from cortally.catalog import Preprocessing, Window
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.examples.placement import window_onsets
from cortally.mlproject.data.windows.preprocessing import cut, notch_frequencies, preprocess
from tests.recordings import UNFILTERED, inventory_of, save, simulated_raw, windows_of, write_folder

pytestmark = pytest.mark.quick


def test_preprocessing_equals_the_protocol_done_by_hand():
    raw = simulated_raw(0, sfreq=250)
    by_hand = raw.copy().notch_filter([50, 60, 100, 120]).filter(0.1, 75).resample(120)
    expected = robust_scale(by_hand.get_data(), axis=1)
    np.testing.assert_allclose(preprocess(raw, Preprocessing()), expected, atol=1e-5)


def test_notches_stop_below_nyquist_and_at_300_hz():
    assert notch_frequencies((50, 60), 120) == [50]
    assert notch_frequencies((60,), 2000) == [60, 120, 180, 240, 300]


@pytest.mark.parametrize(
    ("window", "duration", "count"),
    [
        (Window(duration=5, stride=5), 30, 6),
        (Window(duration=5, stride=5), 29, 5),
        (Window(duration=5, stride=5, keep_partial=True), 29, 6),
        (Window(duration=2.1, stride=2.1), 10.5, 5),
        (Window(start=-1, duration=3, stride=1, keep_partial=True), 1, 2),
        (Window(duration=5), 0, 1),
    ],
)
def test_window_counts(window, duration, count):
    assert len(window_onsets(Event(7, duration, "a"), window)) == count


def test_a_cut_is_padded_then_scaled_then_baselined():
    signal = np.array([[1, 2, 3, 4]], np.float32)
    assert cut(signal, 2, Window(duration=4), 1).tolist() == [[3, 4, 0, 0]]
    window = Window(duration=4, baseline=(0, 2))
    assert cut(signal, -1, window, 1, factor=10).tolist() == [[-5, 5, 15, 25]]


@pytest.mark.parametrize(
    ("suffix", "sfreq", "first_samp", "crop", "triggers"),
    [
        (".edf", 160, 0, None, False),
        (".fif", 250, 1234, None, False),
        (".fif", 250, 1234, [1.2, 40], False),
        (".fif", 500, 777, [2, None], True),
    ],
)
def test_a_response_lies_where_it_was_planted(tmp_path, suffix, sfreq, first_samp, crop, triggers):
    for subject in range(3):
        raw = simulated_raw(subject, sfreq, first_samp=first_samp)
        if triggers:
            events, _ = mne.events_from_annotations(raw, {"a": 1, "b": 2})
            info = mne.create_info(["STI 014"], sfreq, "stim")
            stim = mne.io.RawArray(np.zeros((1, raw.n_times)), info, first_samp=first_samp)
            raw.set_annotations(None).add_channels([stim], force_update_info=True).add_events(
                events
            )
        save(raw, tmp_path / f"patient-{subject}{suffix}")
    labels = {"events": {"1": "a", "2": "b"} if triggers else ["a", "b"]}
    windows = windows_of(
        tmp_path, {"crop": crop, "labels": labels}, window={"start": -0.2, "duration": 1}
    )
    assert windows.samples.shape[1:] == (3, 120)
    for target, channel in ((0, 0), (1, 2)):
        evoked = windows.samples[windows.targets == target, channel].mean(axis=0)
        # 0.3 s after the event is sample 60 of a window that starts at -0.2 s.
        assert np.average(np.arange(45, 76), weights=evoked[45:76]) == pytest.approx(60, abs=0.5)
        assert evoked[60] > 3


def test_channels_are_aligned_by_name(tmp_path):
    spellings = [("C3", "T7", "C4"), ("c4..", "EEG C3-REF", "T3"), ("C3", "C4")]
    raws = [simulated_raw(seed, channels=names) for seed, names in enumerate(spellings)]
    for subject, raw in enumerate(raws):
        save(raw, tmp_path / f"patient-{subject}.fif")
    with pytest.warns(CortallyWarning, match="patient-2.fif: the channels T7 are absent"):
        windows = windows_of(tmp_path, preprocessing=UNFILTERED)
    assert windows.channels == ("T7", "C3", "C4")
    second, third = windows.samples[28], windows.samples[56]
    np.testing.assert_allclose(second, raws[1].get_data()[[2, 1, 0], 120:240], rtol=1e-5)
    assert not third[0].any()


def test_labels_from_file_names(tmp_path):
    for seed, name in enumerate(f"{s}_{label}.edf" for s in "123" for label in ("eo", "ec", "x")):
        save(simulated_raw(seed), tmp_path / name)
    (tmp_path / "._1_eo.edf").write_text("left by macOS")
    dataset = {
        "source": {"pattern": "{subject}_{label}.edf"},
        "labels": {"files": {"eo": "open", "ec": "closed"}},
    }
    with pytest.warns(CortallyWarning, match="Left out 3 recordings"):
        windows = windows_of(tmp_path, dataset, window={"duration": 10, "stride": 10})
    assert windows.classes == ("closed", "open")
    assert windows.targets.tolist() == ([0] * 4 + [1] * 4) * 3


def test_clamping_applies_on_reading_and_shares_the_cache(tmp_path):
    write_folder(tmp_path)
    free = windows_of(tmp_path, preprocessing={"clamp": None})
    clamped = windows_of(tmp_path, preprocessing={"clamp": 2})
    assert free.samples.path == clamped.samples.path
    assert clamped.take(np.arange(20)).max() == 2 < free.take(np.arange(20)).max()


def test_the_protocol_follows_content_and_not_paths(tmp_path):
    first = write_folder(tmp_path / "first")
    protocol = inventory_of(first).protocol
    moved = shutil.copytree(first, tmp_path / "moved")
    assert inventory_of(moved).protocol == protocol
    same = {"metric": "acc", "window": {"start": 0.0, "duration": 1.0}, "description": "new"}
    assert inventory_of(moved, **same).protocol == protocol
    changed = [
        inventory_of(moved, window={"duration": 0.9}),
        inventory_of(moved, split={"test": 0.4}),
        inventory_of(moved, version=2),
        inventory_of(moved, {"channels": {"drop": ["Cz"]}}),
        inventory_of(moved, {"labels": {"events": {"a": "b", "b": "a"}}}),
    ]
    save(simulated_raw(99), moved / "patient-771.edf")
    assert len({protocol, inventory_of(moved).protocol, *(i.protocol for i in changed)}) == 7


def test_a_changed_marker_file_changes_the_recording(tmp_path, real_data):
    from cortally.mlproject.data.io.formats import hash_recording

    folder = shutil.copytree(
        real_data / "formats/brainvision", tmp_path / "copy", copy_function=shutil.copyfile
    )
    hashes = [hash_recording(folder / "test.vhdr")]
    for part, old, new in (("test.vmrk", b"S253", b"S254"), ("test.eeg", b"\0", b"\1")):
        (folder / part).write_bytes((folder / part).read_bytes().replace(old, new, 1))
        hashes.append(hash_recording(folder / "test.vhdr"))
    assert len(set(hashes)) == 3


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ({"source": {"pattern": "*.bdf"}}, "No file in .* holds: patient-771.edf"),
        ({"source": {"pattern": "patient-{subjet}.edf"}}, "Did you mean 'subject'"),
        ({"source": {"pattern": "patient-{subject}*.edf"}}, "unclear where it ends"),
        ({"labels": {"events": ["a", "B"]}}, "the event 'B'. Their events are: 'a', 'b'"),
        ({"channels": {"drop": ["ECG"]}}, "Unknown channel 'ECG'"),
        ({"crop": [0, 10]}, "patient-771.edf: it lasts 10.0 s.*highpass"),
    ],
)
def test_a_task_that_does_not_fit_its_files_is_explained(tmp_path, dataset, message):
    with pytest.raises(InputError, match=message):
        windows_of(write_folder(tmp_path, 3), dataset)


def test_faulty_recordings_are_named(tmp_path):
    write_folder(tmp_path, 3)
    raw = simulated_raw(4)
    raw[1] = 1e-4
    save(raw, tmp_path / "patient-4.fif")
    for _ in range(2):  # The second time from the cache.
        with pytest.warns(CortallyWarning, match="patient-4.fif: the channels Cz are flat"):
            assert not windows_of(tmp_path).samples[0, 1].any()
    raw[2, 5] = np.nan
    save(raw, tmp_path / "patient-4.fif")
    with pytest.raises(InputError, match=r"patient-4\.fif: the channels C4 hold NaN"):
        windows_of(tmp_path)
    (tmp_path / "patient-4.fif").unlink()
    shutil.copy(tmp_path / "patient-771.edf", tmp_path / "patient-9.edf")
    with pytest.raises(InputError, match=r"patient-9\.edf and patient-771\.edf have the same"):
        windows_of(tmp_path)
    source = {"pattern": "patient-{subject}.*", "exclude": ["patient-9.edf", "*.fif"]}
    assert len(inventory_of(tmp_path, {"source": source}).examples.recordings) == 3


def test_one_subject_under_two_spellings_is_refused(tmp_path):
    save(simulated_raw(9), write_folder(tmp_path, 3) / "patient-0772.edf")
    with pytest.raises(InputError, match="differ only in case or leading zeros"):
        inventory_of(tmp_path)


def test_a_crop_keeps_the_rest_of_an_event_that_it_cuts(tmp_path):
    for subject in range(3):
        raw = simulated_raw(subject).set_annotations(mne.Annotations([0, 15], 15, ["a", "b"]))
        save(raw, tmp_path / f"patient-{subject}.fif")
    windows = windows_of(tmp_path, {"crop": [1, 44]}, window={"duration": 1, "stride": 1})
    assert np.bincount(windows.targets).tolist() == [3 * 14, 3 * 15]
