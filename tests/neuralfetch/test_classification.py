"""Each study's own reader, on simulated files in its layout."""

import string

import edfio
import mne
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from tests.neuralfetch.files import (
    CHANNELS,
    RATE,
    as_raw,
    cells,
    counts,
    inventory,
    labels,
    made,
    records,
    with_triggers,
    write_brainvision,
)
from tests.simulated.planted import Planted, assert_on_time, assert_recovers

EMOTIONS = "anger disgust fear sadness neutral amusement inspiration joy tenderness"


def test_emotion_is_the_last_half_minute_of_each_clip(lab, study, data):
    people = ["sub000", "sub001", "sub002"]
    folder = study("Chen2023Large", subject=people) / "download"
    emotions = np.resize(EMOTIONS.split(), 28).tolist()
    sheet = {"Video index": range(1, 29), "Duration（s）": 32, "Valence": "Positive"}
    sheet["Targeted Emotion"] = [e.title().replace("Neutral", "\\") for e in emotions]
    footer = pd.DataFrame({"Video index": ["A note"] * 6})
    table = pd.concat([pd.DataFrame(sheet), footer])
    table.to_excel(made(folder / "Stimuli_info.xlsx"), index=False)
    for seed, person in enumerate(people):
        signal, marks = Planted(seed, 6, 28 * 33 + 2, RATE), []
        for clip, emotion in enumerate(emotions):
            start = 1 + 33 * clip
            marks += [(start - 0.5, str(clip + 1)), (start, "101"), (start + 32, "102")]
            for window in range(6):
                signal.plant(start + 2 + 5 * window, 5, emotion)
        as_raw(signal).export(made(folder / "Data" / person / "data.bdf"))
        notes = [edfio.EdfAnnotation(second, None, code) for second, code in marks]
        edfio.Bdf([], annotations=notes).write(folder / "Data" / person / "evt.bdf")

    assert_recovers(lab, "eeg/emotion", "Chen2023Large", data)
    assert labels("eeg/emotion", "Chen2023Large", data) == np.repeat(emotions * 3, 6).tolist()


def test_an_unreported_error_of_the_orthosis_is_left_out(study, data):
    folder = study("Kueper2024Eeg", subject=["AQ59D"]) / "download" / "EEG" / "AQ59D" / "data"
    for run in range(2, 13):
        signal = Planted(run, 4, 40, RATE)
        marks = [(2, 64), (4, 48), (8, 96), (9, 80), (12, 96), (15, 32), (16, 80), (20, 48)]
        for second, label in ((4, "mid_movement"), (8, "error"), (20, "mid_movement")):
            signal.plant(second - 0.1, 1, label)
        name = f"20230421_AQ59D_orthosisErrorIjcai_multi_set{run}.vhdr"
        write_brainvision(folder / ("additional sets" if run == 12 else "") / name, signal, marks)

    pair = "eeg/ern", "Kueper2024Eeg", data
    assert_on_time(*pair)
    assert labels(*pair) == ["mid_movement", "error", "mid_movement"] * 11
    assert inventory(*pair).split.test.tolist() == list(range(24, 33))


def test_workload_reads_only_the_matb_recordings(lab, study, data):
    people = ["sub-01", "sub-02", "sub-03"]
    folder = study("Hinss2023Open", subject=people, session=["ses-S1"]) / "download"
    made(folder / "triggerlist.txt").write_text("code,content\n10,start\n")
    levels = ["MATBeasy", "MATBmed", "MATBdiff"]
    for seed, person in enumerate(["sub-01", "sub-02", "sub-03/sub-03"]):
        for index, level in enumerate(levels):
            signal = Planted(3 * seed + index, 7, 42, RATE)
            for window in range(8):
                signal.plant(5 * window, 5, level)
            raw = as_raw(signal, ["ECG1", *CHANNELS])
            raw.set_annotations(mne.Annotations([1, 2], 0, "10"))
            raw.export(made(folder / person / "ses-S1" / "eeg" / f"{level}.set"))

    assert_recovers(lab, "eeg/mental_workload", "Hinss2023Open", data)
    assert labels("eeg/mental_workload", "Hinss2023Open", data) == np.repeat(levels * 3, 8).tolist()
    assert len(inventory("eeg/mental_workload", "Hinss2023Open", data).examples.channels) == 6


def bnci_folder(study, name, session):
    folder = study(name)
    runs = pd.DataFrame({"subject": [1, 2, 3], "session": session, "run": "0"})
    runs.to_csv(folder / "timelines.csv", index=False)
    return folder / "download" / "MNE-bnci-data" / "database" / "data-sets"


