"""The catalogue's datasets that have a layout of their own, on simulated files in that layout."""

import shutil
from pathlib import Path

import edfio
import mne
import numpy as np
import pandas as pd
import pytest

from cortally.base.errors import RecordingError
from cortally.base.notes import collect_notes
from cortally.mlproject.data.splits import PARTS
from tests.simulated.folders import (
    CHANNELS,
    SFREQ,
    class_names,
    inventory_of,
    part_of,
    write_signal,
    write_table,
)
from tests.simulated.planted import Planted, assert_on_time, assert_recovers

TEMPLE = [f"EEG {name}-REF" for name in ("FP1", "T3", "A1", "CZ", "O2", "T1", "EKG1", "26")]


def steady(seed, label, n_channels=6, seconds=40, first=0):
    """A recording with the label's response in each 5 s from the second ``first``."""
    planted = Planted(seed, n_channels, seconds, SFREQ)
    for start in range(first, seconds - 4, 5):
        planted.plant(start, 5, label)
    return planted


def test_mental_arithmetic(lab, tmp_path):
    root, task = tmp_path / "data/Zyma2019Electroencephalograms", "eeg/mental_arithmetic"
    names = ["EEG Fp1", "EEG T3", "EEG Cz", "EEG O2", "EEG A2-A1", "ECG ECG"]
    for n in range(5):
        write_signal(root / f"Subject0{n}_1.edf", steady(n, "rest"), names)
        write_signal(root / f"Subject0{n}_2.edf", steady(10 + n, "sums"), names)
    people = [(f"Subject0{n}", 20 + n) for n in range(5)]
    write_table(root / "subject-info.csv", ("Subject", "Age"), *people, separator=",")
    windows = assert_recovers(lab, task, root.name, root.parent)
    assert windows.channels == ("FP1", "T7", "CZ", "O2", "A2-A1")
    assert class_names(inventory_of(task, root.name, root))[:16:8] == ["rest", "mental_arithmetic"]


def test_mental_arithmetic_on_real_recordings(real_data):
    with collect_notes(quiet=True) as notes:
        found = inventory_of(
            "eeg/mental_arithmetic", "Zyma2019Electroencephalograms", real_data / "eegmat"
        )
    assert (len(found.examples), len(found.examples.channels)) == (32 * 12, 20)
    assert any("16 subjects, and a whole one has 36" in note for note in notes)


@pytest.mark.quick
def test_depression_and_the_files_that_it_has_twice(lab, tmp_path):
    root, task = tmp_path / "data/Mumtaz2018Machine", "eeg/depression_diagnosis"
    names = [*(f"EEG {name}-LE" for name in CHANNELS), "EEG A2-A1", "EEG 23A-23R", "EEG 24A-24R"]
    for seed, name in enumerate(
        [
            *(f"{group} S{n} EC" for group in ("H", "MDD") for n in (1, 2, 3, 4, 27)),
            *("MDD S1  EO", "6921143_H S1 EO", "6921959_H S1 EO", "H S2 TASK"),
        ]
    ):
        write_signal(root / f"{name}.edf", steady(seed, str("MDD" in name), 9), names)
    shutil.copy(root / "H S2 TASK.edf", root / "MDD S2 TASK.edf")
    assert len(assert_recovers(lab, task, root.name, root.parent).channels) == 6
    found = inventory_of(task, root.name, root.parent)
    used = {name for part in PARTS for name in part_of(found, part, "recording")}
    assert {path.name for path in root.iterdir()} - used == {
        *("6921143_H S1 EO.edf", "H S2 TASK.edf", "MDD S2 TASK.edf")
    }
    subjects = {own.recording.name: own.recording.subject for own in found.examples.recordings}
    assert subjects["MDD S1  EO.edf"] == "MDD S1"
    assert class_names(found)[:: len(found.examples) - 1] == [
        "healthy",
        "major_depressive_disorder",
    ]


def test_parkinsons_keeps_a_patients_two_sessions_together(lab, tmp_path):
    root, task = tmp_path / "data/Singh2021Timing", "eeg/parkinsons_diagnosis"
    people = [f"Control10{n}5" for n in range(5, 10)] + [f"PD{n}" for n in (1005, 1015, 1025)]
    for seed, name in enumerate([*people, "PD1815", "PD2815", "PD3445", "PD2445"]):
        write_signal(root / f"data/{name}.vhdr", steady(seed, name[0], 7), [*CHANNELS, "Iz"])
    assert "IZ" not in assert_recovers(lab, task, root.name, root.parent).channels
    members = inventory_of(task, root.name, root).examples.recordings
    assert [(m.recording.name, m.recording.subject) for m in members[-3::2]] == [
        ("data/PD2815.vhdr", "PD1815"),
        ("data/PD2445.vhdr", "PD3445"),
    ]


