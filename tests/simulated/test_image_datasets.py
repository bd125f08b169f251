"""The catalogue's datasets of pictures: real names and events, with simulated signals."""

import os
import sys
import zlib
from collections import Counter
from pathlib import PureWindowsPath
from unittest.mock import Mock

import numpy as np
import pytest

from cortally.base.errors import CortallyError, RecordingError
from cortally.catalog import read_task
from cortally.mlproject.data.audit import split_parts
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.sources import bids_signals, download_recordings, search_source
from cortally.mlproject.data.splits import PARTS, assign_parts
from cortally.mlproject.data.windows.cutting import load_windows
from tests.data.hosts import serving
from tests.simulated.ctf import kinds_of, write_ctf
from tests.simulated.encoders import use_tiny_encoder, write_image
from tests.simulated.folders import (
    SFREQ,
    inventory_of,
    write_signal,
    write_table,
    write_volumes,
)
from tests.simulated.planted import Planted, assert_on_time, assert_recovers
from tests.simulated.releases import BOLD5000_LIST, THINGS_PICTURE, Release, read_table

EEG, MEG = "Grootswagers2022Human", "Hebart2023ThingsMeg"
FMRI, BOLD5000 = "Hebart2023ThingsBold", "Chang2019Bold5000"


@pytest.fixture
def release(real_data):
    return lambda name: Release(real_data / "metadata" / name)


@pytest.fixture
def encoder(monkeypatch, tmp_path):
    return use_tiny_encoder("meg/image", monkeypatch, tmp_path / "encoder")


def examples_of(task, dataset, data):
    (problem,) = read_task(task).problems([dataset])
    return gather_examples(problem, data)


def shown(examples, parts):
    """Count each picture's windows, for each part."""
    items = np.array([stimulus.item for stimulus in examples.stimuli])[examples.targets]
    return {part: Counter(items[parts == index].tolist()) for index, part in enumerate(PARTS)}


def write_images(folder, names):
    return [write_image(folder / name, seed) for seed, name in enumerate(names)]


def link_images(folder, names):
    """Thousands of pictures, for a test that encodes none."""
    first, *others = sorted(set(names))
    original = write_image(folder / first, 0)
    for name in others:
        (folder / name).parent.mkdir(exist_ok=True)
        os.link(original, folder / name)


def in_things(row):
    return "/".join(PureWindowsPath(row["stim"]).parts[1:])


@pytest.mark.parametrize(
    ("task", "dataset", "name", "version", "needed"),
    [
        ("eeg/image", EEG, "ds003825", "1.2.0", "events.tsv"),
        ("meg/image", MEG, "ds004212", "3.0.0", "sample_attributes_P3.csv"),
        ("fmri/image", FMRI, "ds004192", "1.0.5", "events.tsv"),
        ("fmri/image", BOLD5000, "ds001499", "1.3.1", "events.tsv"),
    ],
)
def test_the_pinned_release_lists_what_its_layout_needs(
    release, tmp_path, monkeypatch, task, dataset, name, version, needed
):
    (problem,) = read_task(task).problems([dataset])
    assert f"{name}.v{version}" in (release(name).folder / "dataset_description.json").read_text()
    with serving(monkeypatch) as site:
        site.list_as(release(name).folder)
        folder, file = BOLD5000_LIST if dataset == BOLD5000 else THINGS_PICTURE
        with pytest.raises(RecordingError, match=f"no folder .*{folder}.* Nothing was downloaded"):
            download_recordings(problem, tmp_path)
        write_table(tmp_path / folder / "unpacked too deep" / file, ["a picture"])
        with pytest.raises(RecordingError, match=r"(has no pictures|is missing).* Nothing was"):
            download_recordings(problem, tmp_path)
        assert not site.fetched
        write_table(tmp_path / folder / file, ["a picture"])
        with pytest.raises(RecordingError, match=r"GB.* Fetch them with `download=True`"):
            search_source(problem, tmp_path)
        assert f'tag: "{version}"' in site.queries[0]
        site.files = {path: b"" for path in site.files if not path.endswith(needed)}
        with pytest.raises(RecordingError, match=f"'requires' names .*{needed}"):
            search_source(problem, tmp_path)


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_missing_extra_is_named_before_the_download(tmp_path, monkeypatch, capsys, is_installed):
    pytest.importorskip("torchvision")
    if not is_installed:
        monkeypatch.setitem(sys.modules, "torchvision", None)
    (problem,) = read_task("eeg/image").problems([EEG])
    with serving(monkeypatch), pytest.raises(CortallyError, match="the list is empty"):
        download_recordings(problem, tmp_path)
    advice = "needs torchvision, of the extra 'encoders'"
    assert (advice in " ".join(capsys.readouterr().err.split())) != is_installed


