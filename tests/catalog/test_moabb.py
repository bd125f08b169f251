"""MOABB's real classes: their downloads, their faults, and other releases of them.

The transport of ``requests`` is replaced throughout, so no host is addressed.
"""

import io
import sys
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests

from cortally import CortallyError, CortallyWarning, InputError
from cortally.catalog import read_model
from cortally.catalog.conditions import Condition
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources import download_recordings, find_recordings, moabb
from cortally.mlproject.data.sources.moabb import runs
from tests.catalog.protocol_tables import PAIRS
from tests.conftest import outside_folder
from tests.simulated import library_files as files

MOABB = {name: own for (_, name), own in PAIRS.items() if own.dataset.source.kind == "moabb"}
BEETL_B = {"source": "Beetl2021_B"}


class Host:
    """Serves ``files`` by the last part of their address, and cannot be reached for any other."""

    def __init__(self):
        self.files, self.asked, self.unverified = {}, [], []

    def send(self, request, verify, **_):
        sys.audit("socket.connect", None, None)  # As a real connection would.
        self.asked.append(request.url)
        if not verify:
            self.unverified.append(request.url)
        name = request.url.rpartition("/")[2]
        if name not in self.files:
            raise requests.ConnectionError("no route")
        response = requests.Response()
        response.status_code, response.raw = 200, io.BytesIO(self.files[name])
        response.url, response.request = request.url, request
        return response


@pytest.fixture(autouse=True)
def host(monkeypatch):
    own = Host()
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", own.send)
    monkeypatch.setattr("time.sleep", lambda _: None)  # MNE waits before it tries again.
    return own


def changed(name, *, subjects=None, **source):
    """The catalogue's pair, with other keys in its source or only some subjects."""
    problem = MOABB[name]
    update = {"source": problem.dataset.source.model_copy(update=source)}
    if subjects:
        update["where"] = {"subject": Condition(only=subjects)}
    datasets = {name: problem.dataset.model_copy(update=update)}
    return replace(problem, task=problem.task.model_copy(update={"datasets": datasets}))


def codes(recording):
    return [event.code for event in recording.events.read()]


def markers(folder):
    return [path.name for path in folder.glob(".cortally-*")]


def pretend_release(monkeypatch, release):
    monkeypatch.setattr(moabb, "version", lambda _: release)


@pytest.mark.parametrize("name", MOABB)
def test_a_download_asks_for_what_reading_does_and_a_failure_leaves_no_marker(name, host, tmp_path):
    source = MOABB[name].dataset.source
    dataset = moabb.make_dataset(source)
    dataset.accept, subject = True, dataset.subject_list[0]
    (tmp_path / "read").mkdir()
    with runs.kept_in(tmp_path / "read"), pytest.raises(requests.ConnectionError):
        dataset.get_data([subject])
    (by_reading,) = set(host.asked)
    host.asked.clear()
    with pytest.raises(CortallyError, match="no route"):
        moabb.fetch_subject(dataset, source.dataset, subject, tmp_path / "fetched")
    assert set(host.asked) == {by_reading}
    assert markers(tmp_path / "fetched") == []


def test_one_download_gives_all_four_of_castillos(host, tmp_path):
    symbols, data = [2, 0, 3, 1, 1], tmp_path / "data"
    host.files["4Class-CVEP.zip"] = files.castillos_archive(tmp_path, symbols)
    problems = [changed(name, subjects=["1"]) for name in MOABB if "Castillos" in name]
    assert len(problems) == 4
    for problem in problems:
        assert download_recordings(problem, data) == 1
        events = find_recordings(problem, data)[0].events.read()
        assert [int(event.code) for event in events] == symbols
        assert [event.onset for event in events] == [1, 4, 7, 10, 13]
    assert host.asked == ["https://zenodo.org/records/8255618/files/4Class-CVEP.zip"]
    assert markers(data) == []


@pytest.mark.quick
def test_the_marker_of_an_earlier_failure_is_cleared(host, tmp_path):
    host.files["4Class-CVEP.zip"] = files.castillos_archive(tmp_path, [0, 1, 2, 3])
    (data := tmp_path / "data").mkdir()
    (data / ".cortally-CastillosCVEP40-1-download").touch()
    assert download_recordings(changed("CabreraCastillos2023BurstCvep40", subjects=["1"]), data)
    assert markers(data) == []


