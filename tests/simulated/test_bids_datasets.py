"""The catalogue's BIDS datasets, on simulated files in their layouts."""

import numpy as np
import pytest

from tests.simulated.folders import (
    SFREQ,
    class_names,
    inventory_of,
    part_of,
    write_bids,
    write_signal,
    write_table,
)
from tests.simulated.planted import Planted, assert_on_time, assert_recovers

HBN = "Shirazi2024Hbn"
RELEASES = [f"ds00{n}" for n in (*range(5505, 5513), *range(5514, 5517))]


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """Releases of one to four subjects, for each of whom one number decides all traits."""
    data, rng = tmp_path_factory.mktemp("hbn"), np.random.default_rng(0)
    for index, release in enumerate(RELEASES):
        root, people = data / HBN / release, []
        sizes = [-1, -0.6, 0.7, 1] if index == 4 else [(-1) ** index * (0.5 + index / 20)]
        for n, size in enumerate([*sizes, 0.8] if index == 9 else sizes):
            name, seed = f"sub-NDAR{index}X{n}", 10 * index + n
            people.append((name, "FM"[size > 0], 12 + 5 * size, size))
            rest = Planted(seed, 6, 190, SFREQ)
            for start in range(0, 190, 2):
                rest.plant(start, 2, size if 60 <= start < 180 else -size)
            write_bids(root, f"{name}_task-RestingState", rest, ".set")

            timed, events = Planted(seed + 500, 6, 60, SFREQ), [("onset", "duration", "value")]
            for start, delay in zip(
                range(2, 56, 6), [0.3, None, *rng.uniform(0.5, 2, 7)], strict=True
            ):
                target = "left_target" if start % 4 else "right_target"
                events += [(start, "n/a", "contrastTrial_start")]
                events += [(start + 0.4, "n/a", "left_buttonPress"), (start + 1, 0, target)]
                if delay:
                    events += [(start + 1 + delay + t, 0, "right_buttonPress") for t in (0, 0.4)]
                    timed.plant(start + 1.5, 2, delay)
            write_bids(root, f"{name}_task-contrastChangeDetection_run-1", timed, ".set", events)
        if index == 0:
            for seed, (name, seconds, age) in enumerate(
                [("SHORT", 170, 9), ("NDARWV769JM7", 190, 9), ("AGELESS", 190, "n/a")]
            ):
                rest = Planted(900 + seed, 6, seconds, SFREQ)
                write_bids(root, f"sub-{name}_task-RestingState", rest, ".set")
                people.append((f"sub-{name}", "n/a", age, "n/a"))
        header = ("participant_id", "sex", "age", "externalizing")
        write_table(root / "participants.tsv", header, *people)
    return data


@pytest.mark.parametrize(
    ("task", "first"), [("eeg/age", 14.5), ("eeg/psychopathology", 0.5), ("eeg/sex", 1)]
)
def test_traits_at_rest(lab, network, task, first):
    windows = assert_recovers(lab, task, HBN, network)
    assert (len(windows.targets), windows.targets.ravel()[0]) == (15 * 60, first)
    found = inventory_of(task, HBN, network)
    assert (found.examples.onsets.min(), found.examples.onsets.max()) == (60, 178)
    assert [part_of(found, part, "release") for part in ("val", "test")] == [{"R10"}, {"R5"}]


@pytest.mark.quick
def test_reaction_time(lab, network):
    windows = assert_recovers(lab, "eeg/reaction_time", HBN, network)
    assert len(windows.targets) == 15 * 7
    expected = np.random.default_rng(0).uniform(0.5, 2, 7)
    np.testing.assert_allclose(windows.targets.ravel()[:7], expected, atol=1e-5)


