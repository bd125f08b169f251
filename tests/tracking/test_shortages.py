"""A full disk and a lack of memory are named as such, and never taken for a fault of the input."""

import errno
import json
import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import cortally
from cortally.base.errors import InputError, RecordingError
from cortally.base.output_folder import write_files
from cortally.base.shortages import FullDiskError, TooLittleMemoryError, shortages_named
from cortally.mlproject.data import cache
from cortally.mlproject.data.cache import Entry
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.sources.moabb.runs import _logged_errors
from tests.lab import Printed
from tests.recordings import write_folder, write_task
from tests.tracking import full_disks

LINE = "run task.yaml --data data --seeds 1 -m ridge --no-figures --format json"
NAMED = {
    "new_store": "the store's disk is full",
    "store": "the store's disk is full",
    "cache": "set CORTALLY_CACHE",
    "state": "set CORTALLY_STATE",
    "output": "choose an --output on another disk",
    "temp": "TMPDIR",
}
TOO_MUCH = {
    "numpy": lambda: np.empty(2**60, np.uint8),
    "torch": lambda: torch.empty(2**60, dtype=torch.uint8),
    "python": lambda: bytes(2**60),
}


@pytest.fixture
def task(lab):
    write_folder(lab.folder / "data")
    write_task(lab.folder / "task.yaml")
    return lab


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's namespaces")
def test_each_full_disk_is_named_once_and_the_command_works_when_there_is_room(
    task, empty_database
):
    program = ["unshare", "--map-root-user", "--mount", sys.executable, full_disks.__file__]
    done = subprocess.run([*program, empty_database], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    expected = task.cortally(LINE).by_model("mean_score")
    outcomes = json.loads(done.stdout)
    for place, remedy in NAMED.items():
        without_room, with_room = (Printed(*outcome) for outcome in outcomes[place])
        without_room.refused(remedy, status=1)
        assert without_room.err.count("disk is full") == 1, without_room.err
        assert with_room.by_model("mean_score") == expected


def write_what_fits(path, content, write=Path.write_bytes):
    write(path, content[:1])
    if len(content) > 1:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_task_file_that_finds_no_room_leaves_the_earlier_one_whole(task, monkeypatch):
    before = Path("task.yaml").read_bytes()
    monkeypatch.setattr(Path, "write_bytes", write_what_fits)
    printed = task.cortally("init data --classes a b --output task.yaml --force")
    assert (printed.status, "task.yaml: the disk is full" in printed.err) == (1, True)
    assert Path("task.yaml").read_bytes() == before


def test_a_full_temporary_folder_is_named_in_a_loop_of_ones_own(lab, monkeypatch):
    monkeypatch.setattr(np, "savez_compressed", lambda *_, **__: Path("/dev/full").write_text("a"))
    with (
        pytest.raises(FullDiskError, match="TMPDIR"),
        cortally.start_run(task="t", model="m", seed=0) as run,
    ):
        run.log_predictions([0, 1] * 10, [[0.8, 0.2], [0.3, 0.7]] * 10)


def test_a_report_that_finds_no_room_leaves_the_earlier_one_whole(tmp_path, monkeypatch):
    write_files({"a": b"1", "b": b"1", "c": b"1"}, tmp_path, as_set="report")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with monkeypatch.context() as patches:
        patches.setattr(Path, "write_bytes", write_what_fits)
        with pytest.raises(FullDiskError):
            write_files({"a": b"2", "b": b"22"}, tmp_path, as_set="report")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    write_files({"a": b"2", "b": b"22"}, tmp_path, as_set="report")
    assert {path.name: path.read_bytes() for path in tmp_path.glob("?")} == {"a": b"2", "b": b"22"}


@pytest.mark.parametrize(
    ("library", "step", "doing"),
    [
        ("numpy", "mne.io.read_raw_edf", "prepare the recording"),
        ("torch", "cortally.mlproject.training.fit_model", "train ridge"),
        ("python", "cortally.workflows.run.judge_into", "go on"),
    ],
)
def test_a_lack_of_memory_is_named_at_each_step(task, monkeypatch, library, step, doing):
    monkeypatch.setenv("CORTALLY_CACHE", str(task.folder / "cache"))
    monkeypatch.setattr(step, lambda *_, **__: TOO_MUCH[library]())
    task.cortally(LINE).refused(f"too little memory to {doing}", " is free ", status=1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on the address space")
def test_a_thread_that_gets_no_stack_is_put_down_to_memory():
    program = """
import resource, threading
from pathlib import Path
from cortally.base.shortages import shortages_named
threading.stack_size(2**26)
limit = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 2**24
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
with shortages_named():
    threading.Thread().start()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert b"too little memory" in done.stderr.splitlines()[-1]
    with pytest.raises(RuntimeError), shortages_named():  # There is memory enough here.
        raise RuntimeError("can't start new thread")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on the address space")
def test_a_command_that_has_used_the_last_of_its_memory_can_still_say_so():
    program = """
import resource, sys
from pathlib import Path
from cortally.cli import main
from cortally.cli.commands import runs
held = [None]
def fill(args):
    for size in (2**20, 2**12, 2**9, 2**6, 1):
        try:
            while True:
                held[0] = (held[0], bytes(size))
        except MemoryError:
            pass
    raise MemoryError
runs._print_runs = fill
limit = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 2**26
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
sys.exit(main(["runs"]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    (line,) = done.stderr.decode().splitlines()
    assert ("too little memory" in line, "ulimit -v" in line, done.returncode) == (True, True, 1)


def test_a_shortage_is_no_reason_to_leave_a_recording_out():
    """What ``skip_unreadable`` passes over is a ``RecordingError``."""
    with pytest.raises(FullDiskError), reading("it"), Path("/dev/full").open("wb", 0) as file:
        file.write(b"samples")
    with pytest.raises(TooLittleMemoryError), reading("it"):
        raise InputError("It is damaged.") from MemoryError()
    with pytest.raises(RecordingError), reading("it"):
        raise ValueError("bad header")


def test_a_run_that_moabb_would_pass_over_for_want_of_memory_stops_the_reading():
    def read_as_moabb_does(read):
        with _logged_errors() as errors:
            try:
                read()
            except Exception as error:
                logging.getLogger("moabb.datasets").error("Error loading a run: %s", error)
        return errors

    assert len(read_as_moabb_does(lambda: int("damaged"))) == 1
    with pytest.raises(TooLittleMemoryError):
        read_as_moabb_does(TOO_MUCH["numpy"])


@pytest.mark.parametrize("name", ["out of memory", "No space left on device"])
def test_a_name_is_not_taken_for_a_shortage(tmp_path, name):
    with pytest.raises(FileNotFoundError), shortages_named():
        (tmp_path / name).read_bytes()
    with pytest.raises(InputError), shortages_named():
        raise InputError(f"There is no task {name}.")


def test_a_reader_that_the_system_kills_is_put_down_to_memory(tmp_path, monkeypatch):
    parent = os.getpid()

    def write(path):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        np.save(path, np.zeros(1))
        return {}

    monkeypatch.setenv("CORTALLY_READERS", "2")
    monkeypatch.setattr(cache, "START_SECONDS", 0)
    with pytest.raises(TooLittleMemoryError, match="CORTALLY_READERS=1"):
        cache.fill([Entry(tmp_path / str(number), write) for number in range(4)], "Reading")
