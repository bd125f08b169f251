"""Jobs with several works, and works with several jobs, on a real store."""

import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from cortally.base.errors import CortallyWarning, StoreError, describe
from cortally.mlproject.backlog import Backlog
from cortally.mlproject.cluster import dispatch
from cortally.mlproject.cluster.shipping import Receipt
from cortally.mlproject.executor import check_jobs, execute
from cortally.mlproject.jobs import Context, Parts
from cortally.mlproject.options import Compute, Training
from cortally.mlproject.status import status
from cortally.tracking.store import open_store
from tests.sweeps import toys
from tests.sweeps.toys import Toy, noted


def run(jobs, workers=1, force=False, **options):
    store, compute = open_store(create=True), Compute(workers=workers)
    return execute(check_jobs(jobs, store, Training(force=force), compute), **options)


def scores(outcomes):
    return {outcome.job.key: outcome.score for outcome in outcomes.finished}


def stored(lab):
    """Return the status and the score of each key's runs, oldest first."""
    runs = {}
    for one in lab.runs():
        ending = one.info.status, one.data.metrics.get("test/sum")
        runs.setdefault(one.data.tags["cortally.key"], []).append(ending)
    return runs


@pytest.mark.parametrize("workers", [1, 2])
def test_a_job_may_have_several_works_and_a_work_several_jobs(lab, workers):
    # Two seeds share each person's work. On workers, the first person's waits for the second's.
    jobs = [Toy("people", seed, (2, 3, 4), meet=workers > 1) for seed in (1, 2)]
    jobs += [Toy("broken", 1, (5, 6)), *(Toy("joint", seed) for seed in (1, 2, 3))]
    Path("fail6").touch()
    Path("fail-joint2").touch()
    outcomes = run(jobs, workers)

    assert scores(outcomes) == {"people1": 30, "people2": 31, "joint1": 301, "joint3": 303}
    assert [(job.key, describe(error)) for job, error in outcomes.failures] == [
        ("broken1", "ValueError: no square of 6"),
        ("joint2", "ValueError: no room"),
    ]
    assert stored(lab) == {
        **{key: [("FINISHED", score)] for key, score in scores(outcomes).items()},
        **{key: [("FAILED", None)] for key in ("broken1", "joint2")},
    }
    for outcome in outcomes.finished[2:]:
        curve = lab.client.get_metric_history(outcome.run_id, "train/loss")
        assert sorted(point.value for point in curve) == [0.5, 1]
    done = [f"square{number}" for number in range(2, 7)] + ["together"]
    assert sorted(name for name, _ in noted()) == done
    processes = dict(noted())
    if workers > 1:
        assert processes["square2"] != processes["square3"]
        assert str(os.getpid()) not in processes.values()

    labels = {key: one.label for key, one in status(jobs, open_store(), Training()).items()}
    assert Counter(labels.values()) == {"done": 4, "to retry": 2}
    for name in ("works", "fail6", "fail-joint2"):
        Path(name).unlink()
    again = run(jobs)
    assert scores(again) == scores(outcomes) | {"broken1": 62, "joint2": 102}
    assert [o.job.key for o in again.finished if not o.reused] == ["broken1", "joint2"]
    assert [name for name, _ in noted()] == ["square5", "square6", "together"]


@pytest.mark.long
def test_parts_outlast_a_worker_and_those_that_cannot_be_sent_are_done_here(lab):
    Path("die3").touch()
    with pytest.warns(CortallyWarning, match="homebound cannot be sent"):
        outcomes = run([Toy("people", 1, (2, 3)), Toy("homebound", 1, (4, 5))], workers=2)
    assert stored(lab) == {"people1": [("FINISHED", 14)], "homebound1": [("FINISHED", 42)]}
    assert not outcomes.failures
    here = [name for name, process in noted() if process == str(os.getpid())]
    assert here == ["square4", "square5"]
    assert [name for name, _ in noted()].count("square3") == 2


def test_a_part_whose_worker_cannot_reach_the_store_does_not_hold_up_its_job(lab):
    job, endings = Toy("people", 1, (2,)), []
    pending = [(job, Parts([toys.Square(2)]))]
    with ExitStack() as stack:
        context = Context(open_store(create=True), Training())
        backlog = Backlog(pending, context, stack, lambda _, ending: endings.append(ending))
        sender, undelivered = dispatch.Dispatch(None, backlog), Future()
        undelivered.status = "error"
        undelivered.set_exception(StoreError("The store is away."))
        receipt = Receipt({"square2": 4}, [], [], is_kept=True)
        sender._kept[undelivered] = dispatch._Kept(backlog.take(), receipt, "a worker")
        sender._confirm(undelivered)
    assert [ending.score for ending in endings] == [5]


@pytest.mark.quick
def test_a_failed_work_fails_all_of_its_jobs_and_their_later_parts_are_spared(lab):
    Path("fail2").touch()
    Path("fail-together").touch()
    jobs = [
        Toy(model, seed, people) for model, people in [("p", (2, 3)), ("j", ())] for seed in (1, 2)
    ]
    outcomes = run(jobs)
    assert [job for job, _ in outcomes.failures] == jobs
    assert stored(lab) == {job.key: [("FAILED", None)] for job in jobs}
    assert [name for name, _ in noted()] == ["square2", "together"]


@pytest.mark.parametrize(("work", "people"), [(toys.Square, (2, 3)), (toys.Together, ())])
def test_an_interrupt_ends_every_open_run(lab, monkeypatch, work, people):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(work, "do", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run([Toy("toy", seed, people) for seed in (1, 2)])
    n_open = 1 if people else 2
    assert list(stored(lab).values()) == [[("KILLED", None)]] * n_open


@pytest.mark.quick
def test_a_forced_job_in_parts_replaces_its_run(lab):
    job = Toy("people", 1, (2, 3))
    (first,), (second,) = run([job]).finished, run([job], force=True).finished
    assert first.run_id != second.run_id
    assert [one.run_id for one in status([job], open_store(), Training())[job.key].runs] == [
        second.run_id
    ]


def test_a_job_in_parts_waits_its_turn_and_takes_the_run_of_whoever_claimed_it(lab):
    claimed, other = Toy("claimed", 1, (2, 3)), Toy("other", 1, (4, 5))
    asked = []

    @contextmanager
    def claim(key, wait):
        asked.append((key, wait))
        if asked.count((claimed.key, False)) == 2:
            run([claimed])
        yield key == other.key

    outcomes = run([claimed, other], claim=claim)
    assert [outcome.reused for outcome in outcomes.finished] == [True, False]
    assert [name for name, _ in noted()] == ["square4", "square5", "square2", "square3"]
    assert asked == [(claimed.key, False), (other.key, False), (claimed.key, False)]


def test_benchmarks_state_their_costs_without_importing_mlflow():
    program = "import sys, cortally.benchmarks; print(*{'mlflow', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
