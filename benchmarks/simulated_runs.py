"""Fills a store with simulated runs that have the tags, params and metrics of trained ones.

Rows go straight into MLflow's tables, since logging 50,000 runs would take most of an hour.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np
from sqlalchemy import MetaData, create_engine

from cortally.base.hashing import hash_json
from cortally.tracking.store import open_store

MODELS = ["dummy", "chance", "handcrafted", *(f"network_{i:02d}" for i in range(15))]
# NeuralBench's 94 EEG datasets: a few of its 36 tasks have many, and most have one.
_SIZES = [24, 18, 8, 7, 3, 2, 2, 2, *[1] * 28]
DATASETS = [
    (f"eeg/task_{t:02d}", f"Study{t:02d}{d:02d}") for t, n in enumerate(_SIZES) for d in range(n)
]
_SCORES = ("bal_acc", "acc", "f1_score_micro", "f1_score_macro", "auroc", "auprc")
_COSTS = (
    "best_epoch",
    "n_total_params",
    "n_trainable_params",
    "training_time_s",
    "peak_cpu_memory_mb",
)
_PARAMS = {
    **{"split": "grouped", "window_s": 2.0, "sfreq": 120.0, "n_channels": 64, "device": "cuda"},
    **{"n_train": 52_000, "n_test": 17_000, "lr": 1e-4, "weight_decay": 0.05, "batch_size": 64},
    **{"max_epochs": 40, "patience": 5},
}
_START = 1_700_000_000_000

Rows = Iterator[tuple[str, dict[str, Any]]]


def fill(uri: str, experiment: str, n_seeds: int, n_datasets: int = len(DATASETS)) -> set[str]:
    """Make a run for each model, dataset and seed, unless that was done, and return their IDs."""
    store = open_store(experiment, uri, create=True)
    cells = list(product(range(n_seeds), range(n_datasets), range(len(MODELS))))
    ids = [hash_json([experiment, cell])[:32] for cell in cells]
    if not store.client.search_runs([store.experiment_id], max_results=1):
        _insert(uri, _rows(int(store.experiment_id), dict(zip(ids, cells, strict=True))))
    return set(ids)


def _insert(uri: str, rows: Rows) -> None:
    engine, schema = create_engine(uri), MetaData()
    schema.reflect(engine)
    with engine.begin() as connection:
        while batch := list(islice(rows, 50_000)):
            tables = defaultdict(list)
            for name, row in batch:
                tables[name].append(row)
            for name in sorted(tables, key=lambda name: name != "runs"):
                connection.execute(schema.tables[name].insert(), tables[name])
    engine.dispose()


def _rows(experiment_id: int, cells: dict[str, tuple[int, int, int]]) -> Rows:
    rng = np.random.default_rng(0)
    means = rng.uniform(0.55, 0.8, (len(DATASETS), 1)) + rng.normal(0, 0.02, len(MODELS))
    means += rng.normal(0, 0.02, means.shape)
    means[:, :2] = 0.5
    sources = {}
    for number, (run_id, (seed, dataset, model)) in enumerate(cells.items()):
        start = _START + number // 8 * 60_000  # Eight workers start together.
        run, tags = {"run_uuid": run_id}, _tags(*DATASETS[dataset], MODELS[model], 33 + seed)
        info = {"experiment_id": experiment_id, "name": tags["mlflow.runName"], "user_id": "lab"}
        info |= {"start_time": start, "end_time": start + 59_000, "source_type": "LOCAL"}
        info |= {"status": "FINISHED", "lifecycle_stage": "active", "artifact_uri": "s3://none"}
        yield "runs", run | info
        for key, value in tags.items():
            yield "tags", run | {"key": key, "value": str(value)}
        for key, value in _PARAMS.items():
            yield "params", run | {"key": f"cortally.{key}", "value": str(value)}
        for key, value in _metrics(means[dataset, model], model, rng).items():
            point = {"key": key, "value": value, "timestamp": start, "step": 0, "is_nan": False}
            yield "latest_metrics", run | point
        if dataset not in sources:
            sources[dataset] = hash_json([experiment_id, dataset])[:32]
            yield "datasets", _dataset(experiment_id, sources[dataset], *DATASETS[dataset])
        link = {"source_type": "DATASET", "source_id": sources[dataset], "input_uuid": run_id}
        yield "inputs", link | {"destination_type": "RUN", "destination_id": run_id, "step": 0}
        yield (
            "input_tags",
            {"input_uuid": run_id, "name": "mlflow.data.context", "value": "training"},
        )


def _dataset(experiment_id: int, uuid: str, task: str, name: str) -> dict[str, Any]:
    source = {"dataset_source_type": "code", "dataset_source": json.dumps({"tags": {"task": task}})}
    return source | {
        "dataset_uuid": uuid,
        "experiment_id": experiment_id,
        "name": name,
        "digest": uuid,
    }


def _tags(task: str, dataset: str, model: str, seed: int) -> dict[str, Any]:
    kind = (
        "baseline"
        if model in MODELS[:3]
        else "foundation"
        if model in MODELS[-6:]
        else "task_specific"
    )
    own = {
        **{"schema": 1, "kind": "train", "task": task, "dataset": dataset, "model": model},
        **{"seed": seed, "modality": "eeg", "fold": 0, "train_fraction": 1.0, "model_kind": kind},
        "category": f"Category {int(task[-2:]) % 8}",
        "core": str(dataset.endswith("00")).lower(),
        "protocol": hash_json(dataset),
        "definition": hash_json([task, dataset]),
        "config": hash_json([task, model]),
        "key": hash_json([dataset, model, seed]),
        "metric": "test/bal_acc",
    }
    return {f"cortally.{name}": value for name, value in own.items()} | {
        "mlflow.runName": f"{model} {task} {dataset} seed {seed}",
        "mlflow.parentRunId": hash_json(task)[:32],
        "mlflow.user": "lab",
        "mlflow.source.name": "cortally",
        "mlflow.source.type": "LOCAL",
        "mlflow.source.git.commit": hash_json("commit")[:40],
    }


def _metrics(mean: float, model: int, rng: np.random.Generator) -> dict[str, float]:
    keys = [f"{stage}/{name}" for stage in ("test", "val", "val_best") for name in _SCORES]
    keys += ["train/loss", "val/loss"]
    scores = dict(zip(keys, rng.normal(mean, 0.01, len(keys)).tolist(), strict=True))
    return scores | dict.fromkeys(_COSTS, 10.0 * (model + 1) ** 2)
