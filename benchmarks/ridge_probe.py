"""Times ridge_probe beside linear_probe_mean, and all layers beside one, on real recordings.

Each side is a command in a process of its own, on one thread, with a full-size encoder, three
seeds, every fold, and a store in SQLite that already has the floors. The windows are preprocessed.
The two probes find their features cached, and the layers do not. CPU seconds are given for:

- the fits: building and checking the encoder, getting its features, fitting, and predicting;
- the runs: also planning, estimating memory, scoring, and writing every run to the store;
- the command: also starting Python, importing the libraries, and making the benchmark's report.

Without --checkpoint, the weights are random, and are saved so that all seeds share them.
"""

import argparse
import multiprocessing
import os
import shutil
import tempfile
import time
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from safetensors.torch import save_model
from threadpoolctl import threadpool_limits

import cortally
import cortally.mlproject.models.foundation.encoders
import cortally.mlproject.models.networks
from cortally.catalog import ModelSetup, read_model
from cortally.mlproject import training
from cortally.mlproject.models import building
from cortally.mlproject.models.fit import Layout
from cortally.workflows import run

IMPORT_SECONDS = time.process_time()
LEVELS = ("fits", "runs", "command")
TRAINING = {"class_weights": True, "label_smoothing": 0.1}
TASKS = {
    "depression": {
        "window": {"duration": 4, "stride": 4},
        "split": {"kind": "cross_subject", "folds": 4, "val": 0.25},
        "dataset": {
            "source": {
                "pattern": "mumtaz2018/{label} S{subject} EC.edf",
                "exclude": ["*/H S30 EC.edf", "*/MDD S34 EC.edf"],  # Copies of other people's.
            },
            "labels": {"files": {"H": "healthy", "MDD": "depressed"}},
            "channels": {"drop": ["A2-A1", "EEG 23A-23R", "EEG 24A-24R"]},
        },
    },
    "imagery": {
        "window": {"duration": 2},
        "dataset": {
            "source": {"pattern": "eegmmidb/S{subject}/S*R{run}.edf"},
            "where": {"run": ["04", "08", "12"]},
            "labels": {"events": {"T0": "rest", "T1": "imagery", "T2": "imagery"}},
        },
    },
}
EXAMPLES = {"ssvep": "muse_ssvep.yaml"}


def measure(options: dict[str, Any]) -> dict[str, float]:
    """Do one command, and return its seconds and its mean test score."""
    seconds: dict[str, float] = defaultdict(float)

    def count(module: Any, name: str, level: str) -> None:
        function = getattr(module, name)

        def timed(*args: Any, **keywords: Any) -> Any:
            start = time.process_time()
            try:
                return function(*args, **keywords)
            finally:
                seconds[level] += time.process_time() - start

        setattr(module, name, timed)

    # The checks build the encoder that ridge_probe then fits on.
    count(building, "check_network", "fits")
    for name in ("fit_model", "is_deterministic"):
        count(training, name, "fits")
    for name in ("plan", "check_jobs", "execute"):
        count(run, name, "runs")
    with warnings.catch_warnings(action="ignore"):
        rows = cortally.run(**options, workers=1).benchmark.table
    probes = rows[rows["adaptation"].notna()]
    about = {"score": probes["score"].mean(), "n_rows": probes["model"].nunique()}
    return {**seconds, **about, "command": IMPORT_SECONDS + time.process_time()}


def command(**options: Any) -> dict[str, float]:
    """A fork has the imports, and nothing else that an earlier command has computed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        return process.submit(measure, options).result()


def task_file(name: str, folder: Path) -> str:
    if name in EXAMPLES:
        return str(Path(__file__).parents[1] / "examples" / EXAMPLES[name])
    task: dict[str, Any] = TASKS[name] | {"training": TRAINING}
    task["datasets"] = {name: task.pop("dataset")}
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(task))
    return str(folder / f"{name}.yaml")


def random_weights(model: str, path: Path) -> str:
    spec = read_model(model)
    layout = Layout(("C3", "C4"), np.full((2, 3), np.nan), 400, 200, 2, "binary")
    torch.manual_seed(0)
    setup = ModelSetup(spec, spec.arguments, spec.preprocessing, None)
    save_model(building.build_network(setup, layout).module.encoder.backbone, str(path))
    return str(path)


def show(task: str, what: str, ours: dict[str, float], other: dict[str, float]) -> None:
    ratios = (f"{ours[k]:.1f} / {other[k]:.1f} = {ours[k] / other[k]:.2f}" for k in LEVELS)
    scores = f"{ours['score']:.3f} and {other['score']:.3f}" if ours["n_rows"] == 1 else ""
    print("|", " | ".join([task, what, *ratios, scores]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="holds mumtaz2018/, eegmmidb/ and muse/")
    parser.add_argument("--tasks", nargs="+", default=[*TASKS, *EXAMPLES], choices=TASKS | EXAMPLES)
    parser.add_argument("--model", default="cbramod")
    parser.add_argument("--checkpoint", help="a file of the model's weights")
    parser.add_argument("--layer", default="backbone.encoder.layers.11", help="the one layer")
    parser.add_argument("--only", choices=("probes", "layers"))
    args = parser.parse_args()
    torch.set_num_threads(1)
    print("| Task | Ratio of | Fits, s | Runs, s | Command, s | Scores |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        os.environ["CORTALLY_CACHE"] = str(folder / "cache")
        weights = args.checkpoint or random_weights(args.model, folder / "random.safetensors")
        for task in args.tasks:
            common = {"tasks": task_file(task, folder), "data": args.data, "models": args.model}
            common["tracking_uri"] = f"sqlite:///{folder / task}.db"
            # Under another name, it fills the cache and leaves the floors.
            first = {"checkpoints": f"@first={weights}", "figures": False}
            command(**common, **first, adaptations="ridge_probe")
            common["checkpoints"] = f"@timed={weights}"
            if args.only != "layers":
                linear = command(**common, adaptations="linear_probe_mean")
                show(task, "ridge to linear", command(**common, adaptations="ridge_probe"), linear)
            if args.only != "probes":
                one = command(**common | {"checkpoints": f"@one={weights}"}, layers=args.layer)
                shutil.rmtree(next(folder.glob("cache/*/features")))
                every = command(**common, layers="all")
                show(task, f"{every['n_rows']} layers to one", every, one)


if __name__ == "__main__":
    main()
