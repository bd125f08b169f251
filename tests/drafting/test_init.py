"""``cortally init`` on simulated and real folders, and then ``check`` and ``run``."""

import io
import shutil
from pathlib import Path

import mne
import numpy as np
import pytest

from cortally.catalog import read_task
from cortally.mlproject.data.audit import audited_splits
from tests.recordings import save, simulated_raw
from tests.simulated.folders import write_table, write_volumes

QUICK = "--seeds 1 --no-figures --format json"


def write(*names, events=True, **options):
    for seed, name in enumerate(names):
        raw = simulated_raw(seed, **options)
        save(raw if events else raw.set_annotations(None), Path("lab", name))


def drafted(lab, line, *more):
    printed = lab.cortally(f"init {line}", *more)
    assert printed.status == 0, printed.err
    return examples_of("task.yaml")


def examples_of(task):
    return audited_splits(read_task(task).problems()[0], None)[0].examples


def subjects_of(examples):
    return {member.recording.name: member.recording.subject for member in examples.recordings}


@pytest.mark.quick
def test_a_draft_is_accepted_once_its_classes_are_named(lab, monkeypatch):
    write(*(f"sub{n}/run{k}.edf" for n in range(1, 6) for k in (1, 2)))
    out = lab.cortally("init lab").out
    for fact in ("sub{subject}/run{run}.edf", "120 Hz (10 recordings)", "3 (C3, Cz, C4)"):
        assert fact in out
    assert ["a", "140", "10", "1.000"] in [line.split() for line in out.splitlines()]
    assert lab.cortally("check task.yaml").status == 2
    task = Path("task.yaml").absolute()
    task.write_text(task.read_text().replace("events: []", "events: [a, b]"))
    monkeypatch.chdir("lab/sub1")
    monkeypatch.setenv("CORTALLY_DATA", ".")
    assert lab.cortally("check", task).status == 0
    assert examples_of(task).spec.split.folds == 5


def test_only_an_untouched_draft_is_replaced_unasked(lab):
    write("sub1.edf")
    task = Path("task.yaml")
    assert lab.cortally("init lab").status == 0
    task.write_text(edited := task.read_text().replace("name: lab", "name: mine"))
    lab.cortally("init lab --classes a b").refused("task.yaml exists", "--force")
    assert task.read_text() == edited
    assert lab.cortally("init lab --force").status == 0
    assert len(drafted(lab, "lab --classes a=left b=right --window -0.2 0.6")) == 28
    assert examples_of(task).onsets[0] == pytest.approx(0.8)
    assert examples_of(task).spec.dataset.labels.names == ("left", "right")
    lab.cortally("init lab --classes a b").refused("task.yaml exists")


def test_copies_stubs_and_damaged_files_are_excluded(lab):
    write(*(f"S{n}_run{k}_raw.fif" for n in (1, 2) for k in (1, 2, 3)))
    shutil.copy("lab/S1_run1_raw.fif", "lab/S1_run4_raw.fif")
    stub = simulated_raw(9).set_annotations(mne.Annotations(1, 0, "a"))
    save(stub, Path("lab/S1_run5_raw.fif"))
    Path("lab/S1_run6_raw.fif").write_bytes(b"not a recording")
    save(simulated_raw(0), Path("lab/S1_run1.edf"))
    problem = drafted(lab, "lab --classes a b").spec
    assert sorted(problem.dataset.source.exclude) == [
        *("S1_run4_raw.fif", "S1_run5_raw.fif", "S1_run6_raw.fif")
    ]
    assert (problem.split.kind, problem.split.by) == ("within_subject", "recording")


def test_a_copy_under_two_people_stays_only_if_they_can_be_one(lab):
    write(*(f"S{n}_run{k}.edf" for n in (1, 2, 3) for k in (1, 2)))
    shutil.copy("lab/S1_run1.edf", "lab/S2_run3.edf")
    shutil.copy("lab/S3_run1.edf", "lab/S0_run1.edf")
    excluded = drafted(lab, "lab --classes a b").spec.dataset.source.exclude
    assert sorted(excluded) == ["S0_run1.edf", "S1_run1.edf", "S2_run3.edf"]


