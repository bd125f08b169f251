import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from cortally.base.folders import cache_folder
from cortally.catalog import read_task
from cortally.mlproject.data import cache
from cortally.mlproject.data.cache import Entry
from cortally.mlproject.data.examples.survey import load_survey, survey_entry
from cortally.mlproject.data.sources import find_recordings
from tests.recordings import windows_of, write_folder

ROOT = Path(__file__).parents[2]


def python(code, *arguments, **how):
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], cwd=ROOT, **how)


def test_a_write_that_is_killed_half_way_is_never_read():
    code = """
import os, numpy as np
from cortally.mlproject.data.cache import Entry
def write(path):
    np.save(path, np.zeros(1000))
    os.kill(os.getpid(), 9)
Entry.of("killed", 1, write).load()
"""
    assert python(code).wait() == -9
    assert list(cache_folder().glob("*/killed/*/array.npy"))
    entry = Entry.of("killed", 1, lambda path: np.save(path, np.ones(1000)) or {})
    assert not entry.exists
    assert entry.load()[0].load().sum() == 1000


def test_a_damaged_entry_is_made_again():
    entry = Entry.of("damaged", 1, lambda path: np.save(path, np.arange(1000)) or {})
    file = entry.load()[0].path
    file.write_bytes(file.read_bytes()[:500])
    assert entry.load()[0][999] == 999


def test_workers_that_want_the_same_entries_make_each_once(tmp_path):
    code = """
import sys, time, numpy as np
from cortally.mlproject.data.cache import Entry
def write(path):
    print(path.parent.stem, flush=True)
    time.sleep(0.3)
    np.save(path, np.ones(3))
    return {}
assert all(Entry.of("shared", n, write).load()[0].load().sum() == 3 for n in range(4))
"""
    both = [python(code, stdout=subprocess.PIPE) for _ in range(3)]
    made = [line for process in both for line in process.communicate()[0].split()]
    assert [process.returncode for process in both] == [0, 0, 0]
    assert len(made) == len(set(made)) == 4


def test_long_work_is_spread_over_processes(monkeypatch):
    def write(path):
        time.sleep(0.2)
        np.save(path, [os.getpid()])
        return {}

    monkeypatch.setattr(cache, "START_SECONDS", 0.1)
    monkeypatch.setenv("CORTALLY_READERS", "2")
    entries = [Entry.of("spread", n, write) for n in range(6)]
    cache.fill(entries, "")
    makers = [entry.load()[0][0] for entry in entries]
    assert makers.count(os.getpid()) == 2


def test_tasks_share_a_recordings_preprocessing_and_processes_give_the_same(tmp_path, monkeypatch):
    def signals():
        return {
            path: path.stat().st_mtime_ns for path in cache_folder().glob("*/signals/*/array.npy")
        }

    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path / "serial"))
    serial = windows_of(write_folder(tmp_path / "data")).samples[:]
    made = signals()
    other = {"labels": {"events": {"a": "y", "b": "x"}}, "channels": {"keep": ["C3", "Cz", "C4"]}}
    windows_of(tmp_path / "data", other, window={"duration": 0.5}, preprocessing={"clamp": 3})
    assert len(made) == 5
    assert signals() == made

    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path / "parallel"))
    monkeypatch.setenv("CORTALLY_READERS", "2")
    monkeypatch.setattr(cache, "START_SECONDS", 0)
    assert np.array_equal(windows_of(tmp_path / "data").samples[:], serial)


def test_a_remembered_hash_does_not_outlive_a_change_that_hides_its_time(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_MIN_AGE_NS", 0)
    path = tmp_path / "large"
    path.write_bytes(b"a" * 2**20)
    before, first = path.stat(), cache.content_of(path)
    with monkeypatch.context() as patch:
        patch.setattr(cache, "hash_file", None)
        assert cache.content_of(path) == first
    time.sleep(0.02)
    path.write_bytes(b"b" * 2**20)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cache.content_of(path) != first


@pytest.mark.parametrize("value", ["0", "two"])
def test_a_bad_number_of_readers_is_refused(monkeypatch, value):
    monkeypatch.setenv("CORTALLY_READERS", value)
    with pytest.raises(ValueError, match="CORTALLY_READERS counts processes"):
        cache.fill([], "")


@pytest.mark.parametrize(
    "damage",
    [
        lambda about: about.pop("sfreq"),
        lambda about: about.update(holez=about.pop("holes")),
        lambda about: about.update(events=[[1.0]]),
        lambda about: about.update(n_channels=2),
    ],
)
def test_a_survey_whose_description_is_damaged_is_made_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path))
    problem = read_task("demo/simulated").problems()[0]
    recording = find_recordings(problem, None)[0]
    _, events = load_survey(recording, problem)
    path = survey_entry(recording, problem).folder / "about.json"
    whole = path.read_text()
    about = json.loads(whole)
    damage(about)
    path.write_text(json.dumps(about))

    survey, events_again = load_survey(recording, problem)

    assert (survey.sfreq, len(survey.spreads), len(events)) == (120, 8, 60)
    assert events_again == events
    assert path.read_text() == whole
