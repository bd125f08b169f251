"""Times a whole sweep on real recordings beside the usual stack, and compares their losses.

Both sides find their windows preprocessed, and log to SQLite. The usual stack has one process
for each run, as many at once as there are cores (or GPUs), the slowest first. cortally's time is
that of one command, which also audits the splits, trains its floors, and makes the report.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import yaml
from mlflow import MlflowClient

from cortally.catalog import read_task
from cortally.mlproject.cluster.resources import this_machine
from cortally.mlproject.data.windows.cutting import load_windows
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import plan
from cortally.mlproject.training import TrainingJob
from cortally.tracking.store import open_store

MODELS = ["ctnet", "atcnet", "shallow_fbcsp_net", "eegnet"]
DATASETS = {
    "eeg/motor_imagery": ("physionet_left_right", "eegmmidb"),
    "eeg/mental_arithmetic": ("Zyma2019Electroencephalograms", "eegmat"),
}
RECIPE = {"lr": 3e-3, "max_epochs": 5, "class_weights": True, "label_smoothing": 0.1}


def write_tasks(folder: Path, data: Path) -> list[str]:
    """Copy the catalogue's tasks, each with one dataset and five epochs."""
    (folder / "data").mkdir()
    for name, (dataset, place) in DATASETS.items():
        task = read_task(name).spec.model_dump(mode="json", exclude_unset=True)
        own = task["datasets"][dataset] | {"on_request": False}
        own.pop("training", None), own.pop("models", None), task.pop("models", None)
        task |= {"datasets": {dataset: own}, "core": dataset, "training": RECIPE}
        (folder / f"{place}.yaml").write_text(yaml.safe_dump(task, sort_keys=False))
        (folder / "data" / dataset).symlink_to(data.resolve() / place)
    return [str(folder / f"{place}.yaml") for _, place in DATASETS.values()]


def usual_settings(job: TrainingJob, folder: Path, uri: str, experiment: str) -> Path:
    name, recipe = job.problem.dataset_name, job.setup.recipe
    if not (folder / f"{name}.npy").exists():
        windows = load_windows(job.audited, job.setup.preprocessing)
        np.save(folder / f"{name}.npy", windows.take(np.arange(len(windows.targets))))
        np.savez(folder / f"{name}.npz", y=windows.targets.astype(int), **vars(windows.split))
        print(f"{name}: {windows.samples.shape}, {len(windows.split.train)} to train on")
    settings = {
        **{"name": str(job), "uri": uri, "experiment": experiment, "seed": job.seed},
        **{"samples": str(folder / f"{name}.npy"), "targets": str(folder / f"{name}.npz")},
        "class": job.setup.spec.factory.partition(":")[2],
        "arguments": job.setup.arguments,
        "recipe": recipe.model_dump(),
    }
    (folder / f"{job.key}.json").write_text(json.dumps(settings))
    return folder / f"{job.key}.json"


def python(*words: object, **env: str) -> None:
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def curves(client: MlflowClient, experiment: str) -> dict[str, list[float]]:
    return {
        run.info.run_name: [
            point.value
            for point in sorted(
                client.get_metric_history(run.info.run_id, "train/loss"), key=lambda m: m.step
            )
        ]
        for run in client.search_runs([experiment], "metrics.`train/loss` > 0")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds eegmmidb/ and eegmat/")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only-cortally", action="store_true", help="for tuning")
    args = parser.parse_args()
    os.environ.pop("OMP_NUM_THREADS", None)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tasks, data = write_tasks(folder, args.data), folder / "data"
        usual, ours = (
            open_store("sweep", f"sqlite:///{folder}/{side}.db", create=True) for side in "ab"
        )
        selection = Selection(tasks=tasks, models=MODELS, n_seeds=args.seeds, data=data)
        jobs = plan(selection, add_floor=False)
        jobs.sort(key=lambda job: MODELS.index(job.setup.name))
        files = [usual_settings(job, folder, usual.uri, usual.experiment_id) for job in jobs]

        start = time.perf_counter()
        flags = ["--seeds", args.seeds, "--data", data, "--tracking-uri", ours.uri]
        python("-m", "cortally", "run", *tasks, "-m", *MODELS, *flags, "--experiment", "sweep")
        fast = time.perf_counter() - start
        print(f"cortally: {fast:.0f} s for {len(jobs)} runs", flush=True)
        if args.only_cortally:
            return

        script, start = Path(__file__).with_name("usual_run.py"), time.perf_counter()
        with ThreadPoolExecutor(1 if torch.cuda.is_available() else this_machine().cores) as pool:
            list(pool.map(lambda file: python(script, file, OMP_NUM_THREADS="1"), files))
        slow = time.perf_counter() - start
        print(f"The usual stack: {slow:.0f} s. Ratio: {slow / fast:.1f}")

        theirs, own = (curves(store.client, store.experiment_id) for store in (usual, ours))
        assert theirs.keys() == own.keys() == set(map(str, jobs))
        for model in MODELS:
            pairs = np.array([(own[n], theirs[n]) for n in own if n.startswith(model)])
            gap = np.abs(pairs[:, 0] / pairs[:, 1] - 1).max()
            print(f"{model}: the training losses of any epoch differ by at most {gap:.4%}")


if __name__ == "__main__":
    main()
