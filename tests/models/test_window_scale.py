"""The amplitudes that a logged model takes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.window_scale import margins, problems
from cortally.catalog import Preprocessing, read_task
from cortally.catalog.settings import FMRI_PREPROCESSING
from cortally.mlproject.logged.scale import Amplitudes, Limits, TrainingScale
from tests.public_layouts import write_kalunga

pytestmark = pytest.mark.quick

SCALED, UNSCALED = Preprocessing(), Preprocessing(scaler=None, clamp=None)


def noise(size=1.0, shape=(16, 8, 100), seed=0):
    return np.float32(size * np.random.default_rng(seed).normal(size=shape))


def limits_of(training, settings, modality="eeg"):
    return Limits.of(TrainingScale.of(Amplitudes.of([training], modality)), settings, modality)


def refused(limits, windows, modality="eeg"):
    return limits.outside(Amplitudes.of([windows], modality))


def test_amplitudes_by_hand():
    """The deviations from the median of 0, 1, 2, 3, 100 are 2, 1, 0, 1, 98, whose median is 1."""
    window = np.outer([1, 2, 0, 3, 4, 5], [0, 1, 2, 3, 100]) + 7.0
    amplitudes = Amplitudes.of([np.stack([window, np.ones_like(window)])], "eeg")
    np.testing.assert_array_equal(amplitudes, [[3, np.nan], [4, np.nan]])


@given(st.integers(-15, 6), st.sampled_from([-6, -4, -2, 2, 4, 6]), st.integers(0, 99))
def test_only_the_ratio_to_the_training_decides(unit, error, seed):
    """The smallest units are those of MEG, in tesla."""
    limits = limits_of(noise(10.0**unit), UNSCALED)
    assert not refused(limits, noise(10.0**unit, seed=seed)).any()
    assert refused(limits, noise(10.0 ** (unit + error), seed=seed)).all()


def test_flat_channels_offsets_and_artefacts_pass_and_hide_no_wrong_unit():
    windows = noise()
    windows[0, 1:] = 0
    windows[1, 2:] *= 1e-6  # What a filter leaves of a dropout.
    windows[1, 2] = windows[0, 0]
    windows[2, :3] *= 1e3
    windows[3, :, :40] = 1e3
    windows[4] += 100
    limits = limits_of(noise(seed=1), SCALED)
    assert not refused(limits, windows).any()
    assert refused(limits, windows * 1e-5).all()
    assert not refused(limits, np.full((1, 8, 100), 0.3, np.float32)).any()


def test_artefacts_in_training_widen_the_limits_but_not_to_another_unit():
    training = noise()
    training[0] *= 60
    training[1] *= 1e-9
    limits = limits_of(training, SCALED)
    assert refused(limits_of(noise(), SCALED), noise(70)).all()
    assert not refused(limits, noise(70)).any()
    assert refused(limits, noise(1e-5)).all()


def test_quiet_microvolts_are_refused_only_if_many_windows_are_all_large():
    def is_refused(windows, settings=SCALED):
        return limits_of(noise(), settings).is_large_throughout(Amplitudes.of([windows], "eeg"))

    assert not refused(limits_of(noise(), SCALED), noise(8)).any()
    assert is_refused(noise(8))
    assert not is_refused(noise(8)[:7])
    assert not is_refused(np.vstack([noise(8), noise()[:1]]))
    assert not is_refused(noise(8), UNSCALED)  # One person's signal may be that large.


def test_a_single_volume_of_fmri_is_measured_from_zero():
    volumes = noise(shape=(16, 500, 1))
    limits = limits_of(volumes, FMRI_PREPROCESSING, "fmri")
    assert not refused(limits, volumes, "fmri").any()
    assert refused(limits, 1500 + 10 * volumes, "fmri").all()


def test_without_a_stored_scale_the_preprocessing_implies_what_it_can():
    scaled = Limits.of(None, SCALED, "eeg")
    assert [refused(scaled, noise(size)).all() for size in (2e-5, 0.7, 30)] == [True, False, True]
    from_volts = Limits.of(None, UNSCALED.model_copy(update={"factor": 1e4}), "eeg")
    assert [refused(from_volts, noise(size)).any() for size in (2e-5, 0.2)] == [True, False]
    assert Limits.of(None, UNSCALED, "eeg") is None
    assert limits_of(np.zeros((4, 8, 100), np.float32), UNSCALED) is None


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")
def test_every_real_test_window_passes_alone_and_raw_ones_do_not(real_data, tmp_path):
    (flicker,) = read_task("eeg/ssvep").problems(["Kalunga2016Online"])
    kalunga = "kalunga2016", flicker, write_kalunga(real_data, tmp_path)
    for name, problem, folder in [kalunga, *problems(real_data)]:
        for scaler in (problem.preprocessing().scaler or "robust", None):
            found = margins(problem, folder, scaler)
            assert (found["refused"], found["raw_alone"]) == (0, 1), (name, scaler)
