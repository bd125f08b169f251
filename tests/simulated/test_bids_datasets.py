"""The catalogue's BIDS datasets, on simulated files in their layouts."""

import json

import numpy as np
import pytest

from cortally.base.errors import RecordingError
from tests.simulated.encoders import use_tiny_encoder, write_image
from tests.simulated.folders import (
    SFREQ,
    class_names,
    inventory_of,
    part_of,
    write_bids,
    write_signal,
    write_table,
    write_volumes,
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


def things(folder, n_pictures):
    names = [f"air_pump{n % 3}/air_pump{n % 3}_{n:02}s.jpg" for n in range(n_pictures)]
    return names, [write_image(folder / "THINGS-images" / name, n) for n, name in enumerate(names)]


def shown(inventory, part):
    examples = inventory.examples
    return {examples.stimuli[i].item for i in examples.targets[getattr(inventory.split, part)]}


def viewed(seed, n_pictures, first=2.0):
    """EEG with a picture every 2 s, and the onsets of the pictures."""
    planted, onsets = Planted(seed, 6, 40, SFREQ), [first + 2 * i for i in range(n_pictures)]
    for i, onset in enumerate(onsets):
        planted.plant(onset - 0.2, 1, str(i))
    return planted, onsets


@pytest.fixture
def encoder(monkeypatch, tmp_path):
    return use_tiny_encoder("meg/image", monkeypatch, tmp_path / "encoder")


@pytest.mark.usefixtures("encoder")
def test_things_eeg_counts_in_samples(tmp_path):
    root = tmp_path / "Grootswagers2022Human"
    names, _ = things(tmp_path / "elsewhere", 8)
    for n in range(3):
        planted, onsets = viewed(n, 8)
        paths = ["stimuli\\" + name.replace("/", "\\") for name in names]
        events = [(int(1000 * t), 100, path) for t, path in zip(onsets, paths, strict=True)]
        header = ("onset", "duration", "stim")
        write_bids(root, f"sub-0{n}_task-rsvp", planted, ".vhdr", [header, *events])
    write_table(root / "test_images.csv", names[6:7], names[7:])
    with pytest.raises(RecordingError, match=r"THINGS-images\. Accept the terms"):
        inventory_of("eeg/image", root.name, tmp_path)
    (tmp_path / "elsewhere/THINGS-images").rename(tmp_path / "THINGS-images")
    assert_on_time("eeg/image", root.name, tmp_path)
    found = inventory_of("eeg/image", root.name, tmp_path)
    assert (shown(found, "train"), shown(found, "test")) == (set(names[:6]), set(names[6:]))


@pytest.mark.usefixtures("encoder")
def test_alljoined_holds_out_pictures(tmp_path):
    root, names = tmp_path / "Xu2024Alljoined", [f"nsd/{n:05}.png" for n in range(10)]
    for n, name in enumerate(names):
        write_image(root / "stimuli" / name, n)
    for n in range(2):
        planted, onsets = viewed(n, 10)
        events = [(t, 0, "image", name) for t, name in zip(onsets, names, strict=True)]
        header = ("onset", "duration", "trial_type", "stim_file")
        write_bids(root, f"sub-0{n}_ses-01_task-images", planted, ".bdf", [header, *events])
    assert_on_time("eeg/image", root.name, tmp_path)
    # The protocol's worked split of ten groups tests the fourth and the ninth.
    expected = {"stimuli/nsd/00003.png", "stimuli/nsd/00008.png"}
    assert shown(inventory_of("eeg/image", root.name, tmp_path), "test") == expected


@pytest.mark.usefixtures("encoder")
def test_large_alljoined_drops_markers_that_collided(tmp_path):
    root = tmp_path / "Xu2025Alljoined"
    for n in range(20):
        write_image(root / f"stimuli/{n:05}.jpg", n)
    runs = [("01", "stim_test", 0), ("01", "stim_train", 5), ("01", "stim_train", 5)]
    for run, (session, kind, first) in enumerate([*runs, ("02old", "stim_test", 10)]):
        planted, onsets = viewed(run, 5)
        events = [(t, 0, kind, f"{first + i:05}.jpg") for i, t in enumerate(onsets)]
        events += [(20, 0, kind, "00017.jpg"), (20, 0, kind, "00018.jpg")]
        events += [(22, 0, "oddball", "00019.jpg"), (24, 0, "behav", "n/a")]
        header = ("onset", "duration", "trial_type", "stim_file")
        entities = f"sub-01_ses-{session}_task-images_run-0{run}"
        write_bids(root, entities, planted, ".edf", [header, *events])
    assert_on_time("eeg/image", root.name, tmp_path)
    found = inventory_of("eeg/image", root.name, tmp_path)
    assert shown(found, "test") == {f"stimuli/{n:05}.jpg" for n in range(5)}
    assert shown(found, "train") == {f"stimuli/{n:05}.jpg" for n in range(5, 10)}


def test_things_meg_is_timed_by_its_triggers(lab, tmp_path, encoder):
    """MNE cannot write CTF, so the runs are FIF files with CTF's kinds of channel."""
    root = tmp_path / "data/Hebart2023ThingsMeg"
    names, files = things(root.parent, 70)
    vectors, rows = encoder(files), [("trial_type", "session_nr", "run_nr", "image_path")]
    for run in range(1, 4):
        planted = Planted(run, 22, 110, SFREQ, "meg")
        triggers, late = np.zeros(110 * SFREQ), [("onset", "duration", "trial_type")]
        for i, picture in enumerate([None, *np.random.default_rng(run).permutation(70)]):
            onset = 1 + 1.5 * i
            kind = "catch" if picture is None else "test" if picture >= 40 else "exp"
            triggers[round(onset * SFREQ) :][:2] = 64
            late.append((onset + 0.15, 0.5, kind))
            name = "images_catch_meg/catch1.jpg"
            if picture is not None:
                name = f"images_meg/{files[picture].name}"
                planted.plant(onset - 0.2, 1, vectors[picture])
            rows.append((kind, 1, run, name))
        triggers[-10:-8] = 32
        planted.samples[-1] = triggers
        stem = f"sub-BIGMEG1/ses-01/meg/sub-BIGMEG1_ses-01_task-main_run-0{run}"
        sensors = [*(f"MLC{n}-1609" for n in range(11, 31)), "BG1-1609", "UPPT001"]
        write_signal(root / f"{stem}_meg.fif", planted, sensors, ["mag"] * 20 + ["ref_meg", "stim"])
        write_table(root / f"{stem}_events.tsv", *late)
    write_table(root / "sourcedata/sample_attributes_P1.csv", *rows, separator=",")
    assert len(assert_recovers(lab, "meg/image", root.name, root.parent).channels) == 20
    assert shown(inventory_of("meg/image", root.name, root.parent), "test") == set(names[40:])


def write_runs(root, stem, tr, duration, header, rows):
    """Three runs as fMRIPrep leaves them, whose masks each lack another voxel."""
    subject, session = stem.split("_")[:2]
    for run in range(3):
        name = f"{subject}/{session}/func/{stem}_run-0{run}"
        planted, onsets = Planted(run, 12, 90, 1 / tr, "fmri"), range(4, 4 + 18 * len(rows), 18)
        for i, onset in enumerate(onsets):
            planted.plant(onset + 2, duration, str(i))
        events = [(onset, 1, *row) for onset, row in zip(onsets, rows, strict=True)]
        write_table(root / f"{name}_events.tsv", ("onset", "duration", *header), *events)
        for space in ("T1w", "MNI152NLin2009cAsym"):
            made = root / f"derivatives/fmriprep/{name}_space-{space}_desc"
            write_volumes(made.with_name(f"{made.name}-preproc_bold.nii.gz"), planted.samples)
            write_volumes(made.with_name(f"{made.name}-brain_mask.nii.gz"), np.arange(12) != run)
    (root / "dataset_description.json").write_text(json.dumps({"Name": "simulated"}))


@pytest.mark.usefixtures("encoder")
def test_bold5000(tmp_path):
    root = tmp_path / "Chang2019Bold5000"
    stimuli = root / "BOLD5000_Stimuli/Scene_Stimuli"
    names = ["Scene/shop1.jpg", "COCO/COCO_1.jpg", "ImageNet/n01_2.JPEG", "COCO/COCO_2.jpg"]
    for n, name in enumerate(names):
        write_image(stimuli / "Presented_Stimuli" / name, n)
    write_table(stimuli / "repeated_stimuli_113_list.txt", ["n01_2.JPEG"], ["COCO_2.jpg"])
    kinds = ["scenes", "coco", "rep_imagenet", "rep_coco"]
    rows = [(kind, name.split("/")[1]) for kind, name in zip(kinds, names, strict=True)]
    write_runs(root, "sub-CSI1_ses-01_task-5000scenes", 2, 7, ("ImgType", "stim_file"), rows)
    assert assert_on_time("fmri/image", root.name, tmp_path).take([0]).shape == (1, 9, 4)
    found = inventory_of("fmri/image", root.name, tmp_path)
    assert (shown(found, "train"), shown(found, "test")) == (set(names[:2]), set(names[2:]))


@pytest.mark.usefixtures("encoder")
def test_things_fmri(tmp_path):
    root, (names, _) = tmp_path / "Hebart2023ThingsBold", things(tmp_path, 4)
    rows = [(kind, f"images/{names[i]}") for i, kind in enumerate(["exp", "exp", "test", "test"])]
    rows.append(("catch", "catch/catch7.jpg"))
    write_runs(root, "sub-01_ses-things01_task-things", 1.5, 5.7, ("trial_type", "file_path"), rows)
    assert assert_on_time("fmri/image", root.name, tmp_path).take([0]).shape == (1, 9, 4)
    found = inventory_of("fmri/image", root.name, tmp_path)
    assert (shown(found, "train"), shown(found, "test")) == (set(names[:2]), set(names[2:]))
