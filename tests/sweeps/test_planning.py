"""Sizing, ordering, forecasts, the dry run and refusals. None of these starts a worker."""

import os
import pickle
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from cortally.base.errors import InputError, StoreError
from cortally.catalog import read_task
from cortally.mlproject import backlog, executor
from cortally.mlproject.batches import Batch
from cortally.mlproject.cluster import dispatch, shipping, slurm, worker
from cortally.mlproject.cluster.dispatch import Dispatch
from cortally.mlproject.cluster.resources import Machine, SlurmSpec, local_slots
from cortally.mlproject.cluster.slurm import coordinator_script, worker_options
from cortally.mlproject.jobs import Context, Cost, Outcome, Work
from cortally.mlproject.options import Compute, Selection, Training
from cortally.mlproject.plan import plan
from cortally.tracking import paging, search
from cortally.tracking.store import open_store
from tests.conftest import installed
from tests.sweeps.models import lines, write_all

GIB = 2**30
RUN = "run task.yaml -m ridge fail.yaml --seeds 2 --no-figures"


class Guessed(Work):
    name = key = cost = None

    def __init__(self, name, cost):
        self.name, self.key, self.cost = name, str(id(self)), cost

    def do(self, runs, context):
        raise AssertionError("It only has a cost.")


def cost(seconds=100.0, memory=0.0, kind="network"):
    return Cost(seconds, memory, kind == "network")


def backlog_of(pending):
    return backlog.Backlog(pending, None, ExitStack(), None)


def planned(*models, n_seeds=1):
    jobs = plan(Selection(tasks="task.yaml", models=models, n_seeds=n_seeds), add_floor=False)
    checked = executor.check_jobs(jobs, open_store(create=True), Training(), Compute())
    return list(iter(backlog_of((job, checked.work[job.key]) for job in jobs).take, None))


def pack(batch, store):
    return shipping.pack(batch, Context(store, Training()), is_local=False)


def fulfil(packed):
    return shipping.fulfil(packed, Path("unused"), None)


NETWORKS, ESTIMATORS = [cost()] * 20, [cost(kind="estimator")] * 2
PLAIN = Machine(cores=8, threads=8, memory=64 * GIB)
TWO_GPUS = PLAIN._replace(gpus=["3", "5"])


@pytest.mark.quick
@pytest.mark.parametrize(
    ("costs", "flags", "machine", "expected"),
    [
        (NETWORKS, {}, PLAIN, [(1, None)] * 8),
        (NETWORKS[:3], {}, PLAIN, [(2, None)] * 3),
        (NETWORKS[:3], {}, PLAIN._replace(threads=1), [(1, None)] * 3),
        (NETWORKS, {"workers": 2}, PLAIN, [(4, None)] * 2),
        (NETWORKS, {"workers": 1}, PLAIN, []),
        (NETWORKS[:1], {}, PLAIN, []),
        ([cost(seconds=1)] * 20, {}, PLAIN, []),
        # 31, 31 and 1 GiB fit into 63.5, and a fourth worker does not.
        ([cost(memory=30 * GIB)] * 2 + NETWORKS, {}, Machine(8, 8, 63.5 * GIB), [(2, None)] * 3),
        (NETWORKS, {}, TWO_GPUS, [(4, "3"), (4, "5")]),
        (NETWORKS, {"runs_per_gpu": 2}, TWO_GPUS, [(2, "3"), (2, "5")] * 2),
        (NETWORKS + ESTIMATORS, {}, TWO_GPUS, [(2, "3"), (2, "5"), (2, None), (2, None)]),
        (NETWORKS, {"workers": 4}, PLAIN._replace(gpus=["0"]), []),
    ],
)
def test_workers_fit_the_machine(costs, flags, machine, expected, monkeypatch):
    monkeypatch.delenv("CORTALLY_WORKERS")
    assert local_slots(costs, Compute(**flags), lambda: machine) == expected