def test_classes_in_the_file_names_are_no_people(lab):
    write(*(f"{word}_run{k}.edf" for word in ("faces", "houses") for k in (1, 2, 3)), events=False)
    assert len(set(subjects_of(drafted(lab, "lab --classes faces houses")).values())) == 1


@pytest.mark.parametrize("is_constant", [True, False])
def test_other_bits_on_a_trigger_line_are_masked_or_asked_about(lab, is_constant):
    raw, starts = simulated_raw(0).set_annotations(None), np.arange(1, 29) * 150
    line = 256 * (is_constant | (np.arange(raw.n_times) // 230 % 2))
    line[starts[:, None] + range(3)] += 1 + np.arange(28)[:, None] % 2
    info = mne.create_info(["STI 014"], raw.info["sfreq"], "stim")
    raw.add_channels([mne.io.RawArray(line[None], info, verbose=False)], force_update_info=True)
    save(raw, Path("lab/sub1_raw.fif"))
    if not is_constant:
        assert "--triggers mask=255" in lab.cortally("init lab --classes 1 2").err
    flags = "" if is_constant else "--triggers mask=255"
    examples = drafted(lab, f"lab --classes 1 2 --window 0 0.5 {flags}")
    np.testing.assert_allclose(examples.onsets, starts / raw.info["sfreq"])
    assert examples.targets.tolist() == [0, 1] * 14


@pytest.mark.parametrize(
    ("factor", "drift", "unit"), [(1e6, 0, "uV"), (1e3, 0, "mV"), (1, 1, None)]
)
def test_a_wrong_unit_is_corrected_and_drift_is_none(lab, factor, drift, unit):
    raw = simulated_raw(0)
    raw.apply_function(lambda samples: factor * samples + drift * 1e-3 * raw.times)
    save(raw, Path("lab/sub1_raw.fif"))
    assert drafted(lab, "lab --classes a b").spec.dataset.unit == unit


def test_a_draft_that_check_refuses_is_replaced_unasked(lab):
    write("sub1.edf")
    assert lab.cortally("init lab --classes a b --window 0 900").status == 2
    assert len(drafted(lab, "lab --classes a b --window 0 1")) == 28


def test_a_processed_copy_is_no_further_recording(lab):
    write(*(f"sub1_run{k}{end}_raw.fif" for end in ("", "_filt") for k in (1, 2, 3)))
    assert list(subjects_of(drafted(lab, "lab --classes a b"))) == [
        f"sub1_run{k}_raw.fif" for k in (1, 2, 3)
    ]
    filtered = drafted(lab, "lab -f --classes a b --pattern sub{subject}_run{run}_filt_raw.fif")
    assert all("filt" in name for name in subjects_of(filtered))


def test_of_two_sessions_the_last_is_tested(lab):
    write(*(f"VP{n}/day{k}.vhdr" for n in (1, 2) for k in (1, 2)))
    problem = drafted(lab, "lab --classes a b").spec
    assert problem.dataset.labels.events == {"Comment/a": "a", "Comment/b": "b"}
    assert audited_splits(problem, None)[0].split.test.tolist() == [
        *range(28, 56),
        *range(84, 112),
    ]


def test_groups_as_folders_hold_different_people(lab):
    names = [f"{group}/s{n}.edf" for group in ("controls", "patients") for n in range(1, 6)]
    write(*names, events=False, seconds=12)
    Path("task-files.csv").write_text("mine")
    printed = lab.cortally("init lab --classes controls patients")
    assert printed.status == 2
    assert "task-files.csv exists" in printed.err
    Path("task-files.csv").unlink()
    examples = drafted(lab, "lab --classes controls patients")
    assert len(set(subjects_of(examples).values())) == 10
    assert len(examples) == 30
    assert examples.spec.split.stratify
    assert examples.spec.preprocessing().highpass == 1


def test_who_is_who_is_asked_and_answered(lab, monkeypatch):
    write(*(f"{name}/take{k}.edf" for name in ("ann", "bo", "cy") for k in (1, 2, 3)))
    printed = lab.cortally("init lab --classes a b")
    assert printed.status == 2
    assert "--subject field1" in printed.err
    assert not Path("task.yaml").exists()
    terminal = io.StringIO("field1\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    examples = drafted(lab, "lab --classes a b")
    assert examples.spec.dataset.source.pattern == "{subject}/take{field2}.edf"
    assert examples.spec.split.by == "recording"
    again = drafted(lab, "lab -f --classes a b --pattern {subject}/*1.edf")
    assert subjects_of(again) == {f"{name}/take1.edf": name for name in ("ann", "bo", "cy")}


def test_the_folders_own_tables_are_used(lab):
    write("x.edf", "y.edf", "z.edf", events=False)
    write_table(Path("lab/people.tsv"), ("subject", "age"), ("x", 20), ("y", 30), ("z", 50))
    for name in "xyz":
        cues = [(3 * n, 2, "lr"[n % 2]) for n in range(1, 13)]
        write_table(Path(f"lab/{name}_events.tsv"), ("onset", "duration", "trial_type"), *cues)
    examples = drafted(lab, "lab --classes l r")
    assert list(subjects_of(examples).values()) == ["x", "y", "z"]
    assert examples.onsets.tolist() == list(range(3, 37, 3)) * 3
    rows = [(f"{name}.edf", "al", f"{name}_events.tsv") for name in "xy"]
    write_table(Path("lab/list.tsv"), ("path", "subject", "events"), *rows)
    assert subjects_of(drafted(lab, "lab -f --classes l r")) == {"x.edf": "al", "y.edf": "al"}


def test_a_csv_files_unit_is_asked(lab):
    Path("lab").mkdir()
    samples, markers = np.random.default_rng(0).normal(0, 20, (4000, 3)), np.zeros(4000)
    markers[100:3900:100] = np.arange(38) % 2 + 1
    table = np.c_[np.arange(4000) / 100, samples, markers]
    header = "timestamps,C3,C4,AUX,Marker"
    np.savetxt("lab/sub1.csv", table, "%.3f", ",", header=header, comments="")
    printed = lab.cortally("init lab --classes 1 2")
    assert (printed.status, "100 Hz" in printed.out, "--unit uV" in printed.err) == (2, True, True)
    examples = drafted(lab, "lab --classes 1 2 --unit uV")
    assert examples.channels == ("C3", "C4")
    assert examples.recordings[0].amplitude == pytest.approx(20e-6, rel=0.1)
    assert "AUX" in drafted(lab, "lab -f --classes 1 2 --unit uV --keep AUX").channels


def test_channels_that_could_give_the_label_away_are_left_out(lab):
    for n in range(1, 7):
        channels = ["C3", "Cz", "C4", "ECG", *(["Oz"] if n > 3 else [])]
        save(simulated_raw(n, channels=channels), Path(f"lab/sub{n}.edf"))
    assert drafted(lab, "lab --classes a b").channels == ("C3", "CZ", "C4")
    assert "ECG" in drafted(lab, "lab -f --classes a b --keep ecg").channels


@pytest.mark.parametrize(
    ("response", "every", "pipeline"),
    [("wave", 1, "xdawn_ts_lr"), ("flicker", 5, "cospectra_log_lr"), ("power", 5, "cov_ts_lr")],
)
def test_the_baseline_suits_the_response(lab, response, every, pipeline):
    rng, times = np.random.default_rng(0), np.arange(every * 100) / 100
    trials = rng.normal(size=(60, 3, len(times)))
    for k in (0, 1):
        if response == "flicker":
            trials[k::2] += 0.5 * np.sin(2 * np.pi * (12 + 5 * k) * times)
        elif response == "power":
            trials[k::2, k] += 3 * mne.filter.filter_data(
                trials[k::2, k], 100, 8, 13, verbose=False
            )
    raw = mne.io.RawArray(np.hstack(trials) * 1e-5, mne.create_info(3, 100, "eeg"), verbose=False)
    raw.set_annotations(mne.Annotations(np.arange(60) * every, 0, ["a", "b"] * 30))
    save(raw, Path("lab/sub1_raw.fif"))
    problem = drafted(lab, "lab --classes a b").spec
    assert (problem.task.handcrafted, problem.split.by) == (pipeline, "time")


def test_files_of_epochs_give_every_epoch(lab):
    Path("lab").mkdir()
    for seed in range(10):
        epochs = mne.Epochs(simulated_raw(seed), tmin=-0.2, tmax=0.5, verbose="error")
        epochs.save(f"lab/sub{seed // 2}_{('rest', 'task')[seed % 2]}-epo.fif", verbose="error")
    assert len(drafted(lab, "lab --classes a b")) == 280
    by_file = drafted(lab, "lab -f --classes rest task")
    assert by_file.targets.tolist() == np.repeat([0, 1] * 5, 28).tolist()


def test_one_recording_for_each_class_is_not_split_in_time(lab):
    write("sub1_rest.edf", "sub1_task.edf", events=False)
    printed = lab.cortally("init lab --classes rest task")
    assert printed.status == 2
    assert "Cannot split" in printed.err


@pytest.mark.quick
def test_bids_reaches_a_leaderboard(lab):
    import mne_bids

    for n in range(6):
        raw = simulated_raw(n)
        path = mne_bids.BIDSPath(str(n % 5), task="cue" if n < 5 else "other", root="lab")
        mne_bids.write_raw_bids(raw, path, allow_preload=True, format="EDF", verbose="error")
    assert "--where task=cue" in lab.cortally("init lab --classes a b").err
    assert len(drafted(lab, "lab --classes a b --where task=cue").recordings) == 5
    scores = lab.cortally(f"run task.yaml -m handcrafted {QUICK}").by_model("mean_score")
    assert scores["handcrafted"] > 0.9


def test_preprocessed_fmri_in_bids_reaches_a_leaderboard(lab):
    blocks = [(20 * n, 12, "ab"[n % 2]) for n in range(6)]
    for run in (1, 2, 3):
        name, values = (
            f"sub-1/func/sub-1_task-x_run-{run}",
            np.random.default_rng(run).random((8, 64)),
        )
        for n in range(6):
            values[n % 2, 10 * n + 2 : 10 * n + 8] += 3
        write_volumes(Path(f"lab/derivatives/prep/{name}_desc-preproc_bold.nii.gz"), values + 100)
        write_table(Path(f"lab/{name}_events.tsv"), ("onset", "duration", "trial_type"), *blocks)
    Path("lab/task-x_bold.json").write_text('{"RepetitionTime": 2}')
    assert drafted(lab, "lab --classes a b").onsets[:5].tolist() == [4, 6, 8, 10, 24]
    scores = lab.cortally(f"run task.yaml -m logistic {QUICK}").by_model("mean_score")
    assert scores["logistic"] > 0.9


@pytest.mark.parametrize("command", ["run", "check", "eeg", "tune"])
def test_a_folder_in_place_of_a_task_points_to_init(lab, command):
    Path("lab").mkdir()
    lab.cortally(f"{command} lab").refused("cortally init lab")


def test_what_init_cannot_use_is_named(lab):
    lab.cortally("init lab").refused("is not a folder")
    Path("lab").mkdir()
    Path("lab/notes.docx").touch()
    lab.cortally("init lab").refused("no recording", "1 .docx", "--pattern")
    write("sub1.edf")
    lab.cortally("init lab --window 4 0").refused("END after START")
    assert "The codes are: 'a', 'b'" in lab.cortally("init lab --classes a c").err


@pytest.mark.parametrize(
    ("line", "n_subjects", "n_excluded", "pipeline"),
    [
        ("muse/N170 --classes 1 2 --unit uV", 1, 2, "xdawn_ts_lr"),
        ("kalunga2016 --classes 1 2 3 4 --where subject=3,7", 2, 2, "cospectra_log_lr"),
        ("muse/SSVEP --classes 1 2 --unit uV --where subject=1", 1, 0, "cospectra_log_lr"),
        ("eegmmidb --classes T1 T2 --window 0 4 --where subject=1,2", 2, 0, "cov_ts_lr"),
        ("mumtaz2018 --classes H MDD", 61, 5, "cov_ts_lr"),
    ],
)
def test_real_folders(lab, real_data, line, n_subjects, n_excluded, pipeline):
    folder, *flags = line.split()
    examples = drafted(lab, "", real_data / folder, *flags)
    assert len(set(subjects_of(examples).values())) == n_subjects
    assert len(examples.spec.dataset.source.exclude) == n_excluded
    assert examples.spec.task.handcrafted == pipeline
