"""Coarse, clipped and broken signals keep the windows that they should, and no others."""

import mne
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.signal import butter, sosfiltfilt

import cortally
from cortally.base.errors import RecordingError
from cortally.catalog import Preprocessing, read_task
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.io.stretches import find_holes
from cortally.mlproject.data.windows.preprocessing import preprocess
from cortally.mlproject.data_check import look_over
from tests.data.test_recorded import findings_of, with_channel, write
from tests.recordings import UNFILTERED, inventory_of, simulated_raw, windows_of, write_task

pytestmark = pytest.mark.filterwarnings("ignore::cortally.base.errors.CortallyWarning")

CLEAN = "note: No subject is both fitted on and tested."
N_TIMES = 44 * 120


def smooth(seed, n_channels, sfreq, edge):
    noise = np.random.default_rng(seed).normal(size=(n_channels, 60_000))
    signal = sosfiltfilt(butter(2, edge, fs=sfreq, output="sos"), 0.2 * noise + noise[0])
    return signal / signal.std()


@settings(max_examples=30)
@example(0, 8, (100, 30), 1)
@example(2, 1, (1000, 10), 0.02)
@given(
    st.integers(0, 999),
    st.sampled_from([1, 2, 8]),
    st.sampled_from([(100, 30), (500, 30), (1000, 10)]),
    st.sampled_from([1e-9, 0.02, 0.3, 1]),
)
def test_a_smooth_coarse_signal_has_only_the_hole_that_was_planted(seed, n_channels, band, step):
    signal, sfreq = np.round(smooth(seed, n_channels, *band) / step), band[0]
    assert not find_holes(list(signal), sfreq)
    signal[:, 4 * sfreq : 9 * sfreq] = 0
    np.testing.assert_allclose(find_holes(list(signal), sfreq), [(4, 9)], atol=0.3)


@pytest.mark.parametrize("step", [1e-9, 0.05])
def test_many_dropouts_of_all_lengths_do_not_pass_for_chance(step):
    signal = np.round(smooth(0, 1, 250, 30) / step)
    planted = [(280 * n + 50, 280 * n + 53 + n % 100) for n in range(200)]
    for first, stop in planted:
        signal[:, first:stop] = signal[:, [first]]
    starts = np.round(np.multiply(find_holes(list(signal), 250), 250))[:, 0]
    assert all(abs(starts - first).min() <= 3 for first, stop in planted if stop - first > 50)


@pytest.mark.parametrize("n_channels", [1, 2, 4])
def test_clipping_is_no_hole_unless_it_lasts(n_channels):
    signal = smooth(0, n_channels, 100, 1).clip(-1, 1.2)
    signal[:, 5000:5100] = 1.2
    assert not find_holes(list(signal), 100)
    signal[:, 9000:9500] = 1.2
    np.testing.assert_allclose(find_holes(list(signal), 100), [(90, 95)], atol=1)


@given(st.integers(0, 999), st.integers(1, 8), st.integers(3, 12))
def test_a_few_zeros_on_all_channels_are_a_hole(seed, n_channels, length):
    signal = np.random.default_rng(seed).normal(size=(n_channels, 5000))
    for first in (700, 2000):
        signal[:, first : first + length] = 0
    holes = np.multiply(find_holes(list(signal), 500), 500)
    np.testing.assert_allclose(holes, [(700, 700 + length), (2000, 2000 + length)])