@pytest.mark.quick
@pytest.mark.parametrize(
    ("lanes", "expected"),
    [
        (["GPU", "CPU", "CPU"], [(95, "CPU"), (90, "GPU"), (2, "CPU")]),
        (["CPU"] * 4, [(95, "CPU"), (2, "CPU"), (1, "CPU")]),  # The GPU's worker is away.
    ],
)
def test_the_longest_go_first_and_networks_wait_for_a_gpu(lanes, expected):
    sent = []

    class Noting(Dispatch):
        def _loop(self):
            resources = [{lane: 1} for lane in lanes]
            self._fill({n: {"nthreads": 1, "resources": own} for n, own in enumerate(resources)})

        def _send(self, batch, lane):
            sent.append((batch.work.cost.seconds, lane))
            self._sent[len(sent)] = SimpleNamespace(lane=lane)

    costs = [cost(s) for s in (50, 90, 70)] + [cost(s, kind="estimator") for s in (1, 95, 2)]
    works = [Guessed("model", one) for one in costs]
    waiting = backlog_of((SimpleNamespace(key=work.key), work) for work in works)
    Noting(SimpleNamespace(is_local=True, has_gpus=True), waiting).run()
    assert sent == expected


def test_a_heavier_network_is_expected_to_take_longer_and_seeds_share_a_deterministic_fit(lab):
    write_all(lab.folder)
    batches = planned("net.py:Net", "eegconformer", "ridge", n_seeds=2)
    assert [len(own.jobs) for own in batches] == [1, 1, 1, 1, 2]
    assert batches[2].work.cost.seconds > 10 * batches[0].work.cost.seconds > 0


