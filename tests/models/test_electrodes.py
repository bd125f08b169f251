"""What the foundation models make of a dataset's channels."""

from dataclasses import replace

import mne
import numpy as np
import pytest
import torch

from cortally import InputError
from cortally.base.notes import collect_notes
from cortally.mlproject.data.channels import canonical, old_names, place
from cortally.mlproject.models.building import build_network, check_network
from cortally.mlproject.models.foundation.arguments import read_bank
from cortally.mlproject.models.foundation.electrodes import Montage
from tests.encoders import layout_of, setup_of

# NeuralBench's table for EGI's net.
EGI = "E22 FP1 E9 FP2 E33 F7 E24 F3 E11 FZ E124 F4 E122 F8 E45 T7 E36 C3 E104 C4 E108 T8 E58 P7"
EGI += " E52 P3 E62 PZ E92 P4 E96 P8 E70 O1 E83 O2"
EGI = dict(zip(EGI.split()[::2], EGI.split()[1::2], strict=True))


def cap(name):
    """The names and head coordinates of one of MNE's montages."""
    montage = mne.channels.make_standard_montage(name)
    raw = mne.io.RawArray(
        np.zeros((len(montage.ch_names), 1)),
        mne.create_info(montage.ch_names, 100, "eeg"),
        verbose="error",
    ).set_montage(montage)
    return [name.upper() for name in raw.ch_names], np.array(
        [c["loc"][:3] for c in raw.info["chs"]]
    )


def built(name, channels, positions=None):
    return build_network(setup_of(name), layout_of(channels, 200, positions=positions))


def notes_of(name, channels):
    with collect_notes(quiet=True) as notes:
        check_network(setup_of(name), layout_of(channels, 200))
    return " ".join(notes)


def test_labram_matches_renames_and_drops():
    channels = ["X9", "T3", "Cz", "FP1-F7", "FPZ-CZ", "FCC5H"]
    assert built("labram", channels).about["channels"] == {
        "matched": ["FP1-F7", "T7", "CZ"],
        "renamed": {"FPZ-CZ": "FPZ"},
        "dropped": ["FCC5H", "X9"],
        "filled": [],
    }
    for _ in range(2):
        assert "leaves out 2 channels that it does not know: FCC5H, X9" in notes_of(
            "labram", channels
        )


@pytest.mark.parametrize(
    ("in_files", "electrodes"),
    [
        (["EEG T3-REF", "t6", "T8"], ["T3", "T8", "T6"]),
        (["T3", "T7", "T4"], ["T7", "T4"]),
        (["F7-T3", "T3-T5", "FP1-F7"], ["FP1-F7", "F7", "T3"]),
        (["F7-T7", "T7-P7"], ["F7-T7", "T7-P7"]),
    ],
)
def test_labram_keeps_the_old_names_that_all_files_use(in_files, electrodes):
    layout = layout_of(list(dict.fromkeys(map(canonical, in_files))), 200)
    found = build_network(setup_of("labram"), replace(layout, old_names=old_names(in_files)))
    assert found.module.encoder.electrodes == electrodes


@pytest.mark.parametrize("name", ["bendr", "labram", "luna", "reve"])
def test_no_usable_channel_is_an_error(name):
    with pytest.raises(InputError, match=f"{name} can use none of the channels X1, X2"):
        notes_of(name, ["X1", "X2"])


def test_bendr_starts_from_the_egi_table():
    found = built("bendr", [f"E{number}" for number in range(1, 129)])
    report, weight = found.about["channels"], found.module.encoder.adapter.weight[..., 0]
    assert (report["renamed"], report["filled"], len(report["mixed"])) == (EGI, ["CZ"], 110)
    assert weight.sum() == 18
    assert weight[0, 21] == weight[18, 82] == 1


def test_the_egi_table_is_not_used_for_another_net():
    names, positions = cap("GSN-HydroCel-256")
    renamed = built("bendr", names, positions).about["channels"]["renamed"]
    assert len(renamed) == 19
    assert len(renamed.items() & EGI.items()) < 2
    # EGI's own equivalents for this net.
    assert (renamed["E59"], renamed["E183"]) == ("C3", "C4")


@pytest.mark.parametrize("size", [1.0, 1.3], ids=["on the scalp", "in a helmet"])
def test_numbered_sensors_count_as_the_nearest_electrode(size):
    names, positions = cap("easycap-M1")
    centre, numbers = np.array([0, 0.01, 0.04]), [f"MEG{i:04}" for i in range(len(names))]
    wanted = ["FP1", "F7", "FZ", "C3", "CZ", "C4", "T8", "PZ", "O2"]
    found = Montage(numbers, centre + size * (positions - centre)).match(wanted)
    assert [found[numbers[names.index(name)]] for name in wanted] == wanted


def test_biosemis_c3_is_not_the_10_20_systems():
    names, positions = cap("biosemi128")
    report = built("bendr", names, positions).about["channels"]
    # BioSemi's own equivalents: A1 is Cz, and D19 and B22 are C3 and C4.
    chosen = {electrode: name for name, electrode in report["renamed"].items()}
    for name, electrode in {"A1": "CZ", "D19": "C3", "B22": "C4"}.items():
        apart = positions[names.index(name)] - positions[names.index(chosen[electrode])]
        assert np.linalg.norm(apart) < 0.02, "no farther than the next sensor"
    assert {"C3", "C4"} <= set(report["mixed"])
    assert "C3" in built("labram", [*names, "CZ"]).about["channels"]["dropped"]


