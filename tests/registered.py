"""Registers the simulated encoder of tests/pretrained.py, as a pretraining script would."""

import tempfile
from pathlib import Path

import mlflow
import torch

from tests import pretrained


def register(name="nightly", truth=1.0, seed=0, *, weights=None):
    """Log the tensors as a model and register it, which is quicker than exporting a graph."""
    client, run = mlflow.MlflowClient(), mlflow.active_run()
    model = client.create_logged_model("0", "encoder", run and run.info.run_id)
    with tempfile.TemporaryDirectory() as folder:
        weights = weights or pretrained.encoder(truth, seed).state_dict()
        torch.save(weights, Path(folder, "weights.pt"))
        client.log_model_artifacts(model.model_id, folder)
    client.finalize_logged_model(model.model_id, "READY")
    mlflow.register_model(model.model_uri, name)
    return model
