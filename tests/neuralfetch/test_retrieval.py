"""Each study's own reader on simulated files in its layout, with a tiny encoder."""

import numpy as np
import pandas as pd
from scipy.io import savemat

from cortally.catalog import read_task
from cortally.mlproject.data.events import Stimulus
from cortally.mlproject.data.sources import find_recordings
from cortally.mlproject.data.sources.neuralfetch.timelines import open_study
from tests.neuralfetch.files import (
    CHANNELS,
    RATE,
    as_raw,
    cells,
    inventory,
    labels,
    made,
    records,
    with_triggers,
    write_brainvision,
)
from tests.simulated.encoders import WORDS, use_tiny_encoder, write_image, write_sound, write_video
from tests.simulated.planted import Planted, assert_recovers


def items_tested(*pair):
    return set(np.array(labels(*pair))[inventory(*pair).split.test].tolist())


def test_things_images_on_eeg(lab, study, data, monkeypatch):
    targets = use_tiny_encoder("eeg/image", monkeypatch, lab.folder)
    folder = study("Gifford2022Large", subject=["1"], session=[1, 2, 3]) / "download"
    metadata, files = {}, {}
    for split, name, seeds in (("train", "training", range(60)), ("test", "test", range(60, 90))):
        metadata[f"{split}_img_concepts"] = [f"{n:05}_thing{n}" for n in seeds]
        metadata[f"{split}_img_files"] = [f"thing{n}_01b.jpg" for n in seeds]
        paths = [folder / f"{name}_images" / f"{n:05}_thing{n}/thing{n}_01b.jpg" for n in seeds]
        files[name] = list(map(write_image, paths, seeds))
    np.save(folder / "image_metadata.npy", metadata)
    vectors = np.split(targets(files["training"] + files["test"]), [60])
    for subject, session, part in np.ndindex(10, 4, 2):
        name = f"sub-{subject + 1:02}/ses-{session + 1:02}/raw_eeg_{list(files)[part]}_raw.fif"
        made(folder / name).touch()
        if subject == 0:
            signal, triggers = Planted(2 * session + part, 20, 78, RATE), [(1, 99999)]
            for index, vector in enumerate(vectors[part]):
                signal.plant(2 + 1.2 * index - 0.2, 1, vector)
                triggers.append((2 + 1.2 * index, index + 1))
            with_triggers(as_raw(signal), triggers, "STI101").save(folder / name, overwrite=True)

    assert_recovers(lab, "eeg/image", "Gifford2022Large", data)
    assert items_tested("eeg/image", "Gifford2022Large", data) == {
        file.relative_to(folder.parent).as_posix() for file in files["test"]
    }


def write_nsd_run(folder, run, hemispheres, events):
    import nibabel
    from nibabel.gifti import GiftiDataArray, GiftiImage

    stem = f"sub-01/ses-nsd01/func/sub-01_ses-nsd01_task-nsdcore_run-{run:02}"
    events.to_csv(made(folder / "nsddata_rawdata" / f"{stem}_events.tsv"), sep="\t", index=False)
    stem = made(folder / "derivatives" / "deepprep" / "bids" / stem)
    volume = nibabel.Nifti1Image(np.ones((2, 2, 2, hemispheres.shape[-1]), np.float32), np.eye(4))
    for suffix in ("preproc_bold", "brain_mask"):
        volume.to_filename(f"{stem}_space-T1w_desc-{suffix}.nii.gz")
    for side, samples in zip("LR", hemispheres.astype(np.float32), strict=True):
        arrays = [GiftiDataArray(volume, encoding="B64BIN") for volume in samples.T]
        GiftiImage(darrays=arrays).to_filename(f"{stem}_hemi-{side}_space-fsaverage_bold.func.gii")


