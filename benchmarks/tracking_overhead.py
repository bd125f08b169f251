"""Measures what tracking adds to a one-minute training run on simulated EEG.

Two runs of a minute differ by more than 2% on their own, so both sides are timed within one run:
the fit, and every call into tracking from opening the store to the final status. The background
thread's time is added in full, although training does not wait for it.
"""

import argparse
import os
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import yaml
from local_server import served

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")

spent = {"waiting": 0.0, "background": 0.0}


def timed(function: Callable[..., Any], account: str = "waiting") -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        try:
            return function(*args, **kwargs)
        finally:
            spent[account] += time.perf_counter() - start

    return call


def time_tracking() -> None:
    """Put a timer on each door into tracking, before the training side imports them."""
    from cortally.tracking import search, writer
    from cortally.tracking.outbox import delivery, recovery

    open_run = writer.open_run

    @contextmanager
    def timed_run(*args: Any, **kwargs: Any) -> Iterator[Any]:
        with ExitStack() as stack:
            yield timed(stack.enter_context)(open_run(*args, **kwargs))
            timed(stack.close)()

    writer.open_run = timed_run
    for name in ("log", "log_json", "log_file", "log_folder", "log_dataset"):
        setattr(writer.RunWriter, name, timed(getattr(writer.RunWriter, name)))
    search.state_of_key = timed(search.state_of_key)
    recovery.await_delivery = timed(recovery.await_delivery)
    delivery.Delivery.update = timed(delivery.Delivery.update, "background")


def one_run(folder: Path, uri: str, epochs: int, seed: int) -> tuple[float, float, float]:
    """Return the seconds of fitting, of waiting for tracking, and of sending in the background."""
    from cortally.mlproject.executor import check_jobs, execute
    from cortally.mlproject.options import Compute, Selection, Training
    from cortally.mlproject.plan import plan
    from cortally.tracking import connection
    from cortally.tracking.outbox import recovery
    from cortally.tracking.schema import TRAINING_TIME
    from cortally.tracking.search import runs_by_key
    from cortally.tracking.store import open_store

    source = {"kind": "simulated", "n_subjects": 10, "n_trials": 200}
    task = {
        "window": {"duration": 1},
        "training": {"max_epochs": epochs, "patience": epochs},
        "datasets": {"simulated": {"source": source, "labels": {"events": [0, 1]}}},
    }
    (folder / "task.yaml").write_text(yaml.safe_dump(task))
    jobs = plan(Selection(tasks=folder / "task.yaml", models="eegnet", seed=seed), add_floor=False)
    # As in a new command.
    recovery._last_check.clear()
    connection.health_of.cache_clear()
    spent.update(waiting=0, background=0)
    store = timed(open_store)(f"overhead {folder.name}", uri, create=True)
    timed(runs_by_key)(store, [jobs[0].key])  # check_jobs does this, and also reads the data.
    (outcome,) = execute(check_jobs(jobs, store, Training(), Compute(workers=1))).finished
    fitting = store.client.get_run(outcome.run_id).data.metrics[TRAINING_TIME]
    return fitting, spent["waiting"], spent["background"]


def measure(store: str, uri: str, folder: Path, args: argparse.Namespace) -> None:
    """Print a row. On a busy machine the minute, and the heartbeat's period, are CPU time."""
    one_run(folder, uri, 1, 0)  # Imports PyTorch, and warms the server.
    wall, cpu = time.perf_counter(), time.process_time()
    fitting, *_ = one_run(folder, uri, 5, 0)
    share_of_core = min(1, (time.process_time() - cpu) / (time.perf_counter() - wall))
    epochs = round(args.seconds * 5 / (fitting * share_of_core))
    os.environ["CORTALLY_HEARTBEAT_S"] = str(30 / share_of_core)
    runs = [one_run(folder, uri, epochs, seed + 1) for seed in range(args.rounds)]
    added = statistics.median(100 * (waiting + sending) / fit for fit, waiting, sending in runs)
    cells = [f"{statistics.median(column):.2f}" for column in zip(*runs, strict=True)]
    print(f"| {store} | {epochs} | {' | '.join(cells)} | {added:.2f} |", flush=True)


def main(args: argparse.Namespace, folder: Path) -> None:
    warnings.simplefilter("ignore")
    time_tracking()
    print("| Store | Epochs | Fitting, s | Waiting, s | Background, s | Added, % |")
    print("|---|---|---|---|---|---|")
    for store in args.stores:
        uri = f"sqlite:///{folder / store}.db"
        with ExitStack() as stack:
            address = stack.enter_context(served(uri, folder)) if store == "http" else uri
            measure(store, address, folder, args)
    if args.server:
        measure("server", args.server, folder, args)
    print(f"\nLoad average over 5 minutes: {os.getloadavg()[1]:.1f}, on {os.cpu_count()} cores.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of fitting in each run")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--stores", nargs="*", choices=["sqlite", "http"], default=["sqlite", "http"]
    )
    parser.add_argument("--server", metavar="URI", help="also log to this running server")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(CORTALLY_CACHE=f"{scratch}/cache", CORTALLY_STATE=f"{scratch}/state")
        main(parser.parse_args(), Path(scratch))