def test_pathology(lab, tmp_path):
    root, task = tmp_path / "data/Lopez2017Tuab", "eeg/pathology"
    with pytest.raises(RecordingError, match=r"not in .*Lopez2017Tuab.* apply at https://isip"):
        inventory_of(task, root.name, root.parent)
    for n, letter in enumerate("abcdefghijklmnop"):
        label, part = ("abnormal", "normal")[n % 2], "eval" if n < 2 else "train"
        path = root / f"v3.0.1/edf/{part}/{label}/01_tcp_ar/aaaaaaa{letter}_s001_t000.edf"
        write_signal(path, steady(n, label, 8, seconds=1270 if n == 0 else 102, first=60), TEMPLE)
    windows = assert_recovers(lab, task, root.name, root.parent)
    assert windows.channels == ("FP1", "T9", "T7", "CZ", "O2")
    found = inventory_of(task, root.name, root.parent)
    assert part_of(found, "test") == {"aaaaaaaa", "aaaaaaab"}
    # NeuralBench 0.4.0 draws these from the same files, of which it lists the abnormal ones first.
    assert part_of(found, "val") == {"aaaaaaac", "aaaaaaae", "aaaaaaan"}
    assert (found.examples.onsets.min(), found.examples.onsets.max()) == (60, 1255)

    shutil.copytree(root / "v3.0.1", root / "v3.0.0")
    with pytest.raises(RecordingError, match="more than one dataset or copy"):
        inventory_of(task, root.name, root.parent)


def marked(seed, events, seconds):
    """A recording in which each (start, end, labels) has its labels' pattern for all its length."""
    planted = Planted(seed, len(TEMPLE), seconds, SFREQ)
    for start, end, labels in events:
        for centre in np.arange(start + 0.1, end, 0.2):
            planted.plant(centre - 1.2, 2, labels)
    return planted


def labelled(inventory, recording=0):
    examples, names = inventory.examples, np.array(inventory.problem.dataset.labels.names)
    own = examples.origins == recording
    rows = zip(examples.onsets[own], examples.targets[own], strict=True)
    return [(round(onset, 1), " ".join(names[row > 0])) for onset, row in rows]


def trained(lab, task, root):
    line = f"train -m ridge --format json --task {task} --data"
    return lab.cortally(line, root.parent).json()[0]["score"]


def test_artifacts(lab, tmp_path):
    root, task = tmp_path / "data/Hamid2020Tuar", "eeg/artifact"
    written = ["eyem_musc", "elec", "chew", "shiv", "eyem", "musc", "elpp", "bckg"]
    for n in range(5):
        events = [(5 + 9 * i, 7 + 9 * i, label) for i, label in enumerate(written)]
        shown = [(a, b, set(label.replace("elec", "elpp").split("_"))) for a, b, label in events]
        path = root / f"edf/01_tcp_ar/aaaaaab{'abcde'[n]}_s001_t000.edf"
        write_signal(path, marked(n, shown[:-1], 80), TEMPLE)
        rows = [(pair, *event, 1.0) for event in events for pair in ("FP1-F7", "F7-T3")]
        header = ["channel", "start_time", "stop_time", "label", "confidence"]
        comments = [["# version = csv_v1.0.0"], ["# duration = 80.00 secs"], ["#"]]
        write_table(path.with_suffix(".csv"), *comments, header, *rows, separator=",")
    found = inventory_of(task, root.name, root.parent)
    assert found.examples.channels == ("FP1", "FT9", "T9", "T7", "CZ", "O2")
    windows = labelled(found)
    assert [onset for onset, _ in windows] == list(range(-1, 80))
    assert [window for window in windows[:20] if window[1]] == [
        *((onset, "eyem musc") for onset in (3, 4, 5, 6)),
        *((onset, "elpp") for onset in (12, 13, 14, 15)),
    ]
    assert trained(lab, task, root) >= 0.8


@pytest.mark.quick
def test_clinical_events(lab, tmp_path):
    root, task = tmp_path / "data/Harati2015Tuev", "eeg/clinical_event"
    kinds = ["spsw", "gped", "pled", "eyem", "artf", "bckg"]
    for n in range(6):
        name = f"train/aaaaaac{n}/aaaaaac{n}_00000001" if n else "eval/000/bckg_000_a_"
        events = [(4.3 + 8 * i, 6.3 + 8 * i, {kinds[i % 6]}) for i in range(12)]
        write_signal(root / f"edf/{name}.edf", marked(n, events, 100), TEMPLE)
        # One channel has both seconds of an event, and another only the first.
        rows = [
            (channel, f"{start + second:.1f}", f"{start + second + 1:.1f}", i % 6 + 1)
            for i, (start, _, _) in enumerate(events)
            for channel, second in ((0, 0), (3, 0), (3, 1))
        ]
        write_table(root / f"edf/{name}.rec", *rows, separator=",")
    found = inventory_of(task, root.name, root.parent)
    assert part_of(found, "test") == {"000"}
    assert labelled(found)[:18] == [
        (round(3.3 + 8 * i + step, 1), kind) for i, kind in enumerate(kinds) for step in range(3)
    ]
    assert trained(lab, task, root) >= 0.8

    (root / "edf/eval/000/bckg_000_a_.rec").write_text("0,4.3,5.3,1\n3,4.3,5")
    with pytest.raises(RecordingError, match=r"bckg_000_a_\.rec, line 2"):
        inventory_of(task, root.name, root.parent)