def write_brainvision(header, planted, n_channels=63):
    """The channels' real names are only in the headers, which we lack."""
    for ending in (".vhdr", ".vmrk", ".eeg"):
        header.with_suffix(ending).unlink()
    write_signal(header, planted, [f"E{n}" for n in range(n_channels)])


def test_things_eeg_tests_on_the_pictures_that_its_events_mark(release, tmp_path):
    """sub-01 lacks the column that marks them, sub-06 stopped early, sub-49 has 127 channels."""
    root, tables = tmp_path / EEG, []
    paths = release("ds003825").lay_out(root, "sub-(01|02|06|49)/")
    for seed, path in enumerate(path for path in paths if path.name.endswith("events.tsv")):
        tables.append(read_table(path))
        n_channels = 127 if "sub-49" in path.name else 63
        planted = Planted(seed, n_channels, float(tables[-1][-1]["onset"]) + 2, 10)
        header = path.with_name(path.name.replace("events.tsv", "eeg.vhdr"))
        write_brainvision(header, planted, n_channels)
    with pytest.raises(RecordingError, match=r"THINGS-images\. Accept the terms"):
        examples_of("eeg/image", EEG, tmp_path)
    link_images(tmp_path / "THINGS-images", map(in_things, tables[1]))
    examples = examples_of("eeg/image", EEG, tmp_path)
    # The dataset's paper: 22,248 pictures once, and then 200 others 12 times.
    assert [len(rows) for rows in examples.rows] == [22_248, 24_648, 12_360, 24_648]
    assert len(examples.channels) == 63
    samples = np.array([int(row["sample"]) for table in tables for row in table])
    np.testing.assert_allclose(examples.onsets, samples / 1000 - 0.2)
    parts = split_parts(examples, 0)
    np.testing.assert_array_equal(parts, assign_parts(examples))  # No window overlaps the test's.
    pictures = shown(examples, parts)
    assert pictures["test"] == {in_things(row): 2 * 12 for row in tables[1][-200:]}
    assert len(pictures["test"]) == 200
    assert not pictures["test"].keys() & (pictures["train"] | pictures["val"]).keys()


@pytest.mark.parametrize("is_early", [False, True], ids=["1.2.0", "1.1.2"])
@pytest.mark.usefixtures("encoder")
def test_things_eeg_is_on_time(release, tmp_path, monkeypatch, is_early):
    """Before 1.2.0, the tables had no column ``sample``, and their onsets counted samples."""
    root, names = tmp_path / EEG, set()
    paths = release("ds003825").lay_out(root, "sub-(02|49)/")
    for seed, path in enumerate(path for path in paths if path.name.endswith("events.tsv")):
        table = read_table(path)
        rows = [*table[:600:30], *table[-200::100]]
        rows[-2:] = [
            row | {"onset": str(second), "sample": str(1000 * second)}
            for row, second in zip(rows[-2:], (200, 203), strict=True)
        ]
        planted = Planted(seed, 6, 210, SFREQ)
        for row in rows:
            planted.plant(int(row["sample"]) / 1000 - 0.2, 1, row["stim"])
            if is_early:
                row["onset"] = row.pop("sample")
        write_table(path, rows[0], *(row.values() for row in rows))
        write_brainvision(path.with_name(path.name.replace("events.tsv", "eeg.vhdr")), planted, 6)
        names |= set(map(in_things, rows))
    write_images(tmp_path / "THINGS-images", sorted(names))
    assert len(assert_on_time("eeg/image", EEG, tmp_path).targets) == 2 * 22

    # A table is parsed again only when it has changed.
    parse = Mock(wraps=bids_signals.read_event_file)
    monkeypatch.setattr(bids_signals, "read_event_file", parse)
    write_table(path, rows[0], *(row.values() for row in rows[1:]))
    assert len(examples_of("eeg/image", EEG, tmp_path)) == 22 + 21
    assert [call.args[0] for call in parse.call_args_list] == [path]