@pytest.mark.filterwarnings("ignore:filter_length")
@pytest.mark.parametrize("n_samples", [1, 2, 5, 300])
def test_a_short_stretch_is_filtered_without_a_step_at_its_ends(n_samples):
    raw = simulated_raw(0, sfreq=1000, seconds=12).apply_function(lambda x: x + 1e-2)
    keys = Preprocessing(**UNFILTERED | {"notch": (50,), "lowpass": 40, "sfreq": 100})
    signal = preprocess(raw, keys, stretches=[(0, n_samples / 1000), (1, 12)])
    np.testing.assert_allclose(signal[:, : n_samples // 10], 1e-2, atol=1e-4)
    np.testing.assert_allclose(signal[:, 100:1200], 1e-2, atol=1e-4)


@pytest.mark.parametrize(
    ("samples", "sign"),
    [
        (lambda noise: noise + (np.arange(N_TIMES) % 180 < 3) * 3.3, "a thousand times"),
        (lambda noise: (np.arange(N_TIMES) > 2500) * 2e-6, "jump between levels"),
    ],
)
def test_a_noisy_trigger_and_a_single_step_are_refused_and_then_stored(tmp_path, samples, sign):
    rng = np.random.default_rng(0)
    write(tmp_path, lambda raw: with_channel(raw, "X1", samples(rng.normal(size=N_TIMES) * 1e-5)))
    with pytest.raises(RecordingError, match=f"the channels X1 are typed as EEG.*{sign}"):
        inventory_of(tmp_path)
    assert sign in "".join(inventory_of(tmp_path, {"channels": {"allow": "X1"}}).caveats)


def test_foreign_channels_may_outnumber_the_others_and_dead_ones_accuse_nobody(tmp_path):
    rng = np.random.default_rng(0)

    def with_four(size):
        def add(raw):
            for name in "WXYZ":
                with_channel(raw, name, rng.normal(size=N_TIMES) * size)
            return raw

        write(tmp_path, add)
        return findings_of(tmp_path)

    assert "the channels W, X, Y, Z are typed as EEG but have over a thousand" in with_four(0.1)
    assert "error" not in with_four(1e-12)


def test_a_channel_that_is_not_kept_does_not_pass_through_a_projector_unasked(tmp_path):
    def referenced(raw):
        with_channel(raw, "X1", np.arange(raw.n_times) % 7)
        return raw.set_eeg_reference(projection=True, verbose="error")

    write(tmp_path, referenced)
    with pytest.raises(RecordingError, match=r"X1 .* through the stored projectors"):
        inventory_of(tmp_path, {"channels": {"keep": ["C3", "C4"]}})
    write(tmp_path, lambda raw: raw.set_eeg_reference(projection=True, verbose="error"))
    windows = windows_of(tmp_path, {"channels": {"keep": ["C3"]}}, preprocessing=UNFILTERED)
    raw = simulated_raw(0).set_eeg_reference(verbose="error")
    np.testing.assert_allclose(windows.samples[0], raw.get_data([0], 120, 240), atol=1e-11)


def test_coarse_channels_are_neither_saturated_nor_triggers(tmp_path):
    sizes = np.array([[0.25], [0.5], [1.5]])
    rng = np.random.default_rng(0)

    def coarse(raw):
        raw[:, :] = np.round(rng.normal(size=(3, N_TIMES)) * sizes) * 1e-5
        return raw

    write(tmp_path, coarse)
    assert findings_of(tmp_path) == CLEAN


def test_a_channel_that_drops_out_alone_is_named(tmp_path):
    def drop_out(raw):
        raw[1, 1000:1600] = 0
        return raw

    write(tmp_path, drop_out)
    assert "the channels Cz are zero in over 5% of their samples" in findings_of(tmp_path)


def test_a_copy_of_a_coarse_window_is_refused(tmp_path):
    windows = np.random.default_rng(0).integers(-1, 2, (60, 4, 50)).astype(float)

    def inventory(name):
        task = cortally.task_from_arrays(
            windows, [0, 1] * 30, tmp_path / name, sfreq=200, unit="uV"
        )
        return audited_splits(read_task(task).problems()[0], None)[0]

    assert len(inventory("clean").split.refit) == 48
    windows[-2] = windows[4]
    with pytest.raises(RecordingError, match="another part has a copy of 1 window"):
        inventory("copied")


def test_markers_after_the_end_of_a_file_are_in_the_account(tmp_path):
    for n in range(3):
        mne.export.export_raw(tmp_path / f"patient-{n}.vhdr", simulated_raw(n), verbose="error")
    with (tmp_path / "patient-0.vmrk").open("a") as file:
        file.writelines(f"Mk{90 + n}=Comment,a,{9000 + n},1,0\n" for n in range(2))
    own = {"source": {"pattern": "patient-{subject}.vhdr"}, "labels": {"events": ["*a", "*b"]}}
    overview = look_over(read_task(write_task(tmp_path / "t.yaml", own)).problems()[0], None)
    assert overview.events[["found", "used", "dropped"]].sum().tolist() == [86, 84, 2]
    assert "some annotations lie outside" in overview.findings[0].public


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"metric": "pearsonr"}, "metric 'pearsonr'"),
        ({"dataset": {"montage": "cap"}}, "Unknown montage 'cap'"),
        ({"training": {"monitor": "best"}}, "Unknown monitor 'best'"),
        ({"metric": "subject/bal_acc"}, "needs one target for each subject"),
        ({"models": {"handcrafted": {"preprocessing": {"highpass": 0.01}}}}, "band-pass filter"),
        ({"models": {"ridge": {"preprocessing": {"sfreq": 1}}}}, "too few samples"),
    ],
)
def test_check_refuses_what_a_run_of_the_baselines_would(lab, keys, said):
    write(lab.folder, lambda raw: raw)
    write_task(lab.folder / "task.yaml", **keys)
    checked = lab.cortally("check task.yaml")
    assert checked.status == 2
    assert said in " ".join(checked.out.split())
    assert lab.cortally("run task.yaml -m handcrafted ridge eegnet --seeds 1").status == 2


@pytest.mark.parametrize("conventions", ["mne", "neuralbench"])
def test_the_level_of_a_flat_channel_does_not_tell_the_recording(tmp_path, conventions):
    write(tmp_path, lambda raw: with_channel(raw, "O1", np.full(N_TIMES, raw.first_samp * 1e-6)))
    keys = UNFILTERED | {"sfreq": None}
    windows = windows_of(tmp_path, preprocessing=keys, conventions=conventions)
    assert windows.samples.load().any(axis=(0, 2)).tolist() == [True, True, True, False]


@pytest.mark.parametrize("name", ["edge", "Edges"])
def test_a_class_whose_name_mne_takes_for_a_break_is_filtered_too(tmp_path, name):
    def rename(raw):
        raw.annotations.rename({"a": name})
        return raw.apply_function(lambda x: x + 1e-2)

    write(tmp_path, rename)
    keys = UNFILTERED | {"highpass": 1}
    windows = windows_of(tmp_path, {"labels": {"events": [name, "b"]}}, preprocessing=keys)
    assert len(windows.targets) == 84
    assert abs(windows.samples.load()).max() < 1e-3


def test_a_stored_caveat_is_a_note_of_each_single_analysis():
    scores = pd.DataFrame({"model": [*"xxyy"], "dataset": [*"abab"], "score": [0.6, 0.7, 0.8, 0.9]})
    table = scores.assign(metric="acc", caveat=["One.\nTwo.", None] * 2)
    assert cortally.load_df(table).aggregate_ranking().notes[-2:] == ("One.", "Two.")
