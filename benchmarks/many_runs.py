"""Runs a sweep of trivial runs on local workers, watches its memory, and repeats it.

The runs are those of classifiers that guess, on simulated EEG and SQLite.
"""

import argparse
import os
import tempfile
import threading
import time
from contextlib import redirect_stderr
from pathlib import Path

import psutil
import yaml

from cortally.catalog import read_task
from cortally.mlproject.executor import Sweep
from cortally.mlproject.options import Compute, Selection
from cortally.mlproject.plan import first_seeds, plan_jobs
from cortally.tracking import paging, search
from cortally.tracking.store import Store, open_store

GUESS = {
    "kind": "estimator",
    "factory": "sklearn.dummy:DummyClassifier",
    "arguments": {"strategy": "stratified"},
    "uses_samples": False,
}
TASK, N_MODELS = "demo/simulated", 5


def watch(sweep: Sweep, every: int, ended: threading.Event) -> None:
    print("| Runs done | Seconds | Command, MB | Largest worker, MB |\n|---|---|---|---|")
    own, start, due = psutil.Process(), time.perf_counter(), every // 5
    while not ended.wait(0.2):
        if (done := len(sweep.outcomes)) >= min(due, len(sweep.jobs) - 10):
            due = (due // every + 1) * every
            workers = max((child.memory_info().rss for child in own.children()), default=0)
            sizes = f"{own.memory_info().rss / 1e6:.0f} | {workers / 1e6:.0f}"
            print(f"| {done:,} | {time.perf_counter() - start:.0f} | {sizes} |", flush=True)
            if done >= len(sweep.jobs) - 10:
                return


def repeat(sweep: Sweep, store: Store) -> None:
    sizes, read_page = [], paging.read_page

    def counted(*arguments: object) -> object:
        sizes.append(len((page := read_page(*arguments)).runs))
        return page

    paging.read_page = search.read_page = counted
    again, start = Sweep(sweep.jobs, store, compute=sweep.compute), time.perf_counter()
    again.prepare()
    again.run()
    found = sum(outcome.reused for outcome in again.outcomes)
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
        choices = Selection(datasets=[read_task(TASK).problems()[0].dataset_name])
        seeds = first_seeds(args.runs // N_MODELS)
        jobs = plan_jobs([TASK], list(map(str, models)), seeds, choices, add_floor=False)
        store = open_store(None, f"sqlite:///{name}/mlflow.db", create=True)
        sweep, ended = Sweep(jobs, store, compute=Compute(workers=args.workers)), threading.Event()
        threading.Thread(target=watch, args=(sweep, args.runs // 5, ended), daemon=True).start()
        with Path(os.devnull).open("w") as nowhere, redirect_stderr(nowhere):
            sweep.prepare()
            sweep.run()
        ended.set()
        assert not sweep.failures, sweep.failures[0]
        repeat(sweep, store)


if __name__ == "__main__":
    main()