def test_things_meg_reads_ctf_folders_and_is_timed_by_their_triggers(lab, release, encoder):
    """The table of attributes, which we lack, has paths of the forms in release 1.0.0's events."""
    root = lab.folder / "data" / MEG
    paths = release("ds004212").lay_out(root, r"BIGMEG1_ses-01_(scans|task-main_run-0[12])")
    runs = {path: read_table(path) for path in paths if path.match("sub-*_events.tsv")}
    files = {
        row["value"]: "ice_{0:.0f}/ice_{0:.0f}_{1:.0f}s.jpg".format(
            float(row["things_category_nr"]), float(row["value"])
        )
        for rows in runs.values()
        for row in rows
        if row["trial_type"] != "catch"
    }
    pictures = write_images(root.parent / "THINGS-images", files.values())
    vectors = dict(zip(files, encoder(pictures), strict=True))
    attributes = [("trial_type", "things_image_nr", "image_path", "session_nr", "run_nr")]
    for run, (path, rows) in enumerate(runs.items(), 1):
        stem = str(path).removesuffix("_events.tsv")
        kinds = kinds_of(read_table(root / f"{stem}_channels.tsv"))
        planted, triggers = Planted(run, len(kinds), 348, SFREQ, "meg"), np.zeros(348 * SFREQ)
        for row in rows:
            sample = round((float(row["onset"]) - 0.15) * SFREQ)
            triggers[sample : sample + 2] = 64
            written = "images_catch_meg/catch151.jpg"
            if file := files.get(row["value"]):
                planted.plant(sample / SFREQ - 0.2, 1, vectors[row["value"]])
                is_test = row["trial_type"] == "test"
                written = (
                    f"images_test_meg/{file.split('/')[1]}" if is_test else f"images_meg/{file}"
                )
            attributes.append((row["trial_type"], row["value"], written, 1, run))
        triggers[-10:-8] = 32
        planted.samples[list(kinds).index("UPPT001")] = triggers
        planted.samples[list(kinds).index("SCLK01-177")] = 1 + np.arange(348 * SFREQ)
        write_ctf(root / f"{stem}_meg.ds", planted.samples, SFREQ, kinds)
    table = root / "sourcedata/sample_attributes_P1.csv"
    with pytest.raises(RecordingError, match=r"sample_attributes_P1\.csv is missing"):
        examples_of("meg/image", MEG, root.parent)
    write_table(table, *attributes[:-1], separator=",")
    with pytest.raises(RecordingError, match="226 triggers, but its table of attributes 225"):
        examples_of("meg/image", MEG, root.parent)
    write_table(table, *attributes, separator=",")
    windows = assert_recovers(lab, "meg/image", MEG, root.parent)
    # neuralfetch finds 206 pictures in the first run, and the sidecar says 272 sensors.
    assert (len(windows.targets), len(windows.channels)) == (2 * 206, 272)
    found = inventory_of("meg/image", MEG, root.parent)
    assert np.isfinite(found.examples.positions).all()
    tested = [row for rows in runs.values() for row in rows if row["trial_type"] == "test"]
    assert shown(found.examples, found.parts)["test"] == Counter(files[r["value"]] for r in tested)


def preprocess(paths, root, tr, n_volumes, duration, responds=bool):
    """Add to each run what fMRIPrep 21 makes of it. Each mask lacks one of three voxels."""
    tables = [path for path in paths if path.name.endswith("events.tsv")]
    for seed, path in enumerate(tables):
        planted = Planted(seed, 12, n_volumes * tr, 1 / tr, "fmri")
        for row in filter(responds, read_table(path)):
            planted.plant(float(row["onset"]) + 2, duration, row["onset"])
        stem = str(path.relative_to(root)).removesuffix("_events.tsv").replace("run-0", "run-")
        for space in ("T1w", "MNI152NLin2009cAsym_res-2"):
            made = f"derivatives/fmriprep/{stem}_space-{space}_desc"
            write_volumes(root / f"{made}-preproc_bold.nii.gz", planted.samples)
            write_volumes(root / f"{made}-brain_mask.nii.gz", np.arange(12) != seed % 3)
    return [row for path in tables for row in read_table(path)]