def test_bendr_falls_back_on_neighbours_when_no_name_matches():
    channels = ["FPZ-CZ", "POZ-OZ"]
    assert built("bendr", channels).about["channels"]["renamed"]["POZ-OZ"] == "PZ"
    assert "lacks most of the channels" in notes_of("bendr", channels)


def test_biot_adds_the_bipolar_pairs_to_a_random_start():
    starts = []
    for channels in (["FP1", "F7", "C3-A2", "O2"], ["X1", "X2", "X3", "X4"]):
        torch.manual_seed(0)
        adapter = built("biot", channels).module.encoder.adapter
        starts.append(adapter.parametrizations.weight.original[..., 0])
        assert adapter.weight.norm(dim=1).max() <= 1 + 1e-6
        assert not adapter.bias.any()
    expected = torch.zeros(18, 4)
    expected[0, 0], expected[0, 1], expected[16, 2] = 1, -1, 1
    torch.testing.assert_close(starts[0] - starts[1], expected)
    assert starts[1].all()


def test_luna_prefers_a_channels_own_position():
    positions = np.array([[np.nan] * 3, [0.01, 0.02, 0.09], [np.nan] * 3])
    channels = ["X1", "CZ", "O1-A2"]
    own, usual, unknown = built("luna", channels, positions).module.encoder.positions.numpy()
    np.testing.assert_allclose([own, unknown], [positions[1], [-0.1] * 3], rtol=1e-6)
    names, points = cap("standard_1005")
    np.testing.assert_allclose(usual, points[names.index("O1")], atol=1e-6)
    assert "no position for the channels X1" in notes_of("luna", channels)


@pytest.fixture
def table(real_data, monkeypatch):
    path = real_data / "metadata/reve-positions/positions.json"
    monkeypatch.setenv("REVE_POSITIONS_PATH", str(path))
    return read_bank()


def unplaced(names):
    return Montage(names, np.full((len(names), 3), np.nan))


@pytest.mark.parametrize(
    "name",
    ["GSN-HydroCel-64_1.0", "GSN-HydroCel-129", "GSN-HydroCel-256", "biosemi128", "biosemi256"],
)
def test_reve_puts_each_numbered_sensor_near_its_place(name, table):
    names, positions = cap(name)
    found = Montage(names, positions).match(table)
    given = np.array([table[found[name]] for name in names])
    maker = mne.channels.make_standard_montage(name).get_positions()["ch_pos"]
    own = np.array(list(maker.values()))
    cosines = (own * given).sum(1) / np.linalg.norm(own, axis=1) / np.linalg.norm(given, axis=1)
    # By name alone, they would be up to 172° off.
    assert np.degrees(np.arccos(cosines.clip(-1, 1))).max() < 30
    if name == "biosemi128":
        np.testing.assert_allclose(given, own, atol=1e-6)
    if name == "GSN-HydroCel-129":
        assert [found[name] for name in names] == names


def test_numbers_without_positions_count_only_on_the_tables_own_caps(table):
    for name, n_known in {"GSN-HydroCel-128": 128, "biosemi128": 128, "biosemi256": 0}.items():
        assert len(unplaced(cap(name)[0]).match(table)) == n_known
    for names in (cap("GSN-HydroCel-256")[0], cap("biosemi128")[0][:64], ["E1", "E2"]):
        assert not unplaced(names).match(table)
    assert unplaced(cap("biosemi128")[0]).match(table)["C3"] == "BIOSEMI128_C3"
    assert unplaced(["C3", "A1"]).match(table) == {"C3": "C3", "A1": "A1"}


def test_the_egi_table_yields_to_positions():
    names, positions = cap("easycap-M1")
    numbers = [f"E{number + 1}" for number in range(len(names))]
    found = Montage(numbers, positions).match(EGI.values())
    assert {found[numbers[names.index(name)]] == name for name in EGI.values()} == {True}


def test_a_labram_that_was_trained_with_the_egi_table_keeps_it():
    names, positions = cap("easycap-M1")
    module = built("labram", [f"E{number + 1}" for number in range(len(names))], positions).module
    state = module.state_dict()
    module.load_state_dict(state)
    assert module.encoder.electrodes[35].startswith("PO")  # That sensor is PO3.
    del state["encoder.overruled"]
    module.load_state_dict(state)
    assert module.encoder.electrodes[35] == "C3"


@pytest.mark.parametrize(
    ("channels", "poles"),
    [
        ("FPZ-CZ PZ-OZ", ["FPZ CZ", "PZ OZ"]),
        ("C4-T8 T8-A2", ["C4 T8", "T8 A2"]),
        ("C4-M1 FZ-CZ", ["C4", "FZ CZ"]),
        ("F8-A2 T8-A2", ["F8", "T8"]),
        ("F3-CZ F4-CZ O1-CZ", ["F3", "F4", "O1"]),
        ("F3-AVG", ["F3"]),
    ],
)
def test_a_pair_lies_at_its_midpoint_and_a_referenced_channel_at_its_electrode(channels, poles):
    usual, names = dict(zip(*cap("standard_1005"), strict=True)), channels.split()
    for montage in (unplaced(names), Montage(names, place(names, [], None))):
        for name, own in zip(names, poles, strict=True):
            expected = np.mean([usual[pole] for pole in own.split()], axis=0)
            np.testing.assert_allclose(montage.position(name), expected, atol=1e-6)
