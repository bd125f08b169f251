"""Runs a sweep of trivial runs on local workers, watches its memory, and repeats it.

The runs are those of classifiers that guess, on simulated EEG and SQLite.
"""

import argparse
import os
import tempfile
import threading
import time
from pathlib import Path

import psutil
import yaml

from cortally.base.terminal import collect_lines
from cortally.catalog import read_task
from cortally.mlproject.executor import CheckedJobs, check_jobs, execute
from cortally.mlproject.options import Compute, Selection, Training
from cortally.mlproject.plan import plan
from cortally.tracking import paging, search
from cortally.tracking.store import open_store

GUESS = {
    "kind": "estimator",
    "factory": "sklearn.dummy:DummyClassifier",
    "arguments": {"strategy": "stratified"},
    "uses_samples": False,
}
TASK, N_MODELS = "demo/simulated", 5


def watch(lines: list[str], n_runs: int, every: int, ended: threading.Event) -> None:
    print("| Runs done | Seconds | Command, MB | Largest worker, MB |\n|---|---|---|---|")
    own, start, due = psutil.Process(), time.perf_counter(), every // 5
    while not ended.wait(0.2):
        done = sum(line.startswith("[") for line in lines)
        if done >= min(due, n_runs - 10):
            due = (due // every + 1) * every
            workers = max((child.memory_info().rss for child in own.children()), default=0)
            sizes = f"{own.memory_info().rss / 1e6:.0f} | {workers / 1e6:.0f}"
            print(f"| {done:,} | {time.perf_counter() - start:.0f} | {sizes} |", flush=True)
            if done >= n_runs - 10:
                return


def repeat(first: CheckedJobs) -> None:
    sizes, read_page = [], paging.read_page

    def counted(*arguments: object) -> object:
        sizes.append(len((page := read_page(*arguments)).runs))
        return page

    paging.read_page = search.read_page = counted
    start = time.perf_counter()
    again = execute(check_jobs(first.jobs, first.store, first.training, first.compute))
    found = sum(outcome.reused for outcome in again.finished)
    pages = f"{sum(map(bool, sizes))} pages of {sum(sizes):,} runs in all"
    print(f"Again: {found:,} found done in {time.perf_counter() - start:.1f} s, from {pages}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ["CORTALLY_STATE"] = name
        models = [Path(name, f"guess{number}.yaml") for number in range(N_MODELS)]
        for path in models:
            path.write_text(yaml.safe_dump(GUESS))
        dataset, n_seeds = read_task(TASK).problems()[0].dataset_name, args.runs // N_MODELS
        selection = Selection(tasks=TASK, models=models, datasets=dataset, n_seeds=n_seeds)
        jobs = plan(selection, add_floor=False)
        store = open_store(None, f"sqlite:///{name}/mlflow.db", create=True)
        ended = threading.Event()
        with collect_lines() as lines:
            watched = (lines, len(jobs), args.runs // 5, ended)
            threading.Thread(target=watch, args=watched, daemon=True).start()
            checked = check_jobs(jobs, store, Training(), Compute(workers=args.workers))
            outcomes = execute(checked)
        ended.set()
        assert not outcomes.failures, outcomes.failures[0]
        repeat(checked)


if __name__ == "__main__":
    main()
