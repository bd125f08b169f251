"""The same samples are found wherever they lie, and different samples never are."""

import mne
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, sosfiltfilt

import cortally
from cortally.base.errors import RecordingError
from cortally.catalog import read_task
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.examples.repeats import find_landmarks
from tests.recordings import inventory_of, save, simulated_raw

CHANGES = {
    "none": lambda x: x,
    "baseline": lambda x: x - x[..., :10].mean(-1, keepdims=True),
    "z-score": lambda x: (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True),
}


def hashes(samples, sfreq=200, n_epochs=0):
    return find_landmarks(np.float32(samples).astype(float), sfreq, n_epochs)[:, 1]


def of_epochs(windows):
    return hashes(np.hstack(list(windows)), n_epochs=len(windows))


def inventory_of_arrays(folder, windows, **keys):
    targets = np.arange(len(windows)) % 2
    task = cortally.task_from_arrays(windows, targets, folder / "t", sfreq=200, unit="uV", **keys)
    return audited_splits(read_task(task).problems()[0], None)[0]


@given(st.integers(0, 999), st.integers(1, 4), st.sampled_from(list(CHANGES)), st.integers(0, 100))
def test_windows_that_overlap_by_half_or_more_share_landmarks(seed, n_channels, change, shift):
    signal = np.random.default_rng(seed).normal(size=(8, n_channels, 300)) + 3
    first, second = (CHANGES[change](signal[..., at : at + 200]) for at in (0, shift))
    assert np.isin(of_epochs(first), of_epochs(second[::-1])).sum() >= 8


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.integers(1, 4),
    st.sampled_from([(200, 80), (1000, 30), (1000, 2), (2000, 0.5)]),
    st.sampled_from([0, 0.01, 0.5, 2]),
    st.sampled_from([0, 100]),
)
def test_no_landmark_repeats_in_smooth_coarse_or_humming_noise(seed, n_channels, band, step, hum):
    (sfreq, edge), rng = band, np.random.default_rng(seed)
    noise = sosfiltfilt(butter(4, edge, fs=sfreq, output="sos"), rng.normal(size=(4, 100_000)))
    signal = (0.1 * noise + noise[0])[:n_channels] / noise.std()
    mains = 50.013 if step else 50  # At exactly 50 Hz, coarse epochs of hum would be equal.
    signal += hum * np.sin(2 * np.pi * mains * np.arange(100_000) / sfreq)
    found = hashes(np.round(signal / step) if step else signal, sfreq, n_epochs=100)
    assert len(set(found)) == len(found)


@pytest.mark.parametrize("change", CHANGES)
def test_shuffled_sliding_windows_are_refused_or_dropped(tmp_path, change):
    rng = np.random.default_rng(0)
    signal, starts = rng.normal(size=(5, 12_100)), rng.permutation(120) * 100
    windows = CHANGES[change](np.array([signal[:, at : at + 200] for at in starts]))
    with pytest.raises(RecordingError, match="another part has samples of"):
        inventory_of_arrays(tmp_path / "a", windows, subjects=np.arange(120) % 6)
    split = inventory_of_arrays(tmp_path / "b", windows).split
    distances = abs(starts[split.train, None] - starts[split.test])
    assert distances.min() >= 200
    assert len(split.test) == 24
    apart = windows[np.argsort(starts)][::2]
    assert len(inventory_of_arrays(tmp_path / "c", apart).split.refit) == 48


@pytest.mark.parametrize("n_times", [12, 200])
def test_one_oversampled_row_is_refused(tmp_path, n_times):
    windows = np.random.default_rng(0).normal(size=(60, 4, n_times))
    windows[-2] = windows[4]
    with pytest.raises(RecordingError, match="another part has a copy of 1 window"):
        inventory_of_arrays(tmp_path, windows)


def test_overlapping_pieces_of_one_recording_under_two_subjects_are_refused(tmp_path):
    whole = simulated_raw(0, seconds=130)

    def cut(step):
        for n in range(3):
            save(whole.copy().crop(n * step, n * step + 39), tmp_path / f"patient-{n}.fif")
        return inventory_of(tmp_path)

    assert len(cut(40.5).split.test) > 20
    with pytest.raises(
        RecordingError, match=r"fif: another part has (a copy|samples) of \d+ windows"
    ):
        cut(30)


def test_shuffled_epochs_keep_their_times(tmp_path):
    raw = simulated_raw(0)
    epochs = mne.Epochs(raw, tmin=0, tmax=1.6, baseline=None, preload=True, verbose="error")
    shuffled = epochs[np.random.default_rng(0).permutation(len(epochs))]
    task = cortally.task_from_epochs(shuffled, tmp_path / "t")
    inventory = audited_splits(read_task(task).problems()[0], None)[0]
    train, test = (inventory.examples.clock[getattr(inventory.split, p)] for p in ("train", "test"))
    assert train.max() + 1.6 < test.min()
    assert len(train) >= 14