def test_both_degrees_of_a_hard_flight_are_one_class(study, data):
    folder = bnci_folder(study, "Jao2023Eeg", "0task") / "001-2022"
    for subject in (1, 2, 3):
        signal, trigger = Planted(subject, 64, 36, 256), np.zeros(36 * 256)
        for start, label in ((2, "easy"), (12, "hard"), (22, "hard")):
            trigger[start * 256], trigger[(start + 3) * 256 - 1] = 1, 255
            signal.plant(start + 1, 2, label)
            signal.plant(start, 2, label)
        report = np.array([[0, 0, 0], [0, 0, 1], [0, 0, 2]])
        content = {"EEG": signal.samples * 1e6, "trigger": trigger, "subjective_report": report}
        savemat(made(folder / f"s{subject}w.mat"), {"data": content})

    pair = "eeg/mental_workload", "Jao2023Eeg", data
    assert_on_time(*pair)
    assert labels(*pair) == (["easy"] * 2 + ["hard"] * 4) * 3
    assert inventory(*pair).examples.onsets[:6].tolist() == [2, 3, 12, 13, 22, 23]


def test_each_flash_of_an_attention_trial_is_a_window(study, data):
    folder = bnci_folder(study, "Reichert2020Impact", "0") / "002-2020"
    for subject in (1, 2, 3):
        signal, flashes = Planted(subject, 4, 48, RATE), np.zeros((2, 16 * RATE, 3))
        for trial in range(3):
            for side, second in enumerate((2, 5)):
                flashes[side, second * RATE, trial] = 1
                signal.plant(16 * trial + second - 0.2, 1, "flash")
        trials = signal.samples.reshape(4, 3, -1).transpose(0, 2, 1) * 1e6
        content = {"data": trials, "heog": trials[0], "veog": trials[1], "stim": flashes}
        content |= {"srate": RATE, "label": cells(CHANNELS[:4])}
        content["intention"] = cells(["yes", "no", "yes"])
        savemat(made(folder / f"P{subject:02}.mat"), {"bciexp": content})

    assert_on_time("eeg/n2pc", "Reichert2020Impact", data)
    yes = ["NonTarget", "Target"]
    assert labels("eeg/n2pc", "Reichert2020Impact", data) == (yes + yes[::-1] + yes) * 3


def test_schizophrenia_is_read_in_microvolts(lab, study, data):
    people = [f"CC_EEG_s{n}_P" for n in range(101, 106)]
    people += [f"CC_EEG_s{n}_N" for n in range(149, 154)]
    folder = study("Albrecht2019Increased", subject=people) / "download"
    names = pd.DataFrame({"labels": [*CHANNELS[:5], "VEOG"]})
    names.to_csv(made(folder / "MMN_ElectrodeCoords_MA2.ced"), sep="\t")
    event = records(latency=[100, 200], code=["Stimulus"] * 2, duration=[1, 1], type=["111", "8"])
    for seed, person in enumerate(people):
        signal = Planted(seed, 6, 35, RATE)
        for window in range(7):
            signal.plant(5 * window, 5, person[-1])
        content = {"data": signal.samples * 1e6, "srate": RATE, "event": event}
        savemat(made(folder / "data" / f"{person}.mat"), {"EEG": content})

    pair = "eeg/schizophrenia_diagnosis", "Albrecht2019Increased", data
    assert_recovers(lab, *pair)
    assert labels(*pair) == ["Schizophrenic"] * 35 + ["Control"] * 35
    member = inventory(*pair).examples.recordings[0]
    assert member.survey.spreads[0] * member.scale == pytest.approx(1e-5, rel=0.5)


def write_nights(study, seconds, planted, stages, arousals=()):
    """Write three labelled nights of the PhysioNet challenge, and an unreadable unlabelled one."""
    import wfdb

    folder = study("Ghassemi2018You") / "download" / "challenge-2018" / "1.0.0"
    people = ["tr03-0005", "tr03-0029", "tr03-0052"]
    made(folder / "test" / "te03-0024" / "te03-0024.mat").touch()
    pd.DataFrame({"Record": people, "Sex": "F", "Age": 50}).to_csv(folder / "age-sex.csv")
    names = "F3-M2 F4-M1 C3-M2 C4-M1 O1-M2 O2-M1 E1-M2 Chin1-Chin2 ABD CHEST AIRFLOW SaO2 ECG"
    marks = [(second, stage, 0) for second, stage in stages]
    for start, end, kind in arousals:
        marks += [(start, f"({kind}", 1), (end, f"{kind})", 1)]
    onsets, notes, lanes = zip(*sorted(marks), strict=True)
    for seed, person in enumerate(people):
        signal = Planted(seed, 13, seconds, RATE)
        for window in planted:
            signal.plant(*window)
        path = made(folder / "training" / person / f"{person}.mat")
        savemat(path, {"val": (signal.samples * 1e7).astype(np.int16)}, format="4")
        lines = [f"{path.name} 16+24 10/uV 16 0 0 0 0 {name}\n" for name in names.split()]
        path.with_suffix(".hea").write_text(
            f"{person} 13 {RATE} {seconds * RATE}\n{''.join(lines)}"
        )
        wfdb.wrann(
            person,
            "arousal",
            np.array(onsets) * RATE,
            symbol=['"'] * len(marks),
            chan=np.array(lanes),
            aux_note=list(notes),
            fs=RATE,
            write_dir=str(path.parent),
        )


