"""Simulated files with the names, codes and counts that the real releases have.

The facts are those of NEMAR's copies (nm000112, nm000180, nm000225, nm000228 and nm000232), of the
authors' repositories, and for COG-BCI of a public inventory.
The counts that they must give are those of NeuralBench's paper.
"""

import zipfile
from collections import Counter

import edfio
import mne
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from cortally.catalog import read_task
from cortally.catalog.editions import COUNTS
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.sources import find_recordings
from cortally.mlproject.data.splits import TEST, TRAIN, assign_parts, split_groups
from tests.neuralfetch.files import RATE, as_raw, cells, made, with_triggers, write_brainvision
from tests.neuralfetch.test_classification import type_sentences, write_nights
from tests.simulated.planted import Planted


def examples_of(task, data):
    return gather_examples(read_task(task).problems()[0], data)


def classes_of(examples):
    return [examples.spec.dataset.labels.names[target] for target in examples.targets]


def as_published(task, n_subjects, n_windows):
    """Whether that many windows of each subject give the paper's counts under the task's split."""
    (problem,) = read_task(task).problems()
    parts = Counter(split_groups([*map(str, range(n_subjects))], problem.split).values())
    counts = n_subjects, n_subjects * n_windows, parts[TRAIN] * n_windows
    return counts == COUNTS[task, problem.dataset_name]


FACED_FRONT = "Fp1 Fp2 Fz F3 F4 F7 F8 FC1 FC2 FC5 FC6 Cz C3 C4"
FACED_CAPS = [
    f"{FACED_FRONT} T3 T4 A1 A2 CP1 CP2 CP5 CP6 Pz P3 P4 T5 T6 PO3 PO4 Oz O1 O2",
    f"{FACED_FRONT} T7 T8 CP1 CP2 CP5 CP6 Pz P3 P4 P7 P8 PO3 PO4 Oz O1 O2 HEOR HEOL",
]
FACED_CLIPS = {"Anger": 3, "Disgust": 3, "Fear": 3, "Sadness": 3, "\\": 4}
FACED_CLIPS |= {"Amusement": 3, "Inspiration": 3, "Joy": 3, "Tenderness": 3}