def nsd_folder(study, monkeypatch, n_runs, n_images, tested):
    from neuralfetch.studies.allen2022massive import Allen2022MassiveRaw

    monkeypatch.setattr(Allen2022MassiveRaw, "SESSIONS_PER_SUBJECT", {1: 1})
    monkeypatch.setattr(Allen2022MassiveRaw, "RUNS_PER_SESSION", n_runs)
    folder = study("Allen2022MassiveRaw")
    common = folder.parent / "nsd_common"
    for name in ("nsd_expdesign.mat", "nsd_stimuli.hdf5", "COCO_73k_annots_curated.npy"):
        made(common / name).touch()
    np.save(common / "test_images_ids.npy", tested)
    for n in range(n_images):
        np.save(made(common / "nsd_captions" / f"{n}.npy"), ["A scene."])
    return folder, [write_image(common / "nsd_stimuli" / f"{n}.png", n) for n in range(n_images)]


def test_natural_scenes_on_fmri(lab, study, data, monkeypatch):
    targets = use_tiny_encoder("fmri/image", monkeypatch, lab.folder)
    folder, files = nsd_folder(study, monkeypatch, 5, 100, np.arange(4, 101, 4))
    vectors = targets(files)
    for run in range(5):
        signal = Planted(run, 20_484, 168, 1 / 1.6, "fmri")
        numbers, onsets = 20 * run + np.arange(20), 1.2 + 8 * np.arange(20)
        for number, onset in zip(numbers, onsets, strict=True):
            signal.plant(onset + 2, 7, vectors[number])
        events = pd.DataFrame({"onset": onsets, "duration": 3, "73k_id": numbers + 1})
        write_nsd_run(folder, run + 1, signal.samples.reshape(2, 10_242, -1), events)

    windows = assert_recovers(lab, "fmri/image", "Allen2022MassiveRaw", data)
    assert windows.take([0]).shape == (1, 20_484, 4)
    assert items_tested("fmri/image", "Allen2022MassiveRaw", data) == {
        f"../nsd_common/nsd_stimuli/{n}.png" for n in range(3, 100, 4)
    }


def test_fsaverage_is_read_as_fsaverage5_and_a_new_test_set_is_seen(study, data, monkeypatch):
    folder, _ = nsd_folder(study, monkeypatch, 1, 1, [1])
    vertices = np.arange(2 * 163_842).reshape(2, -1, 1).repeat(2, axis=2)
    write_nsd_run(folder, 1, vertices, pd.DataFrame({"onset": [0], "duration": 3, "73k_id": 1}))
    (problem,) = read_task("fmri/image").problems()

    (run,) = find_recordings(problem, data)
    series = run.read()
    assert (series.tr, series.space) == (1.6, "fsaverage5")
    assert series.samples[:, 0].tolist() == [*range(10_242), *range(163_842, 163_842 + 10_242)]
    assert run.events.read()[0].get("split") == "test"
    np.save(data / "nsd_common" / "test_images_ids.npy", [2])
    assert find_recordings(problem, data)[0].events.read()[0].get("split") == "train"


