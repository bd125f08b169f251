"""The pairs that MOABB and MNE read, on simulated recordings."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import mne
import numpy as np
import pytest

from cortally import CortallyError, InputError
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.downloads import copies
from cortally.mlproject.data.sources import download_recordings, find_recordings, moabb
from cortally.mlproject.data.sources.moabb import runs as moabb_runs
from tests.catalog.protocol_tables import PAIRS, pair_row
from tests.simulated import library_files as files
from tests.simulated.planted import Planted, assert_on_time, assert_recovers

WRITERS = {
    **{f"ErpCore2021_{task}": files.write_erp_core for task in files.ERP_CORE},
    "BNCI2015_004": files.write_bnci_2015_004,
    "BNCI2015_009": files.write_bnci_2015_009,
    "BNCI2025_001": files.write_bnci_2025_001,
    "Beetl2021_A": files.write_beetl,
    "Beetl2021_B": files.write_beetl,
    "Hinss2021": files.write_hinss_2021,
    "Wang2016": files.write_wang_2016,
    "mne.datasets.eegbci": files.write_eegbci,
    "mne.datasets.sample": files.write_mne_sample,
}
IMAGERY = ("eeg/mental_imagery", "Scherer2015Individually")


def trial_of(spec):
    return "simulated_files" if getattr(spec.source, "dataset", "") in WRITERS else spec.run_on


def pairs(run_on, *kinds):
    own = ((key, problem.dataset) for key, problem in PAIRS.items())
    return [
        pytest.param(*key, marks=[pytest.mark.long] if key[1] == "Wang2017Benchmark" else [])
        for key, spec in own
        if spec.source.kind in kinds and trial_of(spec) == run_on
    ]


@pytest.fixture(autouse=True)
def three_subjects_and_no_download(monkeypatch):
    def few(problem, subjects):
        return subjects[:3] + [61] * (problem.dataset_name == "Dreyer2023Large")

    monkeypatch.setattr(moabb, "wanted_subjects", few)
    monkeypatch.setattr(moabb, "_check_count", lambda *_: None)
    monkeypatch.setattr(copies, "MAX_UNASKED", 0)


@pytest.mark.parametrize(
    ("task", "dataset"), pairs("simulated_files", "moabb", "eegbci", "mne_sample")
)
def test_files_in_the_real_layout_give_back_their_signal(lab, monkeypatch, task, dataset):
    monkeypatch.setenv("CORTALLY_CACHE", str(lab.folder / "cache"))
    row = pair_row(task, dataset)
    for subject in (1, 2, 3):
        WRITERS[row["source"]](lab.folder / "data", row, subject)
    windows = assert_recovers(lab, task, dataset, lab.folder / "data")
    listed = row["labels"].split("|")
    # NeuralBench calls the competition's "other" after one of its two tasks.
    assert set(windows.classes) == set([*listed[:2], "other"] if "Beetl" in dataset else listed)


def stand_in(row, problem, dataset, subject):
    """What the class's own reader would return. MOABB then annotates and shifts it as usual."""
    rule, symbols = problem.split, problem.dataset.source.symbols
    sessions = list(symbols.frames)[:1] if symbols and isinstance(symbols.frames, dict) else ["0"]
    sessions = [str(name) for name in dataset._selected_sessions or sessions][:1]
    sessions += ["1", *rule.test.only] if rule.unit == "session" else []
    runs = ["0", *rule.test.only] if rule.unit == "run" else ["0"]
    labels = [str(n) for n in range(int(row["n_outputs"]))] if symbols else row["labels"].split("|")

    def raw(session, run):
        seed = [subject, sessions.index(session), runs.index(run)]
        samples, markers, classes = files.trials(seed, row, labels, n_trials=8)
        if not symbols and 0 in dataset.event_id.values():
            codes = [labels[index] for index in classes]
            return files.as_raw(samples).set_annotations(mne.Annotations(markers / 125, 0, codes))
        if not symbols:
            values = [np.ravel(dataset.event_id[labels[index]])[0] for index in classes]
            return files.as_raw(samples, STI=(markers, values))
        # Only each trial's first cycle holds a response, so the others are cut off below.
        return files.as_raw(samples, stim_trial=(markers, 200 + classes))

    return {session: {run: raw(session, run) for run in runs} for session in sessions}


@pytest.mark.parametrize(("task", "dataset"), pairs("simulated_signals", "moabb"))
def test_simulated_signals_through_moabb_are_cut_on_time(lab, monkeypatch, task, dataset):
    row, problem = pair_row(task, dataset), PAIRS[task, dataset]
    if dataset == "Romani2025Brainform":  # NeuralBench counts from its markers, without the shift.
        row = row.copy()
        row["start_s"] = str(float(row["start_s"]) - float(row["onset_shift_s"]))
    source = problem.dataset.source
    own = moabb.make_dataset(source)
    assert source.dataset == row["source"].partition("(")[0]
    assert own.interval[0] == pytest.approx(float(row["onset_shift_s"]))
    assert source.symbols or set(problem.dataset.labels.codes) <= set(own.event_id)
    monkeypatch.setattr(
        type(own), "_get_single_subject_data", lambda *given: stand_in(row, problem, *given)
    )
    if source.symbols:
        cycles = moabb_runs._cycles

        def first(raw, symbols, session):
            return cycles(raw, symbols.model_copy(update={"cycles": 1}), session)

        monkeypatch.setattr(moabb_runs, "_cycles", first)
    check = partial(assert_recovers, lab) if dataset == problem.task.core else assert_on_time
    assert len(check(task, dataset, lab.folder).classes) == int(row["n_outputs"])


