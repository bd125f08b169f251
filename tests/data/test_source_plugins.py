"""Sources that an installed package adds, and a new built-in one. All signals are simulated."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cortally import InputError
from cortally.base.notes import collect_notes
from cortally.catalog import TaskSpec, read_task
from cortally.catalog.sources import BUILT_IN_SOURCES
from cortally.mlproject.data import sources
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.windows.cutting import load_windows

MANUAL = (Path(__file__).parents[2] / "docs/recordings.md").read_text(encoding="utf-8")
EXAMPLE = dict(re.findall(r"```(\w+)\n(.*?)```", MANUAL.partition("## By a plugin")[2], re.DOTALL))
SOURCE = re.search("`(source: {kind: numpy.*?)`", MANUAL)[1]
PROJECT = f"""\
[project]
name = "lab-sources"
version = "1.0"

[tool.setuptools]
py-modules = ["numpy_source", "faulty_sources"]

{EXAMPLE["toml"]}
absent = "nowhere:find"
constant = "faulty_sources:RATE"
open_ended = "faulty_sources:open_ended"
untyped = "faulty_sources:untyped"
failing = "faulty_sources:failing"
simulated = "faulty_sources:failing"
"""
FAULTY = """\
RATE = 100
def open_ended(folder, **keys): ...
def untyped(folder, rate: "Hertz"): ...
def failing(folder): raise KeyError("rate")
"""
TASK = """\
window: {duration: 1, stride: 1}
preprocessing: {notch: null, highpass: null, lowpass: null, sfreq: null, scaler: null, factor: 1e6,
  clamp: null}
datasets:
  simulated:
    labels: {column: label, classes: [asleep, awake]}
    """
BUILT_IN = """\
from typing import Literal

from cortally.catalog.sources import Source
from cortally.mlproject.data.recording import Recording


class CountedSource(Source):
    kind: Literal["counted"]
    n_subjects: int


def find(source, spec, data):
    return [Recording(f"s{n}", str(n), list, str(n)) for n in range(source.n_subjects)]
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder into which pip has installed the manual's example, and some broken sources."""
    project, site = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("site")
    (project / "pyproject.toml").write_text(PROJECT)
    (project / "numpy_source.py").write_text(EXAMPLE["python"])
    (project / "faulty_sources.py").write_text(FAULTY)
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", site, project]
    subprocess.run(pip, check=True, capture_output=True)
    return site


@pytest.fixture
def install(installed, tmp_path_factory, monkeypatch):
    """Put a copy of the package in the place of any earlier one, after an edit of a file."""
    search_path = list(sys.path)

    def forget():
        for name in ("numpy_source", "faulty_sources"):
            sys.modules.pop(name, None)

    def install(file=None, old="", new=""):
        site = shutil.copytree(installed, tmp_path_factory.mktemp("env") / "site-packages")
        if file:
            (site / file).write_text((site / file).read_text().replace(old, new))
        monkeypatch.setattr(sys, "path", [str(site), *search_path])
        forget()

    yield install
    forget()


@pytest.fixture
def samples(tmp_path):
    """Microvolts by label, subject, channel and time. Those of ``awake`` are 10 higher."""
    values = np.random.default_rng(0).normal(size=(2, 5, 2, 400))
    values[1] += 10
    for label, of_label in zip(["asleep", "awake"], values, strict=True):
        (tmp_path / "data" / label).mkdir(parents=True)
        for subject, signal in enumerate(of_label):
            np.save(tmp_path / "data" / label / f"{subject}.npy", signal)
    return values


def problem(folder, source=SOURCE):
    (folder / "task.yaml").write_text(TASK + source)
    return read_task(folder / "task.yaml").problems()[0]


def with_key(key):
    return SOURCE.replace("}", f", {key}}}")


def protocol_and_windows(problem):
    (audited,) = audited_splits(problem, None)
    return audited.protocol, load_windows(audited, problem.preprocessing()).samples.load()