def test_sentences_of_zuco(lab, study, data, monkeypatch):
    from neuralset.events.transforms import SklearnSplit

    targets = use_tiny_encoder("eeg/sentence", monkeypatch, lab.folder)
    folder = study("Hollenstein2018Zuco") / "download" / "task2-NR"
    random = np.random.default_rng(0)
    sentences = [" ".join(random.choice(WORDS, 3)) + "." for _ in range(120)]
    vectors = targets(sentences)
    # The eyes rest on the first word of each sentence.
    values = {"duration": 1, "pupilsize": 9, "x": 5, "y": 5}
    looks = records(**{key: [np.full((1, 1), value)] for key, value in values.items()})
    bounds = np.array([[left, 0, left + 10, 10] for left in (0, 20, 40)], float)
    stimuli = records(content=sentences, allFixations=[looks] * 120, wordbounds=[bounds] * 120)
    savemat(made(folder / "Matlabfiles" / "resultsZAB_NR.mat"), {"sentenceData": stimuli})
    starts = 2 + 6.4 * np.arange(20)
    # A sentence of 4 s has a second window, which runs past its end.
    seconds, codes = np.column_stack([starts, starts + 4]).ravel(), [10, 11] * 20
    for block in range(6):
        signal = Planted(block, 20, 132, RATE)
        for start, vector in zip(starts, vectors[20 * block :], strict=False):
            signal.plant(start, 3, vector)
            signal.plant(start + 3, 3, vector)
        eeg = {"data": signal.samples * 1e6, "srate": RATE}
        eeg["chanlocs"] = records(labels=[f"E{n}" for n in range(1, 21)])
        eeg["event"] = records(type=list(map(str, codes)), latency=np.round(seconds * RATE))
        stem = made(folder / "Rawdata" / "ZAB" / f"ZAB_NR{block + 1}")
        savemat(f"{stem}_EEG.mat", {"EEG": eeg})
        fixations = {"data": [[1000 * s + 1000, 1000 * s + 2000, 5, 9] for s in starts], "eye": "L"}
        fixations["colheader"] = cells(["latency", "endtime", "fix_avgpos_x", "fix_avgpupilsize"])
        gaze = {"event": np.column_stack([seconds * 1000, codes])}
        savemat(f"{stem}_ET.mat", gaze | {"eyeevent": {"fixations": fixations}})

    assert_recovers(lab, "eeg/sentence", "Hollenstein2018Zuco", data)
    assert labels("eeg/sentence", "Hollenstein2018Zuco", data) == np.repeat(sentences, 2).tolist()
    events = open_study("Hollenstein2018Zuco", data).run()
    assert (events["type"] == "Word").sum() == 120
    peer = SklearnSplit(split_by="text", valid_split_ratio=0.1)(events)
    tested = peer.query("type == 'Sentence' and split == 'test'")["text"]
    assert items_tested("eeg/sentence", "Hollenstein2018Zuco", data) == set(tested)


