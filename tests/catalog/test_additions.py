"""A new model, source of recordings or analysis is one file and one registration."""

import pickle
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from cortally import InputError
from cortally.catalog import lookup, read_task
from cortally.mlproject import checks, models
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.sources import find_recordings
from cortally.mlproject.data.windows.cutting import load_windows
from tests.docs.pages import ROOT
from tests.tables import frame

SOURCE = """\
import numpy as np

from cortally.mlproject.data.events import Event, EventTable
from cortally.mlproject.data.cache import content_of
from cortally.mlproject.data.recording import Recording


def find(folder, sfreq):
    path = folder / "all.npy"
    events = [Event(float(second), 1.0, "ab"[second % 2]) for second in range(20)]
    for row in range(5):
        yield Recording(
            f"row-{row}",
            content_of(path),
            lambda row=row: read(path, row, sfreq),
            subject=str(row),
            events=EventTable("alternating", lambda: events[::-1]),
        )


def read(path, row, sfreq):
    import mne

    return mne.io.RawArray(np.load(path)[row] * 1e-6, mne.create_info(["C3", "C4"], sfreq, "eeg"))
"""
TASK = """\
window: {duration: 1}
preprocessing: {notch: null, highpass: null, lowpass: null, sfreq: null, scaler: null, factor: 1e6}
datasets:
  simulated:
    source: {reader: "rows.py:find", arguments: {sfreq: 10}}
    labels: {events: [a, b]}
"""
ANALYSING = """\
import sys

import cortally

bench = cortally.load_csv("scores.csv", norm_ref_low=0, norm_ref_high=1)
print(bench.worst_case().table.round(6).values.tolist())
print(bench.worst_case.__doc__)
bench.report("out", figures=False, n_bootstrap=0, n_draws=10, unit="dataset")
print("matplotlib:", "matplotlib" in sys.modules)
"""
MODEL = """\
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer


def nearest():
    return make_pipeline(FunctionTransformer(lambda x: x.mean(axis=2)), NearestCentroid())
"""


@pytest.fixture
def samples(tmp_path):
    """Five subjects' simulated microvolts, in one file. Each second of class b is 10 higher."""
    values = np.random.default_rng(0).normal(size=(5, 2, 200)) + np.arange(200) // 10 % 2 * 10
    np.save(tmp_path / "all.npy", values)
    (tmp_path / "rows.py").write_text(SOURCE)
    (tmp_path / "task.yaml").write_text(TASK)
    return values


def problem(folder):
    return read_task(folder / "task.yaml").problems()[0]


def windows(folder):
    (inventory,) = audited_splits(problem(folder), None)
    found = load_windows(inventory, inventory.problem.preprocessing())
    return found.samples.load(), found.targets


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_a_source_is_a_file_and_a_line_of_the_task(tmp_path, samples):
    expected = samples.reshape(5, 2, 20, 10).transpose(0, 2, 1, 3).reshape(100, 2, 10)
    found, targets = windows(tmp_path)
    np.testing.assert_allclose(found, expected, rtol=1e-5)
    assert targets.tolist() == [0, 1] * 50

    edit(tmp_path / "rows.py", "1e-6", "-1e-6")
    np.testing.assert_allclose(windows(tmp_path)[0], -expected, rtol=1e-5)
    edit(tmp_path / "task.yaml", "sfreq: 10", "sfreq: 5")
    np.testing.assert_allclose(windows(tmp_path)[0][1], -samples[0, :, 5:10], rtol=1e-5)


def test_another_process_reads_the_recordings_of_a_source(tmp_path, samples):
    recording = find_recordings(problem(tmp_path), None)[3]
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).read().get_data()[1, 7])"
    printed = subprocess.check_output(
        [sys.executable, "-c", program], input=pickle.dumps(recording)
    )
    assert float(printed.split()[-1]) == pytest.approx(samples[3, 1, 7] * 1e-6)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("task.yaml", "rows.py", "row.py", "There is no file row.py"),
        ("task.yaml", "{sfreq: 10}", "{rate: 10}", "cannot list .*'rate'"),
        ("rows.py", "row-{row}", "row", "lists row twice"),
        ("rows.py", "str(row)", "row", "of row-0 must be text"),
        ("rows.py", "yield Recording", "yield path or Recording", "not a Recording"),
    ],
)
def test_a_faulty_source_is_named(tmp_path, samples, file, old, new, message):
    edit(tmp_path / file, old, new)
    with pytest.raises(InputError, match=message):
        find_recordings(problem(tmp_path), None)


def test_a_model_is_a_module_and_a_file_of_the_catalogue(lab, samples, monkeypatch, request):
    catalogue = shutil.copytree(lookup._HERE, lab.folder / "catalog")
    monkeypatch.setattr(lookup, "_HERE", catalogue)
    monkeypatch.setattr(models, "__path__", [*models.__path__, str(lab.folder)])
    request.addfinalizer(checks._catalogue.cache_clear)
    (lab.folder / "centroid.py").write_text(MODEL)
    (catalogue / "models/centroid.yaml").write_text(
        "kind: estimator\nfactory: cortally.mlproject.models.centroid:nearest\n"
    )

    assert "centroid" in lab.cortally("list models").out
    assert lab.cortally("train -m centroid --task task.yaml").status == 0
    assert lab.cortally("runs --format json").by_model("score") == {"centroid": 1}


def test_an_analysis_is_a_file_and_a_line_of_the_registry(tmp_path):
    """The recipe of docs/architecture.md is followed in a copy of the package."""
    package = shutil.copytree(ROOT / "cortally", tmp_path / "cortally")
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    _, code, words = page.split("# Adding an analysis\n")[1].split("```", 2)
    (package / "analyses/worst_case.py").write_text(code.removeprefix("python"))
    registration = re.search(r"`(worst_case = .+?)`", words)[1]
    registry = package / "analyses/registry.py"
    edit(registry, "    tree,\n", "    tree,\n    worst_case,\n")
    registry.write_text(f"{registry.read_text()}    {registration}\n")

    scores = frame({"a": [0.9, 0.2, 0.8], "b": [0.5, 0.6, 0.4]}, tasks=["t", "t", "u"])
    scores.to_csv(tmp_path / "scores.csv", index=False)
    printed = subprocess.check_output([sys.executable, "-c", ANALYSING], cwd=tmp_path, text=True)
    assert printed.splitlines() == [
        "[['a', 0.55], ['b', 0.4]]",
        "Rank by each model's lowest normalised score.",
        "matplotlib: False",
    ]
    assert (tmp_path / "out/stats/worst_case.csv").read_text() == "model,worst\nb,0.4\na,0.2\n"
    assert "lowest normalised score on 3 datasets" in (tmp_path / "out/report.html").read_text()
