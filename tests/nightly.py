"""A nightly pretraining's logged models and versions, made with MLflow's own client."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from mlflow.entities import LoggedModelOutput


@dataclass
class Night:
    """One night's model. ``tags`` are those that a run which starts from it would have."""

    run_id: str
    model_id: str
    step: int
    sha256: str
    version: object = None

    def tags(self, model="enc"):
        return {
            "base_model": model,
            "checkpoint": self.sha256,
            "family": f"{model}@{self.version.name}",
            "step": self.step,
            "model_uri": f"models:/{self.version.name}/{self.version.version}",
            "model_id": self.model_id,
            "registered_at": self.version.creation_timestamp,
        }


def log_night(client, step, name="nightly", *, alias=None, state=None):
    """Log an 'encoder' in a run called 'mae', and with a ``name`` register it.

    Without a ``state``, its file holds only its own ID.
    """
    experiment = client.get_experiment_by_name("pretraining")
    home = experiment.experiment_id if experiment else client.create_experiment("pretraining")
    run_id = client.create_run(home, run_name="mae").info.run_id
    model_id = client.create_logged_model(home, "encoder", source_run_id=run_id).model_id
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "weights.pt")
        if state is None:
            file.write_text(model_id)
        else:
            import torch

            torch.save(state, file)
        client.log_model_artifacts(model_id, folder)
        night = Night(run_id, model_id, step, hashlib.sha256(file.read_bytes()).hexdigest())
    client.log_outputs(run_id, [LoggedModelOutput(model_id, step)])
    client.set_terminated(run_id)
    if name:
        if name not in [model.name for model in client.search_registered_models()]:
            client.create_registered_model(name)
        night.version = client.create_model_version(name, f"models:/{model_id}", run_id)
    if alias:
        client.set_registered_model_alias(name, alias, night.version.version)
    return night
