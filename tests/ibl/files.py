"""Writes simulated predictions and ground truth in the IBL format."""

import numpy as np
from safetensors.numpy import save_file

from cortally import ibl
from cortally.ibl.tasks import REGIONS, TASKS

NAMES = ",".join(REGIONS)


class Folders:
    def __init__(self, root):
        self.pred, self.gt = root / "pred", root / "gt"

    def truth(self, task, tensors, recording="a", **header):
        folder = self.gt / task / ("" if task.startswith("ts3") else recording)
        return _save(folder / "ground_truth.safetensors", tensors, task, header)

    def predict(self, task, tensors, label="m", recording="a", seed=43, /, **header):
        folder = self.pred / label / task / ("" if task.startswith("ts3") else recording)
        own = {"label": label, "task": task, "recording_id": recording, "seed": str(seed)}
        return _save(folder / f"seed_{seed}.safetensors", tensors, task, own | header)

    def score(self, task, truth, predicted, **header):
        self.truth(task, truth)
        self.predict(task, predicted, **header)
        (scores,) = ibl.score_dir(self.pred, self.gt).values()
        return scores

    def simulate(self, tasks, skills, recordings="ab", seeds=(43, 44, 45)):
        """Give each label the truth times its skill, plus noise, in shuffled rows."""
        rng = np.random.default_rng(0)
        for task in tasks:
            for recording in recordings[: 1 if task.startswith("ts3") else None]:
                truth, ideal = _simulated(TASKS[task], rng)
                self.truth(task, truth, recording)
                (ids, rows), (output, signal) = ideal.items()
                for label, skill in skills.items():
                    for seed in seeds:
                        noisy = skill * signal + rng.normal(0, 0.5, signal.shape)
                        order = rng.permutation(len(rows))
                        own = {ids: rows[order], output: noisy[order].astype(np.float32)}
                        self.predict(task, own, label, recording, seed)
        return self

    @property
    def flags(self):
        return "--pred_dir", self.pred, "--gt_dir", self.gt


def trials(labels, logits):
    ids = np.arange(len(labels))
    return (
        {"trial_id": ids, "values": np.reshape(labels, (-1, 1))},
        {"trial_id": ids, "predictions": np.asarray(logits, np.float32)[:, None]},
    )


def trace(values, predicted, mask=None):
    ids, masks = np.arange(1), {} if mask is None else {"mask": np.array([mask])}
    return (
        {"trial_id": ids, "values": np.float32(values).reshape(1, -1, 1), **masks},
        {"trial_id": ids, "predictions": np.float32(predicted).reshape(1, -1, 1)},
    )


def spikes(counts, rates, times=None):
    """Each row of bins by units is a window of one bin."""
    times = np.arange(len(counts), dtype=np.float32) if times is None else times
    return (
        {"window_timestamps": times, "targets": np.float32(counts)[:, None]},
        {"window_timestamps": times, "predictions": np.log(np.float32(rates))[:, None]},
    )


def units(labels, guesses):
    ids = entity_ids(len(labels))
    return (
        {"entity_ids": ids, "targets": np.array(labels)},
        {"entity_ids": ids, "pred_proba": np.eye(10, dtype=np.float32)[guesses]},
    )


def entity_ids(n, width=8):
    return np.array([f"u{i}" for i in range(n)], f"S{width}").view(np.uint8).reshape(n, width)


def _simulated(task, rng):
    if task.target == "region":
        truth, _ = units(labels := rng.integers(0, 9, 80), labels)
        return truth, {"entity_ids": entity_ids(80, 12), "pred_proba": np.eye(10)[labels]}
    if task.target == "class":
        labels = rng.integers(0, min(task.n_classes, 4), 40)
        return trials(labels, np.eye(task.n_classes)[labels])
    signal = rng.normal(size=(6, 50, 3 if task.target == "spikes" else 1))
    values = np.float32(signal if task.target == "trace" else rng.poisson(np.exp(signal)))
    if task.target == "spikes":
        ids = {"window_timestamps": np.float32(100 + np.arange(6) / 10)}
        return ids | {"targets": values}, ids | {"predictions": signal}
    ids = {"trial_id": np.arange(6) * 3}
    mask = {"mask": rng.random((6, 50)) < 0.7} if task.masked else {}
    return ids | {"values": values} | mask, ids | {"predictions": signal}


def _save(path, tensors, task, header):
    header = ({"label_names": NAMES} if task.startswith("ts3") else {}) | header
    path.parent.mkdir(parents=True, exist_ok=True)
    arrays = {name: np.ascontiguousarray(array) for name, array in tensors.items()}
    save_file(arrays, path, {k: v for k, v in header.items() if v is not None} or None)
    return path