@pytest.mark.quick
@pytest.mark.usefixtures("encoder")
def test_bold5000_tests_on_every_showing_of_the_repeated_pictures(release, tmp_path):
    """``rep_`` marks only the later showings. The list comes with the pictures."""
    root = tmp_path / BOLD5000
    paths = release("ds001499").lay_out(root, "CSI[12]/ses-01/(tmp|fmap|func/.*_run-0[1-5])")
    # The real tables of sessions hold a questionnaire with these columns, among others.
    asked = ("session_id", "Session", "Do you smoke?", "Is this...", "Is this...")
    write_table(root / "sub-CSI1/sub-CSI1_sessions.tsv", asked, ("ses-01", 1, "No", "n/a", "Usual"))
    with pytest.raises(RecordingError, match="has no preprocessed runs"):
        examples_of("fmri/image", BOLD5000, tmp_path)
    rows = preprocess(paths, root, 2, 194, 7)
    stimuli = root / "BOLD5000_Stimuli/Scene_Stimuli"
    folders = {"scenes": "Scene", "coco": "COCO", "imagenet": "ImageNet"}
    files = {r["ImgName"]: f"{folders[r['ImgType'].split('_')[-1]]}/{r['ImgName']}" for r in rows}
    write_images(stimuli / "Presented_Stimuli", files.values())
    # The first three are on the real list, and are shown here without the mark.
    repeated = {"COCO_train2014_000000488558.jpg", "n02808304_3656.JPEG", "driveway6.jpg"}
    repeated |= {row["ImgName"] for row in rows if row["ImgType"].startswith("rep_")}
    write_table(stimuli / "repeated_stimuli_113_list.txt", *([name] for name in repeated))
    windows = assert_on_time("fmri/image", BOLD5000, tmp_path)
    assert windows.take(np.arange(len(windows.targets))).shape == (10 * 37, 9, 4)
    found = inventory_of("fmri/image", BOLD5000, tmp_path)
    pictures = shown(found.examples, found.parts)
    assert pictures["test"] == Counter(
        files[r["ImgName"]] for r in rows if r["ImgName"] in repeated
    )
    assert sum(own.total() for own in pictures.values()) == 10 * 37


@pytest.mark.usefixtures("encoder")
def test_things_fmri_finds_the_pictures_whose_folder_is_cut_short(release, tmp_path):
    root = tmp_path / FMRI
    paths = release("ds004192").lay_out(root, "sub-01/ses-things01/")
    # Neighbouring windows share a volume, so only the test pictures get a response.
    rows = preprocess(paths, root, 1.5, 284, 5.7, lambda row: row["trial_type"] == "test")
    rows = [row for row in rows if row["trial_type"] != "catch"]
    whole = {"coat": "coat_rack", "ferris": "ferris_wheel", "hula": "hula_hoop"}
    whole |= {"mosquito": "mosquito_net", "sim": "sim_card"}
    for row in rows:
        folder, name = row["file_path"].split("/")
        is_short = folder in whole and name.startswith(whole[folder])
        row["file"] = f"{whole[folder] if is_short else folder}/{name}"
    assert sum(row["file"] != row["file_path"] for row in rows) == 5
    write_images(tmp_path / "THINGS-images", [row["file"] for row in rows])
    found = inventory_of("fmri/image", FMRI, tmp_path)
    # The dataset's paper: a session shows 720 pictures, and the 100 of the test.
    assert len(found.examples) == 820
    np.testing.assert_allclose(found.examples.onsets, [float(row["onset"]) + 2 for row in rows])
    tested = Counter(row["file"] for row in rows if row["trial_type"] == "test")
    assert (shown(found.examples, found.parts)["test"], len(tested)) == (tested, 100)
    volumes = load_windows(found, found.problem.preprocessing()).take(found.split.test)
    # The volumes are those 1.5 to 6 s after a picture, and the response peaks at 5.4 s.
    assert (volumes.shape, np.mean(volumes**2, axis=(0, 1)).argmax()) == ((100, 9, 4), 3)