def test_a_trials_code_cycles_end_with_the_trial(tmp_path, monkeypatch):
    problem = PAIRS["eeg/cvep", "Thielen2021From"]
    marks = (np.array([1, 41, 51]) * 125, [207, 200, 219])
    raw = files.as_raw(np.zeros((6, 55 * 125)), stim_trial=marks)
    kind = type(moabb.make_dataset(problem.dataset.source))
    monkeypatch.setattr(kind, "_get_single_subject_data", lambda *_: {"0": {"0": raw.copy()}})
    events = find_recordings(problem, tmp_path)[0].events.read()
    assert [event.code for event in events] == ["7"] * 15 + ["0"] * 5 + ["19"] * 2
    assert [event.onset for event in events[14:17]] == pytest.approx([1 + 14 * 2.1, 41, 43.1])


def test_sleep_stages_are_recovered_and_long_wake_is_cut(lab):
    stages, names = "W" * 62 + "1234R?W" * 4, {"1": "N1", "2": "N2", "3": "N3", "4": "N3"}
    for subject in range(3):
        signal = Planted(subject, 3, 30 * len(stages), 100)
        for number, stage in enumerate(stages):
            signal.plant(30 * number, 30, names.get(stage, stage))
        files.write_sleep_edf(lab.folder, subject, stages, signal)
    # On two channels, a ridge cannot part all five patterns. Chance is 0.2.
    windows = assert_recovers(lab, "eeg/sleep_stage", "Kemp2000Analysis", lab.folder, 0.55)
    assert windows.channels == ("FPZ-CZ", "PZ-OZ")
    counts = dict(zip(windows.classes, np.bincount(windows.targets) // 3, strict=True))
    assert counts == {"N1": 4, "N2": 4, "N3": 8, "R": 4, "W": 60 + 4}


def test_the_time_to_sleep_is_recovered(lab):
    for subject in range(3):
        signal = Planted(subject, 3, 1380, 100)
        for start in range(120, 1320, 5):
            signal.plant(start, 5, min(1315 - start, 600) / 600)
        files.write_sleep_edf(lab.folder, subject, "W" * 40 + "111122", signal)
    # Always answering with the mean, 450 s, would be wrong by about 270 s.
    windows = assert_recovers(lab, "eeg/sleep_onset", "Kemp2000Analysis", lab.folder, at_most=40)
    assert windows.targets[:240, 0].tolist() == [min(t, 600) for t in range(1195, -1, -5)]


def test_a_changed_file_is_read_again(tmp_path):
    for subject in (1, 2, 3):
        files.write_bnci_2015_004(tmp_path, pair_row(*IMAGERY), subject)
    before = audited_splits(PAIRS[IMAGERY], tmp_path)[0].protocol
    assert audited_splits(PAIRS[IMAGERY], tmp_path)[0].protocol == before
    files.write_bnci_2015_004(tmp_path, pair_row(*IMAGERY).replace({"3": "2"}), 1)
    assert audited_splits(PAIRS[IMAGERY], tmp_path)[0].protocol != before


def test_a_moabb_download_is_asked_for_stated_and_continued(tmp_path, monkeypatch, capsys):
    from moabb.datasets.bnci import base

    site, data, requests = tmp_path / "site", tmp_path / "data", []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path.rpartition("/")[2])

    for subject in (1, 2):
        files.write_bnci_2015_004(site, pair_row(*IMAGERY), subject)
    handler = partial(Handler, directory=site / "MNE-bnci-data")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(
            base, "BNCI_URL", f"http://127.0.0.1:{server.server_port}/~bci/database/"
        )
        with pytest.raises(InputError, match=r"lacks 3 subjects .* about 600 MB.* `download=True`"):
            find_recordings(PAIRS[IMAGERY], data)
        assert not requests
        with pytest.raises(CortallyError, match="Run the command again"):
            download_recordings(PAIRS[IMAGERY], data)
        files.write_bnci_2015_004(site, pair_row(*IMAGERY), 3)
        requests.clear()
        assert download_recordings(PAIRS[IMAGERY], data) == 6
        assert "Downloading 1 subject, about 200 MB" in capsys.readouterr().err
        assert requests == ["D.mat"]
        server.shutdown()


def test_another_onset_shift_or_class_is_refused():
    source = PAIRS["eeg/motor_imagery", "Tangermann2012Review"].dataset.source
    with pytest.raises(InputError, match="2 s after their markers, and the task expects 0 s"):
        moabb.make_dataset(source.model_copy(update={"shift": 0}))
    with pytest.raises(InputError, match="Did you mean 'BNCI2014_001'"):
        moabb.make_dataset(source.model_copy(update={"dataset": "BNCI2014001x"}))
