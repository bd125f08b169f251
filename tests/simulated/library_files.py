"""Simulated recordings in the layouts that MOABB and MNE download."""

import zipfile

import mne
import numpy as np
import pandas as pd
from scipy.io import savemat

from tests.recordings import save
from tests.simulated.planted import Planted

CHANNELS = ["C3", "Cz", "C4", "Pz", "Oz", "Fz"]
# The trigger values of Target and of NonTarget.
ERP_CORE = {
    **{"N170": (1, 41), "MMN": (80, 70), "N2pc": (111, 121), "P3": (11, 21)},
    **{"N400": (211, 221), "ERN": (111, 112), "LRP": (111, 212)},
}


def trials(seed, row, labels, n_channels=6, sfreq=125, n_trials=20):
    """Return samples, the markers' samples and their classes, for a row of the pairs' table."""
    start = float(row["onset_shift_s"] or 0) + float(row["start_s"])
    duration = float(row["duration_s"])
    step = np.ceil(duration + abs(start)) + 1
    classes = np.arange(max(n_trials, 2 * len(labels))) % len(labels)
    markers = np.round((3 + step * np.arange(len(classes))) * sfreq).astype(int)
    signal = Planted(seed, n_channels, max(markers[-1] // sfreq + 12, 40), sfreq)
    for marker, index in zip(markers, classes, strict=True):
        signal.plant(marker / sfreq + start, duration, labels[index])
    return signal.samples, markers, classes


def as_raw(samples, sfreq=125, names=CHANNELS, **triggers):
    """Each of ``triggers`` is a channel's name, and its markers with their values."""
    marks = np.zeros((len(triggers), samples.shape[1]))
    for channel, (markers, values) in zip(marks, triggers.values(), strict=True):
        channel[markers] = values
    types = ["eeg"] * len(samples) + ["stim"] * len(marks)
    info = mne.create_info([*names, *triggers], sfreq, types)
    return mne.io.RawArray(np.vstack([samples, marks]), info, verbose="error")


def _place(folder, name):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / name


def write_erp_core(folder, row, subject):
    task, root = row["source"].partition("_")[2], folder / "MNE-erpcore2021-data"
    samples, markers, classes = trials(subject, row, ["Target", "NonTarget"])
    stem = f"sub-{subject:03d}/eeg/sub-{subject:03d}_task-{task}"
    save(as_raw(samples), root / f"{stem}_eeg.set")
    events = {"onset": markers / 125, "duration": 0, "sample": markers, "trial_type": "stimulus"}
    events["value"] = np.take(ERP_CORE[task], classes)
    pd.DataFrame(events).to_csv(root / f"{stem}_events.tsv", sep="\t", index=False)
    manifest = f"component,participant_id,local_path,url\n{task},sub-{subject:03d},{stem}_eeg.set,"
    (root / "erpcore_manifest.csv").write_text(manifest)


def write_bnci_2015_004(folder, row, subject):
    labels, sessions = row["labels"].split("|"), []
    for session in range(2):
        samples, markers, classes = trials(2 * subject + session, row, labels, 30, n_trials=10)
        run = {"X": samples.T * 1e6, "trial": markers + 1, "y": classes + 1, "fs": 125}
        sessions.append(run | {"classes": np.array(labels, object)})
    name = f"MNE-bnci-data/~bci/database/004-2015/{'ACD'[subject - 1]}.mat"
    savemat(_place(folder, name), {"data": sessions})


def write_bnci_2015_009(folder, row, subject):
    labels, runs = ["Target", "NonTarget"], []
    for number in range(2):
        samples, markers, classes = trials(2 * subject + number, row, labels, 62, n_trials=10)
        run = {"X": samples.T * 1e6, "trial": markers + 1, "y": classes + 1, "y_stim": classes + 1}
        names = np.array([f"E{n}" for n in range(62)], object)
        runs.append(run | {"fs": 125, "channels": names, "classes": np.array(labels, object)})
    name = f"BNCIHorizon2020-AMUSE/AMUSE_VP{['fce', 'kw', 'faz'][subject - 1]}.mat"
    savemat(_place(folder, f"MNE-bnci-data/bbci/{name}"), {"data": runs})


def write_bnci_2025_001(folder, row, subject):
    labels = row["labels"].split("|")
    samples, markers, classes = trials(subject, row, labels)
    digits = {"slow": 1, "fast": 2, "near": 1, "far": 2, "up": 1, "down": 2, "left": 3, "right": 4}
    codes = ["{1}{2}{0}".format(*map(digits.get, labels[index].split("_"))) for index in classes]
    raw = as_raw(samples).set_annotations(mne.Annotations(markers / 125, 0, codes))
    save(raw, plain := folder / f"p{subject:03d}v2-trialblocks.set")
    name = f"MNE-bnci-data/~bci/database/001-2025/p{subject:03d}.zip"
    with zipfile.ZipFile(_place(folder, name), "w") as archive:
        archive.write(plain, plain.name)


def write_wang_2016(folder, row, subject):
    """Its reader fixes the shape: 64 channels, 6 s at 250 Hz, 40 classes and 6 blocks."""
    labels = row["labels"].split("|")
    signal = Planted(subject, 64, 6 * 240, 250)
    for trial in range(240):
        signal.plant(6 * trial + 0.5, 4, labels[trial // 6])
    data = (signal.samples * 1e6).astype("f4").reshape(64, 40, 6, 1500).transpose(0, 3, 1, 2)
    savemat(_place(folder, f"MNE-wang-data/zenodo/14865172/S{subject}.mat"), {"data": data})


def write_eegbci(folder, row, subject):
    for run in (4, 6, 8, 10, 12, 14):
        sides = (
            ("left_fist", "right_fist") if run % 4 == 0 else ("bilateral_fist", "bilateral_feet")
        )
        labels = [f"imagery_{side}" for side in sides]
        samples, markers, classes = trials([subject, run], row, labels, sfreq=160, n_trials=4)
        raw = as_raw(samples, 160, [f"{name}.." for name in CHANNELS])
        raw.set_annotations(mne.Annotations(markers / 160, 4.1, [f"T{n + 1}" for n in classes]))
        save(raw, folder / f"S{subject:03d}/S{subject:03d}R{run:02d}.edf")


def write_mne_sample(folder, row, subject):
    samples, markers, classes = trials(0, row, row["labels"].split("|"), sfreq=150, n_trials=80)
    values = np.take([1, 3, 2, 4], classes)
    raw = as_raw(samples, 150, [f"EEG 00{n}" for n in range(6)], **{"STI 014": (markers, values)})
    save(raw, folder / "MNE-sample-data/MEG/sample/sample_audvis_filt-0-40_raw.fif")


def write_sleep_edf(folder, subject, stages, signal):
    """``stages`` has a character of the hypnogram for each 30 s, and ``signal`` three channels."""
    import edfio

    raw = as_raw(signal.samples, 100, ["EEG Fpz-Cz", "EEG Pz-Oz", "EOG horizontal"])
    save(raw, folder / f"physionet-sleep-data/SC4{subject:02d}1E0-PSG.edf")
    notes = [edfio.EdfAnnotation(30 * n, 30, f"Sleep stage {s}") for n, s in enumerate(stages)]
    hypnogram = folder / f"physionet-sleep-data/SC4{subject:02d}1EC-Hypnogram.edf"
    edfio.Edf([], annotations=notes).write(hypnogram)