def test_artifacts_subjects_are_drawn_montage_by_montage_from_26_channels(tmp_path):
    """Subjects and channels are those that NeuralBench 0.4.0 takes from the same files."""
    electrodes = "FP1 FP2 F3 F4 C3 C4 P3 P4 O1 O2 F7 F8 T3 T4 T5 T6 A1 A2 FZ CZ PZ T1 T2 C3P C4P OZ"
    others = "ROC LOC EKG1 SP1 SP2 PG1 26 LUC RESP1"
    names = [f"EEG {name}-REF" for name in f"{electrodes} {others}".split()]
    names += ["EMG-REF", "PHOTIC-REF", "IBI", "BURSTS", "SUPPR"]
    header = ("channel", "start_time", "stop_time", "label", "confidence")
    rows = [("T3-T5", 1, 2, code, 1) for code in ("eyem_musc", "chew_elec", "shiv")]
    for n, letter in enumerate("abcdefghij"):
        montage = ("03_tcp_ar_a", "01_tcp_ar", "02_tcp_le")[n % 3]
        path = tmp_path / f"edf/{montage}/aaaaaaa{letter}_s001_t000.edf"
        write_signal(path, Planted(n, len(names), 10, SFREQ), names)
        write_table(path.with_suffix(".csv"), *[["#"]] * 6, header, *rows, separator=",")
    found = inventory_of("eeg/artifact", "Hamid2020Tuar", tmp_path)
    assert part_of(found, "test") == {"aaaaaaac", "aaaaaaag"}
    assert part_of(found, "val") == {"aaaaaaad", "aaaaaaaf"}
    assert len(found.examples.channels) == 26


@pytest.mark.quick
def test_sleep_edfs_subjects_are_drawn_in_neuralbenchs_order(tmp_path):
    """NeuralBench 0.4.0 tests these when it is given the 153 real hypnograms."""
    records = pd.read_csv(Path(mne.__file__).parent / "datasets/sleep_physionet/age_records.csv")
    notes = [edfio.EdfAnnotation(30 * n, 30, f"Sleep stage {s}") for n, s in enumerate("W123R")]
    rng = np.random.default_rng(0)
    for name in records["fname"]:
        signal = edfio.EdfSignal(
            rng.normal(size=150), 1, label="EEG Pz-Oz", physical_dimension="uV"
        )
        night = edfio.Edf([signal]) if "PSG" in name else edfio.Edf([], annotations=notes)
        night.write(tmp_path / name)
    stages = inventory_of("eeg/sleep_stage", "Kemp2000Analysis", tmp_path)
    assert len(stages.examples.recordings) == 153
    assert sorted(map(int, part_of(stages, "test"))) == [
        *(2, 8, 14, 24, 35, 37, 42, 50, 52, 55, 57, 66, 70, 71, 73, 80)
    ]
    onset = inventory_of("eeg/sleep_onset", "Kemp2000Analysis", tmp_path)
    assert sorted(map(int, part_of(onset, "test"))) == [
        *(0, 2, 5, 6, 13, 37, 42, 44, 47, 48, 52, 54, 55, 61, 65, 74)
    ]


def write_nights(root, stages, plant):
    names = ["EEG F4-M1", "EEG C4-M1", "EEG O2-M1", "EEG C3-M2", "EMG chin", "EOG E1-M2", "ECG"]
    for n in range(1, 4):
        planted = Planted(n, len(names), 30 * len(stages), SFREQ)
        plant(planted)
        write_signal(root / f"recordings/SN00{n}.edf", planted, names)
        scored = [edfio.EdfAnnotation(30 * i, 30, f"Sleep stage {s}") for i, s in enumerate(stages)]
        lights = edfio.EdfAnnotation(3.4, 0, "Lights off@@EEG F4-A1")
        scoring = edfio.Edf([], annotations=[lights, *scored])
        scoring.write(root / f"recordings/SN00{n}_sleepscoring.edf")


@pytest.mark.quick
def test_haaglanden_stages(tmp_path):
    root, stages = tmp_path / "Alvarez2022Haaglanden", ["W", "N1", "N2", "N3", "R", "N2"]
    write_nights(root, stages, lambda p: [p.plant(30 * i, 30, s) for i, s in enumerate(stages)])
    windows = assert_on_time("eeg/sleep_stage", root.name, tmp_path)
    assert windows.channels == ("F4", "C3", "C4", "O2", "ECG", "EMG CHIN")
    assert class_names(inventory_of("eeg/sleep_stage", root.name, tmp_path)) == stages * 3


def test_haaglanden_sleep_onset(tmp_path):
    root = tmp_path / "Alvarez2022Haaglanden"
    write_nights(root, ["W", "N1", "N2"], lambda p: [p.plant(5 * i, 5, "x") for i in range(12)])
    windows = assert_on_time("eeg/sleep_onset", root.name, tmp_path)
    assert windows.targets.ravel().tolist() == list(range(55, -5, -5)) * 3
