"""Times ``load_runs`` and ``cortally benchmark`` beside ``mlflow.search_runs``, on simulated runs.

Each measurement is a new process. The sides take turns, and the shortest elapsed time counts.
Searches are timed after their imports; the command is timed whole, from its start to its exit.
The script stops if a search misses or repeats a run. A database server's CPU is not counted.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true")
# mlflow.search_runs asks for 10,000 runs at once, which can outlast the default of two minutes.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "3600")
_EXPERIMENT = "simulated"


def search(side: str, uri: str, experiment: str) -> None:
    """Make one search in this process, and print what it cost and returned."""
    import mlflow
    import pandas  # noqa: F401  MLflow would import it during the search.

    if side == "load_runs":
        import cortally.scores.runs

        load_runs = cortally.load_runs
    mlflow.set_tracking_uri(uri)
    mlflow.get_experiment_by_name(experiment)
    start, cpu = time.perf_counter(), time.process_time()
    if side == "load_runs":
        bench = load_runs(experiment)
        table, notes = bench.table, bench.notes
    else:
        table, notes = mlflow.search_runs(experiment_names=[experiment]), ()
    cost = {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu}
    print(json.dumps(cost | {"mb": _peak_mb(), "ids": list(table["run_id"]), "notes": notes}))


def _peak_mb() -> float:
    """On Linux, ``ru_maxrss`` starts at the parent's peak, so the kernel's own line is read."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def _server_cpu() -> float:
    """Between measurements, the only living children are the server's processes."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def measured(side: str, uri: str, experiment: str, ids: set[str]) -> dict[str, Any]:
    """Run one side, and stop unless a search returned each of ``ids`` once."""
    if side == "benchmark":
        command = ["-m", "cortally", "benchmark", "--tracking-uri", uri, "--experiment", experiment]
    else:
        command = [__file__, "--search", side, uri, experiment]
    start, cpu, server = time.perf_counter(), sum(os.times()[2:4]), _server_cpu()
    printed = subprocess.run([sys.executable, *command], check=True, stdout=subprocess.PIPE).stdout
    whole = {"seconds": time.perf_counter() - start, "cpu": sum(os.times()[2:4]) - cpu}
    found = {"server": _server_cpu() - server} | (
        whole if side == "benchmark" else json.loads(printed)
    )
    if side == "benchmark":
        return found
    # load_runs drops a run that it meets twice, and says so.
    repeated = any("earlier one" in note for note in found["notes"])
    if repeated or sorted(i for i in found["ids"] if i in ids) != sorted(ids):
        sys.exit(f"{side} did not return every run once.")
    return found


@contextmanager
def writing(uri: str, experiment: str) -> Iterator[list[str]]:
    """Keep adding finished runs, every other one from a host whose clock is years behind."""
    from mlflow import MlflowClient
    from simulated_runs import DATASETS, MODELS

    client, added, stop = MlflowClient(uri), [], threading.Event()
    experiment_id = client.get_experiment_by_name(experiment).experiment_id

    def write() -> None:
        while not stop.wait(0.2):
            tags = {"task": DATASETS[0][0], "dataset": DATASETS[0][1], "model": MODELS[-1]}
            tags |= {"seed": str(1000 + len(added)), "metric": "test/bal_acc"}
            run = client.create_run(
                experiment_id,
                start_time=1 if len(added) % 2 else None,
                tags={f"cortally.{name}": value for name, value in tags.items()},
            )
            added.append(run.info.run_id)
            client.log_metric(added[-1], "test/bal_acc", 0.6)
            client.set_terminated(added[-1])

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield added
    finally:
        stop.set()
        thread.join()
        for run_id in added:
            client.delete_run(run_id)


def compare(store: str, uri: str, experiment: str, ids: set[str], rounds: int) -> None:
    """Print a row for each side. The whole command is timed only on a NeuralBench's size."""
    sides = ["mlflow.search_runs", "load_runs", *(["benchmark"] if len(ids) < 10_000 else [])]
    costs: dict[str, list[dict[str, Any]]] = {side: [] for side in sides}
    for side in sides * rounds:
        costs[side].append(measured(side, uri, experiment, ids))
    with writing(uri, experiment) as added:
        busy = measured("load_runs", uri, experiment, ids)
    costs[f"load_runs while {len(added)} runs are added"] = [busy]
    best = {side: min(own, key=lambda cost: cost["seconds"]) for side, own in costs.items()}
    bare = best[sides[0]]
    for side, cost in best.items():
        cpu_ratio = (cost["cpu"] + cost["server"]) / (bare["cpu"] + bare["server"])
        cells = [
            *(store, f"{len(ids):,}", side),
            *(f"{cost['seconds']:.1f}", f"{cost['seconds'] / bare['seconds']:.2f}"),
            f"{cost['cpu']:.1f}" + (f" + {cost['server']:.1f}" if cost["server"] else ""),
            f"{cpu_ratio:.2f}",
            f"{max(own['mb'] for own in costs[side]):.0f}" if "mb" in cost else "",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def main(args: argparse.Namespace, folder: Path) -> None:
    from local_server import served
    from simulated_runs import fill

    print("| Store | Runs | Call | Elapsed, s | Ratio | CPU + server's, s | Ratio | Peak, MB |")
    print("|---|---|---|---|---|---|---|---|")
    for n_seeds in args.seeds:
        experiment = f"{_EXPERIMENT}-{n_seeds}"
        uri = args.database or f"sqlite:///{folder / experiment}.db"
        ids = fill(uri, experiment, n_seeds)
        if "direct" in args.access:
            compare(uri.partition(":")[0], uri, experiment, ids, args.rounds)
        if "http" in args.access:
            with served(uri, folder) as address:
                compare(f"HTTP, {uri.partition(':')[0]}", address, experiment, ids, args.rounds)
    print(f"\nLoad average over 5 minutes: {os.getloadavg()[1]:.1f}, on {os.cpu_count()} cores.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seeds", type=int, nargs="+", default=[3, 30], help="a seed is 1,692 runs")
    add("--access", nargs="+", choices=["direct", "http"], default=["direct", "http"])
    add("--rounds", type=int, default=3)
    add("--folder", type=Path, help="keep the stores here, and use them again")
    add("--database", metavar="URL", help="a scratch database to fill, in place of SQLite")
    add("--search", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.search:
        search(*args.search)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (args.folder or Path(scratch)).absolute()
            folder.mkdir(parents=True, exist_ok=True)
            main(args, folder)
