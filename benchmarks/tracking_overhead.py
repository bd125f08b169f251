"""Measures what tracking adds to a one-minute training run on simulated EEG.

Two runs of a minute differ by more than 2% on their own, so both sides are timed within one run.
All of the run that is not fitting counts as tracking, from opening the store to the final status,
and so does scoring. Calls that log during the fit are added, and so is all the time that the
background thread spends sending, although training does not wait for it.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from local_server import served

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")

spent: list[float] = []


def timed(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        try:
            return function(*args, **kwargs)
        finally:
            spent.append(time.perf_counter() - start)

    return call


def one_run(folder: Path, uri: str, epochs: int, seed: int) -> tuple[float, float]:
    """Return the seconds of fitting, and of tracking."""
    from cortally.mlproject.plan import plan_jobs
    from cortally.mlproject.sweep import Sweep
    from cortally.tracking import recovery
    from cortally.tracking.schema import TRAINING_TIME
    from cortally.tracking.store import open_store

    source = {"kind": "simulated", "n_subjects": 10, "n_trials": 200}
    task = {
        "window": {"duration": 1},
        "training": {"max_epochs": epochs, "patience": epochs},
        "datasets": {"simulated": {"source": source, "labels": {"events": [0, 1]}}},
    }
    (folder / "task.yaml").write_text(yaml.safe_dump(task))
    jobs = plan_jobs([folder / "task.yaml"], ["eegnet"], [seed], add_floor=False)
    spent.clear()
    recovery._last_check.clear()  # As in a new command.
    store = timed(open_store)("overhead", uri, create=True)
    sweep = Sweep(jobs, store)
    sweep.prepare()  # Reads the data.
    timed(sweep.run)()
    (outcome,) = sweep.outcomes
    fitting = store.client.get_run(outcome.run_id).data.metrics[TRAINING_TIME]
    return fitting, sum(spent) - fitting


def main(args: argparse.Namespace, folder: Path) -> None:
    start = time.perf_counter()
    from cortally.tracking.delivery import Delivery
    from cortally.tracking.writer import RunWriter

    importing = time.perf_counter() - start
    RunWriter.log = timed(RunWriter.log)
    Delivery.update = timed(Delivery.update)
    sqlite = f"sqlite:///{folder / 'mlflow.db'}"
    one_run(folder, sqlite, 1, 0)  # Imports PyTorch, and makes the store.
    # By CPU time, so that other work on the machine does not shorten the training.
    wall, cpu = time.perf_counter(), time.process_time()
    fitting, _ = one_run(folder, sqlite, 5, 0)
    share_of_core = min(1, (time.process_time() - cpu) / (time.perf_counter() - wall))
    epochs = round(args.seconds * 5 / (fitting * share_of_core))

    def measure(name: str, uri: str, first_seed: int) -> None:
        runs = [one_run(folder, uri, epochs, first_seed + n) for n in range(args.rounds)]
        shares = [100 * tracking / fitting for fitting, tracking in runs]
        fitting, tracking = map(statistics.median, zip(*runs, strict=True))
        cells = (
            f"{fitting:.1f} | {tracking:.2f} | {statistics.median(shares):.2f} | {max(shares):.2f}"
        )
        print(f"| {name} | {epochs} | {cells} |", flush=True)

    print(
        "| Store | Epochs | Fitting, s | Tracking, s | Median, % | Worst, % |\n" + "|---" * 6 + "|"
    )
    measure("SQLite", sqlite, 1)
    with served(sqlite, folder) as address:
        one_run(folder, address, 2, 0)  # The server's own first requests are slow.
        measure("HTTP", address, 1 + args.rounds)
    print(f"\nNot counted: importing MLflow, once in a process, took {importing:.1f} s.")
    print(f"Load average over 5 minutes: {os.getloadavg()[1]:.1f}, on {os.cpu_count()} cores.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of fitting in each run")
    parser.add_argument("--rounds", type=int, default=3)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(CORTALLY_CACHE=f"{scratch}/cache", CORTALLY_STATE=f"{scratch}/state")
        main(parser.parse_args(), Path(scratch))