def test_dementia(lab, tmp_path):
    root, task, groups = tmp_path / "data/Miltiadous2023Dice", "eeg/dementia_diagnosis", "AFC" * 5
    for n, group in enumerate(groups):
        planted = Planted(n, 6, 35, SFREQ)
        for start in range(0, 35, 5):
            planted.plant(start, 5, group)
        write_bids(root, f"sub-{n:03}_task-eyesclosed", planted, ".set")
    write_bids(root / "derivatives", "sub-000_task-eyesclosed", planted, ".set")
    people = [(f"sub-{n:03}", "F", group) for n, group in enumerate(groups)]
    write_table(root / "participants.tsv", ("participant_id", "Gender", "Group"), *people)
    assert_recovers(lab, task, root.name, root.parent)
    names = class_names(inventory_of(task, root.name, root))
    assert names[::7] == ["alzheimers", "dementia", "healthy"] * 5


@pytest.mark.quick
def test_seizure(lab, tmp_path):
    root, header = tmp_path / "data/Dan2023Bids", ("onset", "duration", "eventType", "confidence")
    for n in range(5):
        for run, event in enumerate([(12, 16, "sz_foc_a" if n else "sz"), (0, 40, "bckg")]):
            planted = Planted(10 * n + run, 4, 40, SFREQ)
            for start in range(0, 40, 5):
                planted.plant(start, 5, str(run == 0 and 10 <= start < 30))
            stem = f"sub-0{n}/ses-01/eeg/sub-0{n}_ses-01_task-szMonitoring_run-0{run}"
            names = ["FP1-F7", "F7-T3", "T3-T5", "CZ-PZ"]
            write_signal(root / f"BIDS_CHB-MIT/{stem}_eeg.edf", planted, names)
            write_table(root / f"BIDS_CHB-MIT/{stem}_events.tsv", header, (*event, "n/a"))
    assert_recovers(lab, "eeg/seizure", root.name, root.parent)
    names = class_names(inventory_of("eeg/seizure", root.name, root.parent))
    assert names == (["none"] * 2 + ["seizure"] * 4 + ["none"] * 10) * 5


def test_proteus(tmp_path):
    root, cues = tmp_path / "Dreyer2026Proteus", ["mi", "word", "sub", "mi"]
    for n in range(3):
        planted = Planted(n, 6, 40, SFREQ)
        for i, cue in enumerate(cues):
            planted.plant(2 + 9 * i + 1, 4, cue)
        events = [(2 + 9 * i, 8, cue) for i, cue in enumerate(cues)]
        events = [("onset", "duration", "trial_type"), (0, 2, "fixation"), *events]
        write_bids(root, f"sub-0{n}_ses-01_task-graz_run-1", planted, ".edf", events)
    write_bids(root, "sub-00_ses-01_task-eyesopen_run-0", Planted(9, 6, 40, SFREQ), ".edf")
    assert_on_time("eeg/motor_imagery", root.name, tmp_path)
    assert class_names(inventory_of("eeg/motor_imagery", root.name, tmp_path)) == cues * 3


def test_muse_sleep_onset(tmp_path):
    root, events = tmp_path / "Interaxon2026Muse", [("onset", "duration", "trial_type")]
    for n in range(4):
        parts = ["train", "test"] if n < 2 else ["train"]
        for session in range(len(parts)):
            onset = 1250 if n + session == 0 else 40
            planted = Planted(10 * n + session, 4, onset + 10, SFREQ)
            for start in range(0, onset, 5):
                planted.plant(start, 5, "awake")
            entities, names = (
                f"sub-{n}_ses-{session}_task-sleeponset",
                ["TP9", "AF7", "AF8", "TP10"],
            )
            write_bids(root, entities, planted, ".vhdr", [*events, (onset, 0, "n2_onset")], names)
        rows = [(f"ses-{session}", part) for session, part in enumerate(parts)]
        write_table(root / f"sub-{n}/sub-{n}_sessions.tsv", ("session_id", "split"), *rows)
    windows = assert_on_time("eeg/sleep_onset", root.name, tmp_path)
    assert windows.targets.ravel()[:250].tolist() == [min(t, 600) for t in range(1245, -5, -5)]
    found = inventory_of("eeg/sleep_onset", root.name, tmp_path)
    assert part_of(found, "test") == {"0", "1"}
    assert part_of(found, "val") < {"2", "3"}