def test_a_changed_plugin_has_another_protocol_and_no_stale_windows(tmp_path, install, samples):
    expected = samples.reshape(2, 5, 2, 4, 100).transpose(1, 0, 3, 2, 4).reshape(40, 2, 100)
    install()
    first, windows = protocol_and_windows(problem(tmp_path))
    np.testing.assert_allclose(windows, expected, rtol=1e-5)

    install()  # The same package in another place, with its default stated.
    assert protocol_and_windows(problem(tmp_path, with_key("unit: uV")))[0] == first

    other_key, windows = protocol_and_windows(problem(tmp_path, with_key("unit: mV")))
    np.testing.assert_allclose(windows, 1000 * expected, rtol=1e-5)
    install("numpy_source.py", "* volts", "* -volts")
    other_code, windows = protocol_and_windows(problem(tmp_path))
    np.testing.assert_allclose(windows, -expected, rtol=1e-5)
    install("lab_sources-1.0.dist-info/METADATA", "Version: 1.0", "Version: 1.1")
    other_version, _ = protocol_and_windows(problem(tmp_path))
    install("lab_sources-1.0.dist-info/RECORD", "sources.py,sha256=", "sources.py,sha256=0")
    other_module, _ = protocol_and_windows(problem(tmp_path))
    assert len({first, other_key, other_code, other_version, other_module}) == 5


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (with_key("unti: mV"), "Unknown key 'unti'. Did you mean 'unit'"),
        (with_key("unit: nV"), r"source.unit: Input should be 'uV' or 'mV' \(got 'nV'\)"),
        ("source: {kind: numpy, channels: [C3]}", "'sfreq' is missing"),
        ("source: {kind: nmupy}", "Unknown kind of source 'nmupy'. Did you mean 'numpy'"),
        ("source: {kind: absent}", "'absent' of the package lab-sources 1.0 cannot be .*nowhere"),
        ("source: {kind: constant}", "'constant' .* is no function"),
        ("source: {kind: open_ended}", r"parameter '\*\*keys' cannot be a key"),
        ("source: {kind: untyped, rate: 1}", "keys cannot be checked .*Hertz"),
    ],
)
def test_a_wrong_key_or_a_broken_plugin_is_named_with_its_line(tmp_path, install, source, message):
    install()
    with pytest.raises(InputError, match=f"task.yaml, line 7: .*{message}"):
        problem(tmp_path, source)


def test_a_plugin_that_fails_as_it_lists_is_named(tmp_path, install):
    install()
    with pytest.raises(InputError, match=r"'failing' of the package lab-sources 1\.0 cannot list"):
        sources.find_recordings(problem(tmp_path, "source: {kind: failing}"), None)


def test_a_built_in_kind_wins_over_a_plugin(tmp_path, install):
    install()
    with collect_notes(quiet=True) as notes:
        recordings = sources.find_recordings(problem(tmp_path, "source: {kind: simulated}"), None)
    assert len(recordings) == 5
    assert "'simulated' of the package lab-sources 1.0 is ignored" in notes[0]


def test_a_task_with_a_plugin_survives_being_dumped(tmp_path, install):
    install()
    task = problem(tmp_path, with_key("unit: mV")).task
    assert TaskSpec.model_validate(task.model_dump(exclude_unset=True)) == task


def test_copies_among_a_plugins_recordings_are_the_users_to_remove(tmp_path, install, samples):
    install()
    for subject in range(1, 5):
        np.save(tmp_path / f"data/awake/{subject}.npy", samples[1, 0])
    with pytest.raises(InputError, match=r"have the same samples.* Remove one"):
        audited_splits(problem(tmp_path), None)


@pytest.mark.long
def test_dask_workers_need_no_plugin(lab, install, samples):
    from distributed import LocalCluster

    ports = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="16GiB",
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False},
        **ports,
    ) as cluster:
        install()  # The workers have their search path already.
        problem(lab.folder)
        line = "run task.yaml -m ridge dummy --no-figures --format json --scheduler"
        rows = lab.cortally(f"{line} {cluster.scheduler_address}").json()
        with cluster.get_client() as client:
            loaded = client.run(lambda: list(sys.modules)).values()
    assert {row["model"]: row["mean_score"] for row in rows}["ridge"] == 1
    assert any("cortally.mlproject" in modules for modules in loaded)
    assert not any("numpy_source" in modules for modules in loaded)


def test_a_built_in_source_is_a_file_and_a_line_of_the_table(tmp_path, monkeypatch, request):
    module = f"{sources.__name__}.counted"
    (tmp_path / "counted.py").write_text(BUILT_IN)
    monkeypatch.setattr(sources, "__path__", [*sources.__path__, str(tmp_path)])
    request.addfinalizer(lambda: sys.modules.pop(module, None))
    monkeypatch.setitem(BUILT_IN_SOURCES, "counted", f"{module}:CountedSource")

    counted = problem(tmp_path, "source: {kind: counted, n_subjects: 2}")
    assert [recording.name for recording in sources.find_recordings(counted, None)] == ["s0", "s1"]
    with pytest.raises(InputError, match=r"line 7: Unknown key 'n_subject'\. Did you mean"):
        problem(tmp_path, "source: {kind: counted, n_subject: 2}")


def test_the_catalogue_is_read_without_the_code_of_its_sources():
    program = (
        "import sys; from cortally.catalog import list_tasks, read_task;"
        "[read_task(name) for name in list_tasks()];"
        "print(*{'mne', 'pandas', 'cortally.mlproject'} & sys.modules.keys())"
    )
    assert not subprocess.check_output([sys.executable, "-c", program]).strip()