def test_noise_is_no_arousal(lab, study, data):
    kinds = ["arousal_rera", "arousal_noise", "resp_centralapnea", None] * 5
    expected = ["arousal", "none"] * 10
    arousals = [(15 * n + 3, 15 * n + 12, kind) for n, kind in enumerate(kinds) if kind]
    planted = [(15 * n, 15, label) for n, label in enumerate(expected)]
    write_nights(study, 300, planted, [(1, "W"), (31, "N1")], arousals)

    assert_recovers(lab, "eeg/sleep_arousal", "Ghassemi2018You", data)
    assert labels("eeg/sleep_arousal", "Ghassemi2018You", data) == expected * 3


def test_sleep_stages_and_the_time_to_the_first_n2(study, data):
    stages = [(10, "W"), (70, "N1"), (100, "N2"), (160, "N3"), (190, "R")]
    expected = ["W", "W", "N1", "N2", "N2", "N3", "R"]
    planted = [(10 + 30 * n, 30, stage) for n, stage in enumerate(expected)]
    write_nights(study, 230, planted, stages, [(20, 25, "arousal_rera")])

    assert_on_time("eeg/sleep_stage", "Ghassemi2018You", data)
    assert labels("eeg/sleep_stage", "Ghassemi2018You", data) == expected * 3
    examples = inventory("eeg/sleep_onset", "Ghassemi2018You", data).examples
    assert examples.onsets.tolist() == list(range(0, 100, 5)) * 3
    assert examples.targets.ravel().tolist() == list(range(95, -1, -5)) * 3


KEYS = {letter: letter for letter in string.ascii_lowercase}
KEYS |= {" ": "<space>", "1": "<number>", "º": "<special>", "ü": "<special>"}
N_SENTENCES = 9


def type_sentences(modality, log):
    """Write the log of sentences that use every key. Return the signal and its triggers."""
    signal = Planted(0, 20, 45 * N_SENTENCES, RATE, modality)
    shown, typed, triggers = [], [], []
    for trial in range(N_SENTENCES):
        letters = "".join(np.random.default_rng(trial).permutation(list(string.ascii_lowercase)))
        words, start = [f"{letters[:13]}1", letters[13:]], 2 + 45 * trial
        shown.append(records(stim=words, t=[start, start + 1.0]))
        triggers += [(start, 10), (start + 1, 10)]
        presses = []
        for index, key in enumerate(f"{words[0]} {words[1][:5]}ºü{words[1][5:]}"):
            second, code = start + 3 + 1.2 * index, ord(key.upper() if key.isascii() else key)
            presses += [(1, code, second), (0, code, second + 0.1)]
            triggers.append((second, code))
            signal.plant(second - 0.2, 1, KEYS[key])
        pressed, codes, times = zip(*presses, strict=True)
        typed.append(records(Pressed=pressed, Keycode=codes, Time=times))
    savemat(made(log), {"pr_trials": {"key": cells(typed), "rsvp": cells(shown)}})
    return signal, triggers


# The study numbers its trials from 0, and the first two are practice.
TYPED = {name: (N_SENTENCES - 2) * (1 + (name == "<special>")) for name in KEYS.values()}


def test_typing_on_eeg(lab, study, data):
    folder = study("Levy2026NoninvasiveEeg") / "download" / "EEG"
    signal, triggers = type_sentences("eeg", folder / "logs" / "S2_session1_block1.mat")
    write_brainvision(folder / "EEG" / "002_DECOMEG_S1_1_task1.vhdr", signal, triggers)
    for other in range(116):  # The study counts its files.
        (folder / "EEG" / f"002_DECOMEG_S1_{other}_tapping.vhdr").touch()

    assert_recovers(lab, "eeg/typing", "Levy2026NoninvasiveEeg", data)
    assert counts("eeg/typing", "Levy2026NoninvasiveEeg", data) == TYPED


def test_typing_on_meg_whose_clock_starts_before_the_file(lab, study, data):
    folder = study("Levy2026NoninvasiveMeg") / "download" / "MEG"
    signal, triggers = type_sentences("meg", folder / "logs" / "S5-session1_block1.mat")
    raw = as_raw(signal, [f"MEG{n:03}1" for n in range(20)], "mag", first_samp=777)
    raw.info["chs"][0]["loc"][:3] = 0.1
    raw = with_triggers(raw, triggers, "STI101")
    raw.save(made(folder / "FIF" / "05_1" / "230405" / "block1.fif"), verbose="error")
    made(folder / "FIF" / "23_1" / "240514" / "block1.fif").touch()
    (folder / "logs" / "S23-session1_block1.mat").touch()

    assert_recovers(lab, "meg/typing", "Levy2026NoninvasiveMeg", data)
    assert counts("meg/typing", "Levy2026NoninvasiveMeg", data) == TYPED