def test_things_fmri_has_the_runs_that_neuralbench_reads(release, tmp_path):
    root = tmp_path / FMRI
    write_image(tmp_path / "THINGS-images/yak/yak_01b.jpg", 0)
    for path in release("ds004192").lay_out(root, "task-things_run-.*(events.tsv|bold.nii.gz)"):
        if path.name.endswith("bold.nii.gz"):
            stem = str(path.relative_to(root)).removesuffix("_bold.nii.gz").replace("run-0", "run-")
            made = root / f"derivatives/fmriprep/{stem}_space-MNI152NLin2009aSym_desc-preproc_bold"
            write_volumes(made.with_suffix(".nii.gz"), np.zeros((4, 2)))
    (problem,) = read_task("fmri/image").problems([FMRI])
    recordings, left_out = search_source(problem, tmp_path)
    assert len(recordings) == 359
    assert [one.name.split("/")[-1][:37] for one in left_out] == [
        "sub-02_ses-things03_task-things_run-7"
    ]


def viewed(seed, onsets):
    planted = Planted(seed, 6, 40, SFREQ)
    for onset in onsets:
        planted.plant(onset - 0.2, 1, str(onset))
    return planted


def write_alljoined(root, entities, suffix, onsets, kinds, files):
    """The events have the early releases' columns, and the ``stim_file`` that neuralfetch reads."""
    stem = root.joinpath(*entities.split("_")[:2], "eeg", entities)
    write_signal(
        stem.with_name(f"{entities}_eeg{suffix}"), viewed(zlib.crc32(entities.encode()), onsets)
    )
    rows = [("onset", "duration", "trial_type", "value", "sample", "stim_file")]
    for value, (onset, kind, file) in enumerate(zip(onsets, kinds, files or kinds, strict=True), 1):
        rows.append((onset, 0.0, kind, value, round(onset * SFREQ), file))
    write_table(stem.with_name(f"{entities}_events.tsv"), *(r if files else r[:-1] for r in rows))


@pytest.mark.quick
@pytest.mark.usefixtures("encoder")
def test_alljoined_holds_out_pictures(tmp_path):
    """Its channels are listed once, at the top, and its codes are ``image/1`` to ``image/960``."""
    root, names = tmp_path / "Xu2024Alljoined", [f"nsd/{n:05}.png" for n in range(10)]
    write_images(root / "stimuli", names)
    write_table(root / "task-images_channels.tsv", ("name", "type"), ("Fp1", "EEG"))
    for n in (1, 2):
        onsets, kinds = [n + 2 * i for i in range(10)], [f"image/{i + 1}" for i in range(10)]
        write_alljoined(root, f"sub-0{n}_ses-01_task-images", ".bdf", onsets, kinds, names)
    assert_on_time("eeg/image", root.name, tmp_path)
    found = inventory_of("eeg/image", root.name, tmp_path)
    # The protocol's worked split of ten groups tests the fourth and the ninth.
    expected = {"stimuli/nsd/00003.png": 2, "stimuli/nsd/00008.png": 2}
    assert shown(found.examples, found.parts)["test"] == expected

    write_alljoined(root, "sub-03_ses-01_task-images", ".bdf", onsets, kinds, None)
    with pytest.raises(RecordingError, match=r"sub-03_.* no column 'stim_file', .* early release"):
        inventory_of("eeg/image", root.name, tmp_path)


@pytest.mark.usefixtures("encoder")
def test_large_alljoined_drops_markers_that_collided(tmp_path):
    """A session's first four runs are the test, and sub-08 began its second session twice."""
    root = tmp_path / "Xu2025Alljoined"
    write_images(root / "stimuli", [f"{n:05}.jpg" for n in range(20)])
    runs = [("02", 1, "stim_test", 0), ("02", 5, "stim_train", 5), ("02", 6, "stim_train", 5)]
    for session, run, kind, first in [*runs, ("02old", 1, "stim_test", 10)]:
        onsets = [run + second for second in (2, 4, 6, 8, 10, 20, 20, 22, 24)]
        files = [*(f"{n:05}.jpg" for n in (*range(first, first + 5), 17, 18, 19)), "n/a"]
        entities = f"sub-08_ses-{session}_task-images_run-0{run}"
        write_alljoined(root, entities, ".edf", onsets, [*[kind] * 7, "oddball", "behav"], files)
    assert_on_time("eeg/image", root.name, tmp_path)
    found = inventory_of("eeg/image", root.name, tmp_path)
    pictures = shown(found.examples, found.parts)
    assert pictures["test"] == {f"stimuli/{n:05}.jpg": 1 for n in range(5)}
    assert pictures["train"] == {f"stimuli/{n:05}.jpg": 1 for n in range(5, 10)}