def test_an_archive_that_was_not_unpacked_keeps_its_marker(host, tmp_path):
    host.files["4Class-CVEP.zip"] = b"cut short"
    with pytest.raises(CortallyError, match="BadZipFile"):
        download_recordings(changed("CabreraCastillos2023BurstCvep40", subjects=["1"]), tmp_path)
    assert markers(tmp_path) == [".cortally-CastillosCVEP40-1-download"]


def test_files_that_a_class_fetches_only_while_reading_belong_to_the_download(host, tmp_path):
    problem, data = changed("Liu2024Eeg", subjects=["1"], skip_unreadable=True), tmp_path / "data"
    hosted = files.liu_2024_files(tmp_path, hands=[1, 2, 2])
    host.files = {"38516654": hosted["38516654"]}
    with pytest.raises(CortallyError, match=r"download into .* stopped .*no route"):
        download_recordings(problem, data)
    host.files = hosted
    assert download_recordings(problem, data) == 1
    assert codes(find_recordings(problem, data)[0]) == ["left_hand", "right_hand", "right_hand"]
    assert markers(data) == []


def test_a_class_that_asks_its_host_at_each_reading_verifies_it(host, tmp_path, monkeypatch):
    problem = changed("Liu2024Eeg", subjects=["1"])
    kind = type(moabb.make_dataset(problem.dataset.source))
    read = kind._get_single_subject_data

    def ask_and_read(dataset, subject):
        requests.get("https://127.0.0.1/list", verify=False, timeout=1)
        return read(dataset, subject)

    monkeypatch.setattr(kind, "_get_single_subject_data", ask_and_read)
    host.files = files.liu_2024_files(tmp_path, hands=[1, 2, 2]) | {"list": b""}
    assert download_recordings(problem, tmp_path / "data") == 1
    assert (host.asked.count("https://127.0.0.1/list"), host.unverified) == (2, [])


def with_its_own_event_for_other(monkeypatch, kind, third, other):
    """Make the class behave as MOABB does after its pull request 1241."""
    construct, read = kind.__init__, kind._get_single_subject_data

    def constructed(dataset):
        construct(dataset)
        dataset.event_id[other], dataset.interval = 4, [0, 4 - 1 / dataset.sfreq]

    def renamed(dataset, subject):
        sessions = read(dataset, subject)
        sessions["0"]["1finaltest"].annotations.rename({third: other})
        return sessions

    monkeypatch.setattr(kind, "__init__", constructed)
    monkeypatch.setattr(kind, "_get_single_subject_data", renamed)


@pytest.mark.parametrize("is_mended", [False, True])
@pytest.mark.parametrize(
    ("name", "subjects", "classes", "third", "other"),
    [
        ("Wei2022BeetlA", [1, 2, 3], ("rest", "left_hand"), "right_hand", "right_hand_or_feet"),
        ("Wei2022BeetlB", [4, 5], ("left_hand", "right_hand"), "feet", "feet_or_rest"),
    ],
)
def test_beetl_has_the_competitions_three_classes(
    name, subjects, classes, third, other, is_mended, tmp_path, monkeypatch
):
    problem = MOABB[name]
    source = problem.dataset.source
    for number in range(len(subjects)):
        files.write_beetl(tmp_path, {"source": source.dataset}, number + 1)
    if is_mended:
        with_its_own_event_for_other(monkeypatch, type(moabb.make_dataset(source)), third, other)
    assert set(codes(find_recordings(problem, tmp_path)[1])) == {*classes, other}
    (inventory,) = audited_splits(problem, tmp_path)
    numbers = [(*classes, "other").index(own) for own in problem.dataset.labels.names]
    targets, split = np.take(numbers, inventory.examples.targets), inventory.split
    assert np.bincount(targets[split.refit]).tolist() == [n * len(subjects) for n in (10, 10, 20)]
    answers = [np.roll([0, 1, 2, 2] * 3, subject) for subject in subjects]
    assert targets[split.test].tolist() == np.concatenate(answers).tolist()


def test_beetls_leaderboard_test_is_not_given_the_final_tests_labels(tmp_path):
    files.write_beetl(tmp_path, BEETL_B, 1)
    root = tmp_path / "MNE-Beetl2021-B-data"
    (root / "finalMI").rename(root / "leaderboardMI")
    problem = changed("Wei2022BeetlB", subjects=["4"], arguments={"phase": "leaderboard"})
    assert [own.run for own in find_recordings(problem, tmp_path)] == ["0leaderboardtrain"]


