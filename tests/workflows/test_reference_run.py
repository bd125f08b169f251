"""The catalogue's pairs on real recordings, against what NeuralBench 0.4.0 made of the same."""

import json
import re
import socket
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import cortally
from cortally.catalog import read_task
from cortally.mlproject.data.audit import audit
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.data.windows.cutting import load_windows
from tests import public_layouts
from tests.conftest import installed

PARTS = ["train", "val", "test"]
PAIRS = {
    "kalunga": ("eeg/ssvep", "Kalunga2016Online", public_layouts.write_kalunga),
    "schalk": ("eeg/motor_imagery", "Schalk2004Bci2000", public_layouts.write_physionet),
    "left_right": ("eeg/motor_imagery", "physionet_left_right", public_layouts.write_physionet),
    "zyma": (
        "eeg/mental_arithmetic",
        "Zyma2019Electroencephalograms",
        public_layouts.write_all_of_zyma,
    ),
    "mumtaz": ("eeg/depression_diagnosis", "Mumtaz2018Machine", public_layouts.write_all_of_mumtaz),
}
# The recordings hold these codes, by which NeuralBench labels them.
KALUNGA_CLASSES = {"1": "rest", "2": "13", "3": "21", "4": "17"}


@dataclass
class Sides:
    """Both lists of windows, with train first and test last, and cortally's samples."""

    ours: pd.DataFrame
    theirs: pd.DataFrame
    windows: Windows


@pytest.fixture(scope="module", autouse=True)
def offline():
    """MOABB would fetch a file that it misses."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"{host} asked"))
        yield


@pytest.fixture(scope="module")
def reference(real_tables):
    return real_tables / "neuralbench_run"


@pytest.fixture(scope="module")
def folder_of(real_data, tmp_path_factory):
    folders = {}

    def written(name):
        if name == "kalunga":
            installed("moabb")
        if name not in folders:
            folders[name] = PAIRS[name][2](real_data, tmp_path_factory.mktemp(name))
        return folders[name]

    return written


@pytest.fixture(scope="module")
def sides(request, reference, folder_of):
    task, dataset, _ = PAIRS[request.param]
    (problem,) = read_task(task).problems([dataset])
    # Only one subject's runs of feet are at hand, so the audit would not let a model train.
    (inventory,), _ = audit(gather_examples(problem, folder_of(request.param)))
    windows = load_windows(inventory, problem.preprocessing())
    theirs = their_windows(
        reference / f"{request.param.replace('left_right', 'schalk')}_windows.csv"
    )
    return Sides(our_windows(inventory, windows), theirs, windows)


def plain(name):
    """Spell ``Subject03``, ``S003`` and ``3`` alike, and ``R04`` and ``4``."""
    return re.sub(r"^(Subject|S|R)?0*(?=\d)", "", str(name))


def our_windows(inventory, windows):
    rows = np.concatenate([getattr(windows.split, part) for part in PARTS])
    recordings = [
        inventory.examples.recordings[i].recording for i in inventory.examples.origins[rows]
    ]
    return pd.DataFrame(
        {
            "subject": [plain(recording.subject) for recording in recordings],
            "run": [plain(recording.run or recording.columns["label"]) for recording in recordings],
            "start_s": inventory.examples.onsets[rows],
            "part": np.array(PARTS)[inventory.parts[rows]],
            "label": np.array(windows.classes)[windows.targets[rows]],
            "sum_abs": np.abs(windows.take(rows)).sum(axis=(1, 2), dtype=float),
        },
        index=rows,
    )


def their_windows(path):
    table = pd.read_csv(path, dtype={"label": str})
    return table.assign(
        subject=table["recording"].str.extract(r"subject=([^,]+)", expand=False).map(plain),
        run=table["recording"].str.extract(r"(?:run|task_code)=([^,]+)", expand=False).map(plain),
        label=table["label"].replace(KALUNGA_CLASSES),
    )


def check_windows(ours, theirs, n_windows):
    """The order counts too, since unshuffled folds choose a baseline's penalty."""
    assert len(ours) == len(theirs) == n_windows
    names = ["subject", "run", "part", "label"]
    assert ours[names].to_numpy().tolist() == theirs[names].to_numpy().tolist()
    np.testing.assert_allclose(ours["start_s"], theirs["start_s"], atol=1e-6)
    np.testing.assert_allclose(ours["sum_abs"], theirs["sum_abs"], rtol=1e-6)


