"""Simulated windows of every objective, with a signal that models can find."""

import dataclasses

import numpy as np

from cortally.catalog import ModelSetup, Preprocessing, Recipe, read_model
from cortally.metrics import Predictions
from cortally.mlproject.data.splits import Split
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models import fit_model

KINDS = ("binary", "multiclass", "multilabel", "regression", "vectors", "retrieval")


def planted(kind, n_times=48, n_windows=400, unit=1.0):
    """Three latent numbers each scale a wave on one channel. Ten people have four files each."""
    rng, extra = np.random.default_rng(0), {"classes": ()}
    if kind in ("binary", "multiclass"):
        names = ("a", "b", "c")[: 2 if kind == "binary" else 3]
        targets = rng.integers(len(names), size=n_windows)
        latent, extra = np.eye(3)[targets], {"classes": names}
    elif kind == "multilabel":
        latent = targets = (rng.random((n_windows, 3)) < [0.5, 0.3, 0.2]).astype(np.uint8)
        extra = {"classes": ("a", "b", "c")}
    elif kind == "regression":
        latent = rng.random((n_windows, 3))
        targets = latent[:, :1] - 0.5
    else:
        codes, targets = rng.random((20, 3)), rng.integers(20, size=n_windows)
        vectors = ((codes - 0.5) @ rng.normal(size=(3, 8))).astype(np.float32)
        latent = codes[targets]
        extra |= {"vectors": vectors, "items": targets}
    samples = rng.normal(size=(n_windows, 5, n_times))
    samples[:, :3] += 4 * latent[:, :, None] * (1 + np.cos(np.arange(n_times) / 2))
    train, val, test = np.split(np.arange(n_windows), [n_windows * 6 // 10, n_windows * 8 // 10])
    return Windows(
        samples=(samples * unit).astype(np.float32),
        targets=targets,
        subjects=np.array([f"s{i * 10 // n_windows}" for i in range(n_windows)]),
        recordings=np.array([f"r{i * 40 // n_windows}" for i in range(n_windows)]),
        split=Split(train, val, test, np.union1d(train, val)),
        channels=tuple("ABCDE"),
        sfreq=120.0,
        objective="regression" if kind == "vectors" else kind,
        **extra,
    )


def fit(model, windows, *, curve=None, arguments=None, spec=None, **recipe):
    """Fit a model of the catalogue. ``curve`` collects each epoch's number, loss and scores."""
    found = read_model(model).model_copy(update=spec)
    given = dict(found.arguments)
    if model == "handcrafted":
        given["pipeline"] = "cov_ts_lr" if windows.classes else "cov_ts_ridge"
    quick = Recipe(**{"lr": 1e-2, "max_epochs": 12, "batch_size": 32} | recipe)
    setup = ModelSetup(
        found,
        given | (arguments or {}),
        Preprocessing(),
        quick if found.kind == "network" else None,
    )
    epochs = [] if curve is None else curve
    return fit_model(setup, windows, 33, lambda *epoch: epochs.append(epoch))


def changed(windows, **fields):
    return dataclasses.replace(windows, **fields)


def predicted(objective, y_true, y_score, **fields):
    """Predictions by hand, from nameless people and recordings unless ``fields`` names them."""
    nameless = np.full(len(y_true), "")
    usual = {"subject": nameless, "recording": nameless, "example": np.arange(len(y_true))}
    classes = np.arange(y_score.shape[1]).astype(str)
    return Predictions(y_true, y_score, classes=classes, objective=objective, **usual | fields)
