"""Channel positions, and an axis that does not depend on any file's order."""

import mne
import numpy as np
import pytest

from cortally import CortallyWarning, InputError
from cortally.mlproject.data.channels import place, recorded_positions, scalp_order
from tests.recordings import save, simulated_raw, windows_of


def by_mne(names, montage):
    info = mne.create_info(names, 100, "eeg").set_montage(montage)
    return np.array([channel["loc"][:3] for channel in info["chs"]])


def test_names_are_placed_as_mne_places_them():
    found = place(["FP1", "CZ", "T7-P7", "RIGHT AUX"], [], None)
    assert found[:3] == pytest.approx(by_mne(["Fp1", "Cz", "T7"], "standard_1005"))
    assert np.isnan(found[3]).all()
    names = ["E1", "E70"]
    assert place(names, [], "GSN-HydroCel-129") == pytest.approx(by_mne(names, "GSN-HydroCel-129"))


def test_a_numbered_cap_is_not_taken_for_the_10_05_system():
    names = [f"{letter}{n}" for letter in "ABCD" for n in range(1, 33)]
    assert np.isnan(place(names, [], None)).all()
    assert place(names, [], "biosemi128") == pytest.approx(by_mne(names, "biosemi128"))


def test_a_montage_comes_before_the_recordings_and_those_before_the_names():
    recorded = [{"CZ": [0, 0, z]} for z in (0.10, 0.11, 0.18)]
    usual = by_mne(["Cz", "Pz"], "standard_1005")
    assert place(["CZ", "PZ"], recorded, None) == pytest.approx(np.array([[0, 0, 0.11], usual[1]]))
    assert place(["CZ", "PZ"], recorded, "standard_1005") == pytest.approx(usual)


def test_a_wrong_montage_is_named():
    with pytest.raises(InputError, match="Unknown montage 'biosemi46'"):
        place(["CZ"], [], "biosemi46")
    with pytest.warns(CortallyWarning, match="biosemi64 has none of the channels"):
        assert np.isnan(place(["E1"], [], "biosemi64")).all()


def test_positions_in_another_unit_are_not_used():
    info = mne.create_info(["Cz", "Pz", "X"], 100, "eeg")
    info.set_montage("biosemi32", on_missing="ignore")
    assert [point is None for point in recorded_positions(info)] == [False, False, True]
    for channel in info["chs"]:
        channel["loc"][:3] *= 1000
    assert recorded_positions(info) == [None] * 3


def test_meg_sensors_are_moved_into_head_coordinates(real_data):
    info = mne.io.read_info(real_data / "formats/fif/test_ctf_comp_raw.fif", verbose="error")
    index = mne.pick_types(info, meg=True, ref_meg=False)[0]
    on_device = np.append(info["chs"][index]["loc"][:3], 1)
    wanted = (info["dev_head_t"]["trans"] @ on_device)[:3]
    assert recorded_positions(info)[index] == pytest.approx(wanted)
    assert np.abs(wanted - on_device[:3]).max() > 0.01


def test_channels_go_from_front_to_back_and_left_to_right():
    names = ["FP1", "FP2", "F7", "FZ", "FT7", "FC3", "T7", "C3", "CZ", "T8", "O1", "E2", "E10"]
    assert sorted(np.random.default_rng(0).permutation(names), key=scalp_order) == names


def test_the_order_of_channels_in_a_file_changes_no_window(tmp_path):
    names, rng, found = ["O1", "C3", "Fp2", "Cz", "X1"], np.random.default_rng(0), []
    for folder in (tmp_path / "plain", tmp_path / "shuffled"):
        for subject in range(1, 6):
            raw = simulated_raw(subject, channels=names)
            raw.set_montage("biosemi32", on_missing="ignore")
            order = names if folder.name == "plain" else list(rng.permutation(names))
            save(raw.reorder_channels(order), folder / f"patient-{subject}.fif")
        found.append(windows_of(folder))
    plain, shuffled = found
    every = np.arange(len(plain.targets))
    assert plain.channels == shuffled.channels == ("FP2", "C3", "CZ", "O1", "X1")
    np.testing.assert_array_equal(plain.take(every), shuffled.take(every))
    np.testing.assert_array_equal(plain.positions, shuffled.positions)
    assert plain.positions[2] == pytest.approx(by_mne(["Cz"], "biosemi32")[0])


def test_preprocessing_can_leave_out_the_windows_baseline(tmp_path):
    for subject in range(1, 6):
        save(simulated_raw(subject), tmp_path / f"patient-{subject}.fif")
    window, first = {"duration": 1, "baseline": [0, 0.2]}, np.arange(3)
    corrected = windows_of(tmp_path, window=window).take(first)
    left_out = windows_of(tmp_path, window=window, preprocessing={"baseline": False}).take(first)
    np.testing.assert_array_equal(left_out, windows_of(tmp_path).take(first))
    assert corrected == pytest.approx(left_out - left_out[..., :24].mean(2)[..., None], abs=1e-5)