def check_whole_window(sides, stored, which):
    theirs = sides.theirs.iloc[stored["row"][which]]
    ours = sides.ours[(sides.ours[["subject", "run"]] == theirs[["subject", "run"]]).all(axis=1)]
    (row,) = ours.index[np.isclose(ours["start_s"], theirs["start_s"])]
    channels = [*map(str.upper, stored["channels"])]
    # cortally gives four electrodes their present names.
    channels = [{"T3": "T7", "T4": "T8", "T5": "P7", "T6": "P8"}.get(c, c) for c in channels]
    assert sorted(channels) == sorted(sides.windows.channels)
    order = [sides.windows.channels.index(name) for name in channels]
    samples = sides.windows.take(np.array([row]))[0, order]
    np.testing.assert_allclose(samples, stored["X"][which], atol=1e-6)


def check_subjects(sides, path):
    for part, stated in json.loads(path.read_text()).items():
        subjects = sides.ours.loc[sides.ours["part"] == part, "subject"].unique().tolist()
        assert subjects == [*map(plain, stated["subjects"])], part


@pytest.mark.parametrize(
    ("sides", "name", "n_windows"),
    [("kalunga", "kalunga", 960), ("schalk", "schalk", 765)],
    indirect=["sides"],
)
def test_the_split_and_every_window_are_neuralbenchs(sides, reference, name, n_windows):
    check_subjects(sides, reference / f"{name}_split.json")
    check_windows(sides.ours, sides.theirs, n_windows)
    stored = np.load(reference / f"{name}_two_windows.npz")
    check_whole_window(sides, stored, 0)
    check_whole_window(sides, stored, 1)


@pytest.mark.parametrize("sides", ["left_right"], indirect=True)
def test_left_against_right_has_720_of_neuralbenchs_windows(sides):
    ours = sides.ours.assign(label="imagery_" + sides.ours["label"])
    check_windows(ours, sides.theirs.query("run in ['4', '8', '12']"), 720)


@pytest.mark.parametrize("sides", ["zyma"], indirect=True)
def test_zymas_split_and_its_uncut_recordings_are_neuralbenchs(sides, reference):
    check_subjects(sides, reference / "zyma_split.json")
    real = "run == '2' and subject.astype('int') < 16"
    check_windows(sides.ours.query(real), sides.theirs.query(real), 16 * 12)


def test_an_experiment_can_take_the_papers_edition_of_zyma(folder_of):
    for edition, first in ((None, 0), ("paper", 1)):
        experiment = cortally.Experiment(
            task="eeg/mental_arithmetic", model="dummy", data=folder_of("zyma"), edition=edition
        )
        members = experiment._job.audited.examples.recordings
        assert {int(member.recording.subject) for member in members} == set(range(first, 36))


@pytest.mark.parametrize("sides", ["mumtaz"], indirect=True)
def test_mumtazs_split_and_its_real_recordings_are_neuralbenchs(sides, reference):
    check_subjects(sides, reference / "mumtaz_split.json")
    real = "run != 'TASK' and not (run == 'EC' and subject in ['H S7', 'H S10'])"
    check_windows(sides.ours.query(real), sides.theirs.query(real), 117 * 8)
    check_whole_window(sides, np.load(reference / "mumtaz_two_windows.npz"), 1)


def test_the_handcrafted_baseline_has_neuralbenchs_score_on_kalunga(lab, reference, folder_of):
    line = "train --task eeg/ssvep --dataset Kalunga2016Online -m handcrafted --format json --data"
    (row,) = lab.cortally(line, folder_of("kalunga")).json()
    assert row["score"] == pytest.approx(0.642361, abs=5e-7)
    (theirs,) = json.loads((reference / "scores.json").read_text())["neuralbench kalunga"]
    ours = lab.runs("train")[0].data.metrics
    assert ours["test/f1_score_macro"] == pytest.approx(theirs["test/f1_score_macro"], abs=1e-6)
    # The solver's tolerance lets a few nearly equal probabilities change places.
    assert ours["test/auroc"] == pytest.approx(theirs["test/auroc"], abs=2e-4)