def test_hinss_has_the_rate_of_its_files_and_one_trial_to_an_epoch(tmp_path):
    files.write_hinss_2021(tmp_path, None, 1)
    first, _ = find_recordings(changed("Hinss2021Open", subjects=["1"]), tmp_path)
    raw, events = first.read(), first.events.read()
    assert (raw.info["sfreq"], raw.n_times) == (250, 20 * 500)
    assert [event[:2] for event in events] == [(2 * n, 2) for n in range(20)]
    assert codes(first) == np.repeat(["rs", "easy", "medium", "diff"], 5).tolist()


@pytest.fixture
def pary(tmp_path, monkeypatch):
    """Subject 1's archive with six test runs, each of which holds the symbol that it shows."""
    name = "MNE-martinezcagigal2023parycvep-data/bitstream/handle/10324/70945/hgab.zip"
    (tmp_path / name).parent.mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("hgab/base2_labels.txt", "\n".join("012345"))
        for run in (3, 0, 5, 1, 4, 2):
            archive.writestr(f"hgab/base2_test{run + 1}.bson", str(run))

    def unpacked(_, path):
        shown = int(Path(path).read_text())
        commands = {str(n): {"label": str(n), "sequence": [0, 1]} for n in range(6)}
        speller = {"mode": "test", "cycle_idx": [0], "trial_idx": [0], "onsets": [0.5]}
        speller |= {"fps_resolution": 120, "commands_info": [commands]}
        eeg = {"signal": np.full((512, 1), 1e6 * shown), "times": [0], "fs": 256}
        eeg["channel_set"] = {"l_cha": ["OZ"]}
        names = {"date": "2022-01-01", "subject_id": "hgab", "recording_id": Path(path).stem}
        return {"cvepspellerdata": speller, "eeg": eeg, **names}

    problem = changed("MartinezCagigal2024Dataset", subjects=["1"], arguments={"conditions": ["2"]})
    kind = type(moabb.make_dataset(problem.dataset.source))
    monkeypatch.setattr(kind, "_load_bson_recording", unpacked)
    return problem, tmp_path / name


@pytest.mark.quick
def test_every_run_gets_its_own_label_whatever_the_order_of_the_disk_or_a_set(pary, tmp_path):
    recordings = find_recordings(pary[0], tmp_path)
    found = [(own.run, codes(own)[0], own.read().get_data()[0, 0]) for own in recordings]
    assert found == [(f"{n + 1}test", str(n), n) for n in range(6)]
    assert not any(own.caveats for own in recordings)


@pytest.mark.quick
def test_a_run_that_moabb_passes_over_is_reported_each_time(pary, tmp_path):
    problem, path = pary
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("hgab/base2_labels.txt", "0\n1")
        archive.writestr("hgab/base2_test1.bson", "0")
        archive.writestr("hgab/base2_test2.bson", "damaged")
    for _ in range(2):
        with pytest.warns(CortallyWarning, match=r"passed over .* subject 1: .*base2_test2"):
            (recording,) = find_recordings(problem, tmp_path)
        assert recording.caveats == ("runs that MOABB cannot read are left out",)


def test_an_old_release_is_refused(monkeypatch):
    source = MOABB["Lee2019EegMi"].dataset.source
    pretend_release(monkeypatch, "1.7.2")
    assert len(moabb.make_dataset(source).subject_list) == 54
    pretend_release(monkeypatch, "1.5.0")
    with pytest.raises(InputError, match=r"MOABB 1\.5\.0 is too old"):
        moabb.make_dataset(source)


@pytest.mark.quick
def test_a_release_with_other_recordings_is_refused(tmp_path, monkeypatch):
    problem = MOABB["Wei2022BeetlB"]
    for subject in (1, 2):
        files.write_beetl(tmp_path, BEETL_B, subject)
    assert len(find_recordings(problem, tmp_path)) == 4
    kind = type(moabb.make_dataset(problem.dataset.source))
    read = kind._get_single_subject_data
    monkeypatch.setattr(
        kind, "_get_single_subject_data", lambda *own: {n: read(*own)["0"] for n in "01"}
    )
    pretend_release(monkeypatch, "1.7.9")
    with pytest.raises(InputError, match=r"1\.7\.9 finds 8 recordings .* expects 4"):
        find_recordings(problem, tmp_path)


def test_subjects_who_are_left_out_on_purpose_do_not_spoil_the_count(tmp_path, monkeypatch):
    def without_the_second(dataset, subject):
        if subject == 5:
            raise ValueError("damaged")
        return read(dataset, subject)

    for subject in (1, 2):
        files.write_beetl(tmp_path, BEETL_B, subject)
    assert len(find_recordings(changed("Wei2022BeetlB", subjects=["4"]), tmp_path)) == 2
    kind = type(moabb.make_dataset(MOABB["Wei2022BeetlB"].dataset.source))
    read = kind._get_single_subject_data
    monkeypatch.setattr(kind, "_get_single_subject_data", without_the_second)
    with pytest.warns(CortallyWarning, match="A subject is left out"):
        found = find_recordings(changed("Wei2022BeetlB", skip_unreadable=True), tmp_path)
    assert [own.subject for own in found] == ["4", "4"]