def test_words_of_an_audiobook(lab, study, data, monkeypatch):
    targets = use_tiny_encoder("eeg/speech", monkeypatch, lab.folder)
    folder = study("Brennan2019Hierarchical", subject=["S01"]) / "download"
    random, rows, stimuli = np.random.default_rng(0), [], []
    for segment in (1, 2):
        name = f"DownTheRabbitHoleFinal_SoundFile{segment}.wav"
        sound = write_sound(folder / "audio" / name, random.choice([200, 3000], 180), 0.75)
        for index in range(45):
            number, onset = len(rows), 0.5 + 3 * index
            word = {"Word": f"word{number}", "Segment": segment, "Position": 1}
            word |= {"onset": onset, "offset": onset + 0.3}
            word["Sentence"] = number + 1 if number < 65 else max(number - 10, 68)
            rows.append(word | {"second": 140 * segment - 138 + onset})
            stimuli.append(Stimulus(word["Word"], sound, onset - 0.5, 3))
    signal = Planted(0, 60, 280, 500)
    for row, vector in zip(rows, targets(stimuli), strict=True):
        signal.plant(row["second"] - 0.5, 3, vector)
    write_brainvision(folder / "S01.vhdr", signal, names=[str(n) for n in range(1, 61)])
    # The study insists on 2,129 words. One that is listed again gives no second window.
    story = pd.DataFrame([rows[n * len(rows) // 2129] for n in range(2129)])
    trials = np.column_stack([story.pop("second") * 500, np.zeros((2129, 4))])
    story.to_csv(folder / "AliceChapterOne-EEG.csv", index=False)
    notes = {"trl": trials, "tot_trials": 2129, "tot_chans": 61, "varnames": cells(["a", "b"])}
    notes |= {"impedence": {"bads": cells([])}, "rejections": {"badchans": cells([])}}
    savemat(made(folder / "timelock-preprocessing" / "S01.mat"), {"proc": notes})

    pair = "eeg/speech", "Brennan2019Hierarchical", data
    assert_recovers(lab, *pair)
    assert list(inventory(*pair).examples.stimuli) == stimuli
    assert items_tested(*pair) == {f"word{number}" for number in range(65, 90)}


def test_words_of_sentences_read_at_several_sites(lab, study, data, monkeypatch):
    targets = use_tiny_encoder("eeg/word", monkeypatch, lab.folder)
    folder = study("Nieuwland2018Large", subject=["BRIS_1", "GLAS_1", "LOND_1"])
    for subject, suffix in np.ndindex(43, 3):
        name = f"birm{subject + 1:02}.{('vhdr', 'vmrk', 'eeg')[suffix]}"
        made(folder / "prepare" / "BIRM" / name).touch()
    words = np.random.default_rng(0).permutation(WORDS * 4).reshape(80, 4)
    texts = [" ".join(sentence).capitalize() + "." for sentence in words]
    items = pd.DataFrame({"Item Number": range(1, 81), "Correct": texts})
    with pd.ExcelWriter(made(folder / "prepare" / "stimuli" / "replication_items.xlsx")) as book:
        for sheet in ("Delong_Replication", "Control_experiment"):
            items.to_excel(book, sheet_name=sheet, index=False)
    vectors = dict(zip(WORDS, targets(WORDS), strict=True))
    for seed, task in enumerate(("main", "control")):
        signal, triggers = Planted(seed, 20, 7.6 * 41 + 4, RATE), []
        for place in range(40):
            start, item = 2 + 7.6 * place, 40 * seed + place
            triggers += [(start - 0.4, 101 + item), (start - 0.2, 50)]
            for index, (word, code) in enumerate(zip(words[item], [255, 210] * 2, strict=True)):
                triggers.append((start + 1.4 * index, code))
                signal.plant(start + 1.4 * index - 0.5, 3, vectors[word])
        triggers.append((2 + 7.6 * 40, 250))
        site = folder / "download" / "Raw and Processed data" / "Raw data" / "BRIS"
        write_brainvision(site / f"bris01_{task}.vhdr", signal, triggers)

    assert_recovers(lab, "eeg/word", "Nieuwland2018Large", data)
    assert labels("eeg/word", "Nieuwland2018Large", data) == words.ravel().tolist()


def test_video_clips(lab, study, data, monkeypatch):
    targets = use_tiny_encoder("eeg/video", monkeypatch, lab.folder)
    folder = study("Liu2024Eeg2video", subject=["sub2"], block=[0])
    clips = folder / "prepare" / "video_clips"
    files = [write_video(clips / f"clip-{n}.mp4", [n] * 2, rate=8) for n in range(100)]
    starts = [3 + 13 * (n // 5) + 2 * (n % 5) for n in range(100)]
    # As the study's prepare_video_clips writes it.
    table = pd.DataFrame({"type": "Video", "start": starts, "filepath": files})
    table.to_csv(clips / "block-01_video_events.csv", index=False)
    concepts = np.arange(1.0, 21)[None]
    np.save(made(folder / "SEED-DV" / "Video" / "meta-info" / "All_video_label.npy"), concepts)
    places = [f"{n + 1} {18 * n} 0.4 {name}\n" for n, name in enumerate(CHANNELS)]
    (folder / "SEED-DV" / "channel_62_pos.locs").write_text("".join(places))
    signal = Planted(0, 20, 262, 200)
    for start, vector in zip(starts, targets(files), strict=True):
        signal.plant(start, 2, vector)
    np.save(made(folder / "SEED-DV" / "EEG" / "sub2.npy"), signal.samples[None])

    assert_recovers(lab, "eeg/video", "Liu2024Eeg2video", data)
    tested = inventory("eeg/video", "Liu2024Eeg2video", data).split.test
    assert np.unique(tested // 5, return_counts=True)[1].tolist() == [5] * 4