def test_the_forecast_learns_each_models_pace(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(backlog, "time", clock)
    batches = [Batch(Guessed(name, cost(10))) for name in "abaabc"]
    ahead = backlog.Forecast()
    for batch in batches:
        ahead.add(batch)
    ahead.n_slots = 2
    for own in batches[:2]:
        ahead.begin(own)
    assert str(ahead) == "2 running"
    for own, now in zip(batches, (100, 300), strict=False):
        clock.now = now
        ahead.end(own, has_worked=True)
    ahead.begin(batches[2])
    clock.now = 340
    # 60 s of one a, another a, one b, and c at the mean pace of 200 s, on two workers.
    assert ahead.seconds_left() == pytest.approx((60 + 100 + 300 + 200) / 2)
    assert str(ahead) == "1 running, about 6 min left"


@pytest.mark.quick
def test_a_dry_run_lists_the_runs_and_makes_nothing(lab, monkeypatch):
    def statuses(*flags):
        rows = lab.cortally(RUN, "--dry-run", "--format", "json", *flags).json()
        return {row["model"]: row["status"] for row in rows if row["seed"] == 33}, len(rows)

    write_all(lab.folder)
    monkeypatch.setenv("CORTALLY_CACHE", str(lab.folder / "cache"))
    fresh = dict.fromkeys(["ridge", "fail", "dummy", "chance"], "to train")
    assert statuses("--tracking-uri", "sqlite:///new.db") == statuses() == (fresh, 8)
    assert not [*lab.folder.glob("new.db"), *lab.folder.glob("cache/*/windows"), *lab.runs()]
    Path("fail").touch()
    assert lab.cortally(RUN).status == 1
    assert statuses()[0] == dict.fromkeys(fresh, "done") | {"fail": "to retry"}
    assert statuses("--force")[0] == fresh | {"fail": "to retry"}

    pages, read_page = [], paging.read_page
    for module in (paging, search):
        monkeypatch.setattr(module, "read_page", lambda *a: pages.append(a) or read_page(*a))
    more = ["--seeds", 30, "--dry-run", "--format", "json"]
    assert len(lab.cortally(RUN, *more).json()) == 120
    assert len(pages) == 3  # The finished runs, those that replace others, and the failed ones.


@pytest.mark.parametrize("task", ["eeg/motor_imagery", "eeg/mental_arithmetic"])
def test_a_dry_run_downloads_nothing(lab, task, monkeypatch):
    monkeypatch.setenv("CORTALLY_EEGBCI_URL", "offline:")
    dataset = "physionet_left_right" if "motor" in task else read_task(task).spec.core
    printed = lab.cortally(f"run {task} --dataset {dataset} --data none --dry-run --format json")
    assert {row["status"] for row in printed.json()} == {"needs data"}
    assert "--download" in printed.err
    assert not Path("none").exists()


@pytest.mark.quick
def test_a_worker_refuses_what_would_not_give_the_planned_run(lab):
    write_all(lab.folder)
    (own,) = planned("net.py:Net")
    packed = pack(own, open_store(create=True))
    with pytest.raises(InputError, match=r"has cortally .* and this command 0\.0"):
        worker.work(packed, "sweep", "0.0", "")
    with pytest.raises(InputError, match="cannot share a SQLite store"):
        fulfil(pickle.dumps(replace(pickle.loads(packed), host="another")))
    Path("net.py").write_text(Path("net.py").read_text().replace("0.2", "0.3"))
    with pytest.raises(shipping.UnsendableError, match="not those that the runs were planned with"):
        fulfil(packed)
    assert not lab.runs()


@pytest.mark.quick
def test_a_worker_without_the_commands_cache_copies_the_windows_once(lab, monkeypatch):
    def ask(path, offset):
        asked.append(offset)
        return content[offset : offset + 1 + len(content) // 2]

    write_all(lab.folder)
    monkeypatch.setenv("CORTALLY_CACHE", str(lab.folder / "cache"))
    (own,), asked = planned("ridge"), []
    stores = [open_store(name, create=True) for name in ("shared", "apart", "again")]
    shared, *apart = (pack(own, store) for store in stores)
    receipts = [fulfil(shared)]
    content = own.work.files[0].read_bytes()
    shutil.rmtree("cache")
    receipts += [shipping.fulfil(packed, lab.folder / "own", ask) for packed in apart]
    assert len({pickle.loads(receipt).results[own.keys[0]].score for receipt in receipts}) == 1
    assert asked == [0, 1 + len(content) // 2, len(content)]
    assert [path.read_bytes() for path in Path("own").rglob("*.npy")] == [content]
    assert not Path("cache").exists()


@pytest.mark.parametrize(
    ("flags", "text", "phrase"),
    [
        ("--workers 0", "", "from 1 to 1000"),
        ("--scheduler nowhere", "", "tls://host:8786"),
        ("--scheduler tcp://127.0.0.1:1 --workers 2", "", "its own workers"),
        ("--detach", "", "--slurm FILE"),
        ("--slurm absent.yaml", "", "absent.yaml"),
        ("--slurm slurm.yaml", "partition: gpu", "queue"),
        ("--slurm slurm.yaml", "walltime: 30:00", "04:00:00"),
        ("--slurm slurm.yaml", "memory: 32GB", "32G or"),
        ("--slurm slurm.yaml --detach --download", "prologue: module load cuda", "no internet"),
        ("--slurm slurm.yaml", "jobs: 2", "cortally server up"),
        ("--slurm slurm.yaml --detach", "jobs: 2", "cortally server up"),
        ("--slurm slurm.yaml --detach --force", "jobs: 2", "start all over"),
    ],
)
def test_bad_choices_of_workers_are_refused_before_any_run(lab, flags, text, phrase):
    write_all(lab.folder)
    Path("slurm.yaml").write_text(text)
    lab.cortally(f"{RUN} {flags}").refused(phrase)
    assert not lab.runs()


def test_a_result_that_stayed_on_a_worker_is_named_and_makes_no_benchmark(lab, monkeypatch):
    def train_and_keep(pending, checked, context, outcomes, *_):
        outcomes.finished.extend(Outcome(job, "0" * 32, 0.5) for job in pending)

    write_all(lab.folder)
    monkeypatch.setattr(executor, "_work_through", train_and_keep)
    printed = lab.cortally("run task.yaml -m dummy --seeds 1 --scheduler tcp://127.0.0.1:1")
    printed.refused("lacks 2 results", "dummy ours seed 33", status=1)
    assert [run.info.status for run in lab.runs()] == ["FAILED"]
    # A quick trial's runs never count, so their absence from those that do is no loss.
    assert not lab.cortally("run task.yaml -m dummy --debug --scheduler tcp://127.0.0.1:1").status


@pytest.mark.quick
def test_a_new_worker_waits_for_a_store_that_is_away(lab, monkeypatch):
    write_all(lab.folder)
    (own,) = planned("ridge")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        away = replace(open_store(create=True), uri=f"http://127.0.0.1:{unheard.getsockname()[1]}")
        packed = pack(own, away)
        monkeypatch.setenv("CORTALLY_WAIT_S", "1")
        start = time.monotonic()
        with pytest.raises(StoreError):
            fulfil(packed)
    assert time.monotonic() - start >= 1


@pytest.mark.quick
def test_a_scheduler_that_is_away_is_named(lab, monkeypatch):
    write_all(lab.folder)
    monkeypatch.setattr(dispatch, "_CONNECT_S", 0.3)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        printed = lab.cortally("run task.yaml -m dummy --scheduler", address)
    printed.refused(address, "--scheduler", status=1)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("cluster", "squeue", "cancelled"),
    [
        ("", "echo 1 2", []),
        ("", "echo 2", ["1"]),
        ("", "exit 1", []),
        ("", "exec sleep 5", []),
        ("", "echo 2; echo 'squeue: error: no answer from north' >&2", []),
        (" on cluster north", 'case "$*" in *--clusters=north*) echo 1 2;; esac', []),
        (";north", "echo 2", ["--clusters=north 1"]),
    ],
)
def test_only_jobs_that_are_known_to_have_ended_are_replaced(
    tmp_path, monkeypatch, capsys, cluster, squeue, cancelled
):
    programs = {
        "sbatch": f'echo >>submitted; echo "Submitted batch job $(grep -c "" submitted){cluster}"',
        "squeue": squeue,
        "scancel": 'echo "$@" >>cancelled',
    }
    for name, text in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(slurm, "_SQUEUE_S", 0.5 if "sleep" in squeue else 30)
    monkeypatch.setattr(slurm, "_SECONDS_BETWEEN_LOOKS", 0)
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    with slurm.slurm_pool(SlurmSpec(jobs=2, interface=loopback)) as pool:
        pool.tend({}, 0, 9)
        pool.tend({}, 0, 9)
        assert lines(Path("cancelled")) == cancelled
        assert len(lines(Path("submitted"))) == 2 + len(cancelled)
    has_failed = any(word in squeue for word in ("exit", "sleep", "error"))
    assert ("until squeue answers" in capsys.readouterr().err) == has_failed


@pytest.mark.quick
def test_the_slurm_scripts_ask_for_what_the_file_says(tmp_path):
    spec = SlurmSpec(
        queue="gpu", gpu=True, cores=4, memory="16G", walltime="1-00:00:00", prologue=["echo a"]
    )
    job = installed("dask_jobqueue.slurm").SLURMJob("tls://a:1", **worker_options(spec, tmp_path))
    expected = ["-p gpu", "--gpus=1", "--cpus-per-task=4", "--mem=16G", "-t 1-00:00:00"]
    lines = {"echo a", "export OMP_NUM_THREADS=4", *(f"#SBATCH {own}" for own in expected)}
    assert lines <= set(job.job_script().splitlines())

    words = ["run", "it's $(a) {task}.yaml"]
    script = coordinator_script(spec, words, tmp_path)
    options = ("partition=gpu", "time=1-00:00:00", "requeue")
    assert {f"#SBATCH --{option}" for option in options} <= set(script.splitlines())
    (command,) = (line for line in script.splitlines() if line.endswith("&"))
    assert shlex.split(command)[3:-1] == words
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
