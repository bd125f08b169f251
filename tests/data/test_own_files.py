import mne
import nibabel
import numpy as np
import pandas as pd
import pytest
from scipy.signal import detrend
from scipy.stats import zscore

import cortally
from cortally import InputError
from cortally.catalog import read_task
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.examples.survey import load_survey
from cortally.mlproject.data.io.formats import hash_recording, read_file
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.windows.cutting import load_windows, signal_entry
from tests.recordings import (
    UNFILTERED,
    inventory_of,
    save,
    simulated_raw,
    windows_of,
    write_folder,
    write_task,
)

AGES = {"source": {"manifest": "list.csv"}, "labels": {"column": "age"}}
CLEAN = "path,subject,age\npatient-771.edf,1,20.5\npatient-772.edf,2,31\npatient-773.edf,3,47.25\n"


def ages(folder, text, encoding="utf-8"):
    (folder / "list.csv").write_bytes(text.encode(encoding))
    return inventory_of(folder, AGES, objective="regression", metric="mae")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",1,", ",1.0,").replace(",3,", ",3.00,"), "utf-8"),
        (CLEAN.replace(",", ";").replace("0.5", "0,5").replace("7.2", "7,2"), "cp1252"),
        (
            "Our cohort\n\n"
            + CLEAN.replace("path,subject,age", " File , Participant ID ,Age")
            + ",,\n",
            "utf-8",
        ),
        (
            'age,note,subject,path\n47.25,"é, ß",3,.\\patient-773.edf\n'
            "31.0,,2,./patient-772.edf\n20.50,n/a,1,patient-771.edf",
            "cp1252",
        ),
    ],
)
def test_a_manifest_reads_the_same_however_it_is_saved(tmp_path, text, encoding):
    clean = ages(write_folder(tmp_path, 3), CLEAN)
    assert clean.examples.targets.ravel().tolist() == [20.5, 31, 47.25]
    assert ages(tmp_path, text, encoding).protocol == clean.protocol


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("772.edf", "779.edf", r"patient-779\.edf \(line 3\)"),
        ("772.edf", "771.edf", "line 3: patient-771.edf is listed twice"),
        (",2,", ",,", "line 3: the subject is empty"),
        ("subject", "person", "no column 'subject'"),
        ("path", "where", "no column 'path'"),
        ("age", "agee", "Did you mean 'agee'"),
        ("31", "3l", r"patient-772\.edf: its age '3l' is not a number"),
    ],
)
def test_a_faulty_manifest_is_explained(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        ages(write_folder(tmp_path, 3), CLEAN.replace(old, new))


def test_participants_join_by_subject_however_it_is_numbered(tmp_path):
    (tmp_path / "people.tsv").write_text("participant_id\tAge\nsub-0773\t9\n771\t7\n772\t8\n")
    source = {"pattern": "patient-{subject}.edf", "participants": "people.tsv"}
    inventory = inventory_of(
        write_folder(tmp_path, 3), AGES | {"source": source}, objective="regression", metric="mae"
    )
    assert inventory.examples.targets.ravel().tolist() == [7, 8, 9]


def test_formats_rates_orders_spellings_and_units_give_aligned_windows(tmp_path):
    def waves(sfreq, names, factor=1.0):
        times = np.arange(44 * sfreq) / sfreq
        hertz = [
            {"FC5": 3, "T7": 7, "T3": 7}.get(n.upper().removeprefix("EEG ")[:3].strip(".-"), 11)
            for n in names
        ]
        signal = 2e-5 * factor * np.sin(2 * np.pi * np.outer(hertz, times))
        return mne.io.RawArray(signal, mne.create_info(names, sfreq, "eeg"), verbose="error")

    save(waves(160, ["Fc5.", "T7..", "Cz.."]), tmp_path / "1.edf")
    save(waves(250, ["EEG CZ-REF", "EEG T3-REF", "EEG FC5-REF"]), tmp_path / "2.vhdr")
    save(waves(500, ["T3", "cz", "FC5"], 1e6), tmp_path / "3.fif")
    save(waves(512, ["Cz", "FC5", "T7"]), tmp_path / "4.bdf")
    waves(256, ["T7", "FC5", "Cz"]).to_data_frame(scalings=1e3).to_csv(
        tmp_path / "5.csv", index=False
    )
    (tmp_path / "cues.tsv").write_text("onset\ttrial_type\n10\ta\n20.25\tb\n")
    rows = ["1.edf,1,,", "2.vhdr,2,,", "3.fif,3,µV,", "4.bdf,4,,", "5.csv,5,mV,256"]
    (tmp_path / "list.csv").write_text(
        "\n".join(["path,subject,unit,sfreq,events", *(f"{row},cues.tsv" for row in rows)]), "utf-8"
    )
    source = {"manifest": "list.csv", "csv": {"sfreq": 100, "unit": "uV"}}
    dataset = {"source": source, "channels": {"keep": ["FC5", "T7", "Cz"]}}
    windows = windows_of(tmp_path, dataset, preprocessing=UNFILTERED)
    times = np.array([10, 20.25])[:, None, None] + np.arange(120) / 120
    expected = 2e-5 * np.sin(2 * np.pi * np.array([3, 7, 11])[:, None] * times)
    assert windows.channels == ("FC5", "T7", "CZ")
    np.testing.assert_allclose(windows.samples[:], np.tile(expected, (5, 1, 1)), atol=1e-6)


FORMATS = {
    "bdf/test.bdf": (73, 2048, 1),
    "bdf/test_bdf_stim_channel.bdf": (4, 5000, 9),
    "brainvision/test.vhdr": (32, 7900, 13),
    "brainvision/test_old_layout_*.vhdr": (29, 251, None),
    "edf/duplicate_channel_labels.edf": (3, 2500, 0),
    "edf/test_edf_stim_channel.edf": (25, 1228, 0),
    "edf/test_uneven_samp.edf": (2, 11000, None),
    "eeglab/S001R04_first25s.set": (64, 4000, 7),
    "fif/test_bin_raw.fif": (33, 7900, 10),
    "fif/test_ctf_comp_raw.fif": (340, 241, 0),
    "kit/test.sqd": (193, 2000, 2),
    "tiny_bids/**/*.vhdr": (69, 10000, None),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("pattern", FORMATS)
def test_every_format_gives_the_samples_and_events_of_mne(real_data, tmp_path, pattern):
    (path,) = (real_data / "formats").glob(pattern)
    raw = mne.io.read_raw(path, preload=True, verbose="error")
    sfreq, modality = raw.info["sfreq"], "meg" if "meg" in raw else "eeg"
    expected = [(a["onset"] - raw.first_time, a["description"].strip()) for a in raw.annotations]
    if "stim" in raw:
        triggers = mne.find_events(raw, shortest_event=1, verbose="error")
        expected += [((t - raw.first_samp) / sfreq, str(code)) for t, _, code in triggers]
    (problem,) = read_task(write_task(tmp_path / "t.yaml", conventions="neuralbench")).problems()
    survey, events = load_survey(
        Recording("", hash_recording(path), lambda: read_file(path), "1"), problem
    )
    assert [(event.onset, event.code) for event in events] == sorted(expected)
    n_channels, n_times, n_events = FORMATS[pattern]
    assert (len(survey.names), round(survey.end * sfreq)) == (n_channels, n_times)
    assert n_events in (None, len(events))

    (tmp_path / "list.csv").write_text(f"path,subject,age\n{path},1,30")
    settings = {"modality": modality, "objective": "regression", "window": {"duration": 0.1}}
    if path.name == "test_edf_stim_channel.edf":  # It ends in padding, which is otherwise cut off.
        settings["conventions"] = "neuralbench"
    task = write_task(
        tmp_path / "t.yaml", AGES, preprocessing=UNFILTERED | {"sfreq": None}, **settings
    )
    (problem,) = read_task(task).problems()
    (member,) = gather_examples(problem, None).recordings
    picks = mne.pick_types(raw.info, **{modality: True}, ref_meg=False, exclude=())
    samples = signal_entry(member, problem.preprocessing()).load()[0].load()
    np.testing.assert_array_equal(samples, raw.get_data(picks).astype(np.float32))


def write_runs(folder, tr=1.6, shift=0):
    rng = np.random.default_rng(0)
    runs = (100 + rng.normal(size=(3, 2, 2, 2, 30)) + np.arange(30) / 5).astype(np.float32)
    for number, run in enumerate(runs):
        image = nibabel.Nifti1Image(run, np.eye(4) + np.eye(4, k=3) * shift * number)
        image.header.set_zooms((1, 1, 1, tr))
        image.to_filename(folder / f"run-{number}.nii.gz")
        (folder / f"run-{number}.tsv").write_text(
            "onset\tduration\ttrial_type\n6\t1\ta\n22\t1\tb\n"
        )
    nibabel.Nifti1Image(np.eye(2, dtype=np.uint8)[None].repeat(2, 0), np.eye(4)).to_filename(
        folder / "mask.nii"
    )
    return runs


def fmri_windows(folder, **source):
    source |= {"pattern": "run-{run}.nii.gz", "events": "{stem}.tsv"}
    window, split = {"start": 2, "duration": 7}, {"kind": "within_subject"}
    return windows_of(folder, {"source": source}, modality="fmri", window=window, split=split)


def test_fmri_is_masked_detrended_and_z_scored_at_its_own_rate(tmp_path):
    runs = write_runs(tmp_path)
    windows = fmri_windows(tmp_path, mask="mask.nii")
    by_hand = zscore(
        detrend(runs[2][:, [0, 1], [0, 1]].reshape(4, 30).astype(float)), axis=1, ddof=1
    )
    # 2 s after the onset at 22 s is volume 15, and 7 s hold four volumes.
    np.testing.assert_allclose(windows.samples[5], by_hand[:, 15:19], atol=1e-5)


def test_fmri_runs_that_cannot_be_compared_or_timed_are_refused(tmp_path):
    write_runs(tmp_path, shift=5)
    with pytest.raises(InputError, match=r"run-1\.nii\.gz.*voxels are not those of run-0"):
        fmri_windows(tmp_path)
    write_runs(tmp_path, tr=1)
    with pytest.raises(InputError, match=r"repetition time of 1 \(unknown\)"):
        fmri_windows(tmp_path)
    assert fmri_windows(tmp_path, tr=2).sfreq == 0.5


def windows_from(path):
    (problem,) = read_task(path).problems()
    return load_windows(audited_splits(problem, None)[0], problem.preprocessing())


def test_epochs_keep_their_timing_through_resampling(tmp_path):
    def epochs(seed):
        raw = simulated_raw(seed, sfreq=250, seconds=300, first_samp=99)
        return mne.Epochs(raw, tmin=-0.2, tmax=0.8, baseline=None, preload=True, verbose="error")

    given = {name: epochs(seed) for seed, name in enumerate(["Ann", "Bo, jr.", "Cy"])}
    task = cortally.task_from_epochs(given, tmp_path / "ours", preprocessing={"sfreq": 120})
    windows = windows_from(task)
    codes = np.concatenate([own.events[:, 2] for own in given.values()])
    assert np.array_equal(windows.targets, codes - 1)
    late = np.flatnonzero(windows.targets == 0)[-30:]
    evoked = windows.samples[late, 0].mean(axis=0)
    assert np.average(np.arange(45, 76), weights=evoked[45:76]) == pytest.approx(60, abs=0.7)
    with pytest.raises(InputError, match=r"epochs reach from -0\.2 to 0\.804 s"):
        windows_from(cortally.task_from_epochs(given, tmp_path / "long", window={"duration": 1}))


def test_epochs_that_overlapped_in_their_recording_are_not_split_at_random(tmp_path):
    epochs = mne.Epochs(simulated_raw(0), tmin=0, tmax=2, baseline=None, verbose="error")
    with pytest.raises(InputError, match="share samples"):
        windows_from(cortally.task_from_epochs(epochs, tmp_path / "t", split={"kind": "random"}))


@pytest.mark.parametrize("objective", ["multiclass", "regression"])
def test_arrays_come_back_as_they_were_given(tmp_path, objective):
    samples = np.random.default_rng(0).normal(0, 20, (30, 2, 50))
    targets = pd.Series(np.arange(30) % 2 + 10, index=range(100, 130))
    task = cortally.task_from_arrays(
        *(samples, targets, tmp_path / "t"),
        **{"sfreq": 100, "unit": "uV", "subjects": np.arange(30) // 6, "objective": objective},
        preprocessing={"sfreq": None, "scaler": None},
    )
    windows = windows_from(task)
    np.testing.assert_allclose(windows.samples[:], samples, rtol=1e-6)
    assert np.array_equal(windows.targets.ravel() % 10, targets % 10)
    assert len(set(windows.subjects[windows.split.test])) == 1


def test_runs_keep_their_names_and_classes_their_text(tmp_path):
    samples, runs = np.random.default_rng(0).normal(0, 1e-5, (20, 2, 120)), np.arange(20) // 4
    split = {"kind": "within_subject", "by": "run", "test": [4], "val": [0]}
    task = cortally.task_from_arrays(
        samples, ["None", "x"] * 10, tmp_path / "t", sfreq=120, runs=runs, split=split
    )
    windows = windows_from(task)
    assert (list(windows.split.test), list(windows.split.val)) == ([16, 17, 18, 19], [0, 1, 2, 3])
    assert windows.targets.tolist() == [0, 1] * 10


def test_the_subjects_in_the_metadata_of_epochs_are_kept_apart(tmp_path):
    epochs = mne.Epochs(
        simulated_raw(0), tmin=0, tmax=1, baseline=None, preload=True, verbose="error"
    )
    epochs.metadata = pd.DataFrame({"Subject": np.arange(28) // 4})
    windows = windows_from(cortally.task_from_epochs(epochs, tmp_path / "t"))
    assert [len(set(windows.subjects[rows])) for rows in (windows.split.test, slice(None))] == [
        2,
        7,
    ]
    epochs.save(tmp_path / "patient-1-epo.fif", verbose="error")
    with pytest.raises(InputError, match="its events name several subjects"):
        inventory_of(tmp_path)


def test_a_condition_on_runs_applies_to_events_that_have_them(tmp_path):
    (tmp_path / "cues.csv").write_text("onset,trial_type,run\n1,a,1\n3,a,2.0\n5,b,2\n")
    source = {"pattern": "patient-{subject}.edf", "events": "cues.csv"}
    inventory = inventory_of(
        write_folder(tmp_path, 3), {"source": source, "where": {"run": {"without": 1}}}
    )
    assert inventory.examples.onsets.tolist() == [3, 5] * 3