def test_the_two_caps_of_faced_have_32_channels_between_them(study, data):
    people = ["sub000", "sub061"]
    folder = study("Chen2023Large", subject=people) / "download"
    sheet = {"Video index": range(1, 29), "Duration（s）": 34, "Valence": "Positive"}
    sheet["Targeted Emotion"] = list(Counter(FACED_CLIPS).elements())
    table = pd.concat([pd.DataFrame(sheet), pd.DataFrame({"Video index": ["A note"] * 6})])
    table.to_excel(made(folder / "Stimuli_info.xlsx"), index=False)
    for seed, (person, cap) in enumerate(zip(people, FACED_CAPS, strict=True)):
        raw = as_raw(Planted(seed, 32, 28 * 35 + 1, 20), cap.split())
        raw.export(made(folder / "Data" / person / "data.bdf"))
        notes = [
            edfio.EdfAnnotation(35 * clip + second, None, code)
            for clip in range(28)
            # The shortest showing lasts 34.106 s.
            for second, code in ((0.2, str(clip + 1)), (0.5, "101"), (34.606, "102"))
        ]
        edfio.Bdf([], annotations=notes).write(folder / "Data" / person / "evt.bdf")

    examples = examples_of("eeg/emotion", data)

    assert len(examples.channels) == 32
    assert examples.channel_changes["filled"] == ["T10", "T9"]
    assert examples.channel_changes["left out"] == ["HEOR", "HEOL"]
    assert Counter(classes_of(examples))["neutral"] == 2 * 4 * 6
    assert as_published("eeg/emotion", 123, len(examples) // 2)


def test_cog_bci_has_cz_only_from_its_tenth_subject(study, data):
    caps = {"sub-09": ["ECG1", "Fz", "Pz"], "sub-10": ["ECG1", "Fz", "Cz", "Pz"]}
    folder = study("Hinss2023Open", subject=caps) / "download"
    made(folder / "triggerlist.txt").write_text("code,content\n10,start\n")
    for seed, (person, session, level) in enumerate(np.ndindex(2, 3, 3)):
        name = list(caps)[person]
        raw = as_raw(Planted(seed, len(caps[name]), 299.336, 20), caps[name])
        raw.set_annotations(mne.Annotations([1, 2], 0, "10"))
        file = f"ses-S{session + 1}/eeg/MATB{('easy', 'med', 'diff')[level]}.set"
        raw.export(made(folder / name / name / file))

    examples = examples_of("eeg/mental_workload", data)

    assert examples.channel_changes["filled"] == ["CZ"]
    assert as_published("eeg/mental_workload", 29, len(examples) // 2)


AROUSALS = (
    "arousal_bruxism arousal_plm arousal_rera arousal_snore arousal_spontaneous resp_centralapnea "
    "resp_cheynestokesbreath resp_hypopnea resp_hypoventilation resp_mixedapnea "
    "resp_obstructiveapnea resp_partialobstructive arousal_noise"
)


def test_every_kind_of_arousal_counts_from_the_nights_first_sample(study, data):
    # The first night is scored from its 360th second, and the paper's reader took that for 0.
    arousals = [(363 + 15 * n, 372 + 15 * n, kind) for n, kind in enumerate(AROUSALS.split())]
    write_nights(study, 570, [], [(360, "W"), (390, "N1")], arousals)

    examples = examples_of("eeg/sleep_arousal", data)

    assert classes_of(examples) == (["none"] * 24 + ["arousal"] * 12 + ["none"] * 2) * 3
    assert set(examples.channels) == {"F3-M2", "F4-M1", "C3-M2", "C4-M1", "O1-M2", "O2-M1"}


WORDS_OF_ALICE = (
    "21 29 6 44 11 46 8 62 11 18 21 40 34 14 8 19 30 16 21 36 15 25 10 53 9 20 18 33 37 2 45 14 9 "
    "20 12 34 44 9 10 22 33 36 10 29 29 21 7 38 41 42 61 23 43 11 27 12 30 15 34 14 30 40 15 15 11 "
    "39 57 18 13 20 19 11 37 27 15 14 57 35 27 15 22 41 49 10"
)


def test_the_sentences_of_alice_give_the_papers_training_windows(study, data):
    import soundfile

    folder = study("Brennan2019Hierarchical", subject=["S01"]) / "download"
    sentences = np.repeat(np.arange(1, 85), [int(n) for n in WORDS_OF_ALICE.split()])
    onsets = 0.046 + 0.02 * np.arange(len(sentences))
    story = {"Word": "word", "Segment": 1, "Position": 1, "Sentence": sentences, "onset": onsets}
    story = pd.DataFrame(story | {"offset": onsets + 0.02})
    story.to_csv(made(folder / "AliceChapterOne-EEG.csv"), index=False)
    sound = made(folder / "audio" / "DownTheRabbitHoleFinal_SoundFile1.wav")
    soundfile.write(sound, np.zeros(45_000), 1000)
    # Each trial begins 150 samples before its word: the first at 3.472 s, for a word at 3.772 s.
    starts = 1736 + 10 * np.arange(len(story))
    trials = np.column_stack([starts, starts + 650, np.full((len(story), 4), -150)])
    notes = {"trl": trials, "tot_trials": len(story), "tot_chans": 61}
    notes |= {"varnames": cells(["segment", "tmin", "Order"]), "impedence": {"bads": cells([])}}
    notes["rejections"] = {"badchans": cells([])}
    savemat(made(folder / "timelock-preprocessing" / "S01.mat"), {"proc": notes})
    names = [str(n) for n in range(1, 62) if n != 29] + ["VEOG", "AUD"]
    write_brainvision(folder / "S01.vhdr", Planted(0, 62, 50, 500), names=names)

    examples = examples_of("eeg/speech", data)

    counts = 33, 33 * len(examples), 33 * (assign_parts(examples) == TRAIN).sum()
    assert counts == COUNTS["eeg/speech", "Brennan2019Hierarchical"]
    assert examples.channels == tuple(names[:60])
    assert examples.onsets[0] == pytest.approx(3.472 - 0.5)


def test_things_eeg2_validates_on_eight_of_its_forty_training_recordings(study, data):
    folder = study("Gifford2022Large") / "download"
    concepts = {"train": "00001_aardvark", "test": "00001_aircraft_carrier"}
    metadata = {f"{part}_img_concepts": [name] for part, name in concepts.items()}
    metadata |= {f"{part}_img_files": ["thing_01b.jpg"] for part in concepts}
    np.save(made(folder / "image_metadata.npy"), metadata)
    for seed, (subject, session, part) in enumerate(np.ndindex(10, 4, 2)):
        name = ("training", "test")[part]
        made(folder / f"{name}_images" / [*concepts.values()][part] / "thing_01b.jpg").touch()
        # 99999 marks the targets that people watched for.
        raw = with_triggers(as_raw(Planted(seed, 2, 3, RATE)), [(0.5, 99999), (1, 1)], "STI101")
        file = f"sub-{subject + 1:02}/ses-{session + 1:02}/raw_eeg_{name}_raw.fif"
        raw.save(made(folder / file), verbose="error")

    parts = Counter(assign_parts(examples_of("eeg/image", data)))

    # Every session shows 16,710 training pictures and 4,056 test pictures.
    n_windows = 16_710 * (parts.total() - parts[TEST]) + 4_056 * parts[TEST]
    assert (10, n_windows, 16_710 * parts[TRAIN]) == COUNTS["eeg/image", "Gifford2022Large"]


def test_the_last_clip_of_a_block_outlasts_its_recording_and_is_kept(study, data):
    folder = study("Liu2024Eeg2video", subject=["sub2"], block=[0])
    clips = folder / "prepare" / "video_clips"
    files = [made(clips / f"{n}.mp4") for n in range(200)]
    for file in files:
        file.touch()
    starts = [(73 + 312 * (n // 5)) / 24 + 2 * (n % 5) for n in range(200)]
    table = pd.DataFrame({"type": "Video", "start": starts, "filepath": files})
    table.to_csv(clips / "block-01_video_events.csv", index=False)
    concepts = (
        "23 22 9 6 18 14 5 36 25 19 28 35 3 16 24 40 15 27 38 33 34 4 39 17 1 26 20 29 13 32 37 2 "
        "11 12 30 31 8 21 7 10"
    )
    labels = made(folder / "SEED-DV" / "Video" / "meta-info" / "All_video_label.npy")
    np.save(labels, np.array([concepts.split()], int))
    (folder / "SEED-DV" / "channel_62_pos.locs").write_text("1 -18 0.51111 Fp1\n2 0 0.51111 Fpz\n")
    np.save(made(folder / "SEED-DV" / "EEG" / "sub2.npy"), Planted(0, 2, 520, 200).samples[None])

    examples = examples_of("eeg/video", data)

    n_blocks = 7 * 21  # The first of the 20 subjects came twice.
    counts = 20, n_blocks * len(examples), n_blocks * (assign_parts(examples) == TRAIN).sum()
    assert counts == COUNTS["eeg/video", "Liu2024Eeg2video"]
    assert examples.onsets[-1] + 2 > 520


SNOWMAN = "For its nose they used an apple from the fridge."
# An article and its noun are each followed by the item's number and by their cloze probability.
SNOWMAN_CODES = [[255]] * 5 + [[204, 102, 200], [206, 102, 3], [255], [255], [208]]


def write_snowman(folder):
    """Write the item's sheet, and return the triggers of a practice sentence and of the item."""
    columns = "Item Number,Sentence context,Expected,Unexpected,Expected,Unexpected,Sentence ending"
    item = [2, "For its nose they used", "a", "an", "carrot", "apple", "from the fridge."]
    with pd.ExcelWriter(made(folder / "prepare" / "stimuli" / "replication_items.xlsx")) as book:
        for sheet in ("Delong_Replication", "Control_experiment"):
            pd.DataFrame([item], columns=columns.split(",")).to_excel(
                book, sheet_name=sheet, index=False
            )
    practice = [(1 + 0.532 * n, 255) for n in range(5)] + [(5.5, 251)]
    words = [
        (8 + 0.532 * n + delay, code)
        for n, codes in enumerate(SNOWMAN_CODES)
        for delay, code in zip((0, 0.316, 0.372), codes, strict=False)
    ]
    return [*practice, *words, (16, 251), (19, 255)]


def write_biosemi(path, seed, triggers):
    names = [*mne.channels.make_standard_montage("biosemi64").ch_names, "EXG1"]
    status = np.zeros(20 * 256)
    for second, code in triggers:
        status[round(second * 256)] = code
    samples = Planted(seed, 65, 20, 256).samples * 1e6
    signals = [
        edfio.BdfSignal(row, 256, label=name, physical_dimension="uV")
        for name, row in zip(names, samples, strict=True)
    ]
    limits = dict.fromkeys(("physical_range", "digital_range"), (-(2**23), 2**23 - 1))
    edfio.Bdf([*signals, edfio.BdfSignal(status, 256, label="Status", **limits)]).write(made(path))


def pack(archive, files, folder=""):
    with zipfile.ZipFile(archive, "w") as packed:
        for file in files:
            packed.write(file, folder + file.name)
            file.unlink()


def test_nieuwlands_six_sites_are_read_as_they_are_downloaded(study, data):
    sites = ["BIRM", "BRIS", "EDIN", "KENT", "OXFO", "YORK"]
    folder = study("Nieuwland2018Large", subject=[f"{site}_1" for site in (*sites, "GLAS", "LOND")])
    triggers = write_snowman(folder)
    raw = folder / "download" / "Raw and Processed data" / "Raw data"
    kent = mne.channels.make_standard_montage("biosemi64").ch_names[:60]
    for seed, (file, names) in enumerate(
        {
            "BIRM/birm01": ["Cz", "EOG", "BIP1"],
            "BRIS/bris01_main": ["Cz"],
            "BRIS/bris01_control": ["Cz"],
            "KENT/kent0001": [*kent, "HEOG", "VEOG", "A1", "A2"],
            "YORK/YORK1": ["Cz", "HEOG", "VEOG", "BIP1"],
        }.items()
    ):
        write_brainvision(raw / f"{file}.vhdr", Planted(seed, len(names), 20, 250), triggers, names)
    write_biosemi(raw / "EDIN" / "edin1.bdf", 8, triggers)
    write_biosemi(raw / "OXFO" / "oxfo1.bdf", 9, triggers)
    # Birmingham and York keep their headers and markers in archives.
    pack(raw / "BIRM" / "VHDR+VMRK.zip", sorted(raw.glob("BIRM/*.v*")), "VHDR+VMRK/")
    pack(raw / "YORK" / "P1_to_P13_vmrk_vhdr.zip", sorted(raw.glob("YORK/*.v*")))
    (raw / "BIRM" / "list-9-1.edat2").write_text("log")
    pack(raw / "BIRM" / "logs.zip", [raw / "BIRM" / "list-9-1.edat2"], "EPrime Output/")
    for subject, suffix in np.ndindex(42, 3):
        name = f"birm{subject + 2:02}.{('vhdr', 'vmrk', 'eeg')[suffix]}"
        made(folder / "prepare" / "BIRM" / name).touch()

    examples = examples_of("eeg/word", data)

    assert [member.recording.columns["site"] for member in examples.recordings] == sorted(
        [*sites, "BRIS"]
    )
    words = [examples.stimuli[target].item for target in examples.targets]
    assert words == SNOWMAN.lower().rstrip(".").split() * 7
    assert examples.onsets[::10] == pytest.approx(7.5, abs=0.004)
    assert (folder / "prepare" / "BIRM" / "EPrime Output" / "list-9-1.edat2").read_text() == "log"


def test_a_person_who_came_back_under_another_number_is_one_subject(study, data):
    folder = study("Levy2026NoninvasiveMeg") / "download" / "MEG"
    for number in (5, 6, 10, 21):
        log = folder / "logs" / f"S{number}-session1_block1.mat"
        signal, triggers = type_sentences("meg", log)
        raw = as_raw(signal, [f"MEG{n:03}1" for n in range(20)], "mag")
        raw.info["chs"][0]["loc"][:3] = 0.1
        file = made(folder / "FIF" / f"{number:02}_1" / "230405" / "block1.fif")
        with_triggers(raw, triggers, "STI101").save(file, verbose="error")

    found = find_recordings(read_task("meg/typing").problems()[0], data)

    assert [(recording.subject, recording.session) for recording in found] == [
        ("S5", "1"),
        ("S6", "1"),
        ("S5", "S10-1"),
        ("S5", "S21-1"),
    ]