@pytest.mark.parametrize(
    "change",
    [lambda raw: raw.apply_function(np.negative), lambda raw: raw.annotations.delete(0)],
    ids=["samples", "events"],
)
def test_a_release_that_reads_otherwise_shares_neither_cache_nor_runs(
    change, tmp_path, monkeypatch
):
    def protocol(release):
        pretend_release(monkeypatch, release)
        return audited_splits(problem, tmp_path)[0].protocol

    def read_otherwise(dataset, subject):
        sessions = read(dataset, subject)
        change(sessions["0"]["0finaltrain"])
        return sessions

    problem = MOABB["Wei2022BeetlB"]
    for subject in (1, 2):
        files.write_beetl(tmp_path, BEETL_B, subject)
    before = protocol("1.7.2")
    assert protocol("1.7.3") == before
    kind = type(moabb.make_dataset(problem.dataset.source))
    read = kind._get_single_subject_data
    monkeypatch.setattr(kind, "_get_single_subject_data", read_otherwise)
    assert protocol("1.7.4") != before


# The trials of each subject, counted in the events of NEMAR's nm000132, nm000234 and nm000339.
TRIALS = {
    "Kappenman2021ErpErn": """
        400 400 397 400 400 387 400 400 400 399 400 400 399 400 400 400 400 400 400 400 400 400 399
        400 400 400 400 399 399 400 400 400 399 400 399 400 400 400 399 396
    """,
    "Kappenman2021ErpMmn": """
        1000 835 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000
        1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000 1000
        1000 1000 1000 1000
    """,
    "Kappenman2021ErpN2pc": """
        320 320 320 320 320 320 320 317 320 320 330 320 320 320 320 320 320 320 320 320 320 320 320
        320 320 320 320 320 320 320 320 320 320 320 320 320 320 320 320 320
    """,
    "Schreuder2010New": """
        7920 10260 10080 16830 16200 12420 10800 19170 10080 15120 7200 14760 10620 11160 14940
        14760 6930 13860 9810 6930 13950
    """,
    "Stieger2021Continuous": """
        2442 2631 1745 1724 808 1909 2660 2319 1708 3573 2216 2178 2791 2169 2309 2603 1841 2098
        2718 1264 1589 1589 1398 2675 2447 2641 2742 2022 2097 2135 2477 2177 2575 2081 2835 2254
        1661 2253 800 1815 2347 1499 1256 1879 1791 2091 3536 1064 1343 2650 1781 1123 2437 3370
        2260 1553 1447 2822 1693 696 1702 1004
    """,
}


def noise(seed, seconds):
    samples = 1e-5 * np.random.default_rng(seed).normal(size=(2, 8 * seconds))
    return files.as_raw(samples, 8, ["C3", "C4"])


@pytest.mark.parametrize("name", TRIALS)
def test_the_real_trials_are_split_as_in_the_paper(name, monkeypatch):
    problem, recordings = MOABB[name], []
    classes = problem.dataset.labels.names
    for subject, n_trials in enumerate(map(int, TRIALS[name].split()), start=1):
        events = [Event(1 + n / 4, 1, classes[n % len(classes)]) for n in range(n_trials)]
        own = f"{name}-{subject}"
        read, table = partial(noise, subject, n_trials // 4 + 9), EventTable(own, events.copy)
        recordings.append(Recording(own, own, read, str(subject), events=table))
    monkeypatch.setattr(moabb, "find", lambda *_: recordings)
    (inventory,) = audited_splits(problem, None)
    counts = pd.read_csv(outside_folder("tables") / "neuralbench_run/paper_window_counts.csv")
    paper = counts.set_index("dataset").loc[name, ["subjects", "windows", "train_windows"]]
    assert [len(recordings), len(inventory.examples), len(inventory.split.train)] == list(paper)


def test_foundation_models_get_the_baseline_that_neuralbench_states_for_a_p300_dataset():
    problems = [problem for (task, _), problem in PAIRS.items() if task == "eeg/p3"]
    without = [p.dataset_name for p in problems if not p.preprocessing(read_model("reve")).baseline]
    assert (len(problems), without) == (24, ["Schreuder2010New"])
