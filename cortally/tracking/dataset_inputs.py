"""What a run says that it trained on, as MLflow's dataset inputs."""

import json
import re
from collections.abc import Iterable, Mapping

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Run

from cortally.base.hashing import hash_json
from cortally.catalog.aliases import Aliases
from cortally.tracking.schema import Tag
from cortally.tracking.sending import send_input

Datasets = dict[str, Aliases]
"""The traces of some datasets, by the names or patterns that they were given."""

_CONTEXT = "mlflow.data.context"
_HELD_OUT = re.compile(r"eval\w*|test\w*|val|valid\w*|dev|holdout|heldout|inference|predict\w*")
_TRAINED = {"train", "training"}


def joined(*several: Mapping[str, Iterable[str]]) -> Datasets:
    """Return all the datasets, each with all of its traces."""
    datasets: Datasets = {}
    for some in several:
        for name, known_by in some.items():
            datasets[name] = datasets.get(name, frozenset()).union(known_by)
    return datasets


def log_pretraining_inputs(client: MlflowClient, run_id: str, datasets: Datasets) -> None:
    """Add each dataset to the run's inputs."""
    for name, known_by in datasets.items():
        source = {"tags": {Tag.ALIASES: " ".join(sorted(known_by))}}
        dataset = Dataset(name, hash_json(source)[:32], "code", json.dumps(source))
        send_input(client, run_id, DatasetInput(dataset, [InputTag(_CONTEXT, "pretraining")]))


def trained_inputs(run: Run) -> Datasets:
    """Return a run's dataset inputs, but for those whose context says that they were held out."""
    datasets: Datasets = {}
    for used in run.inputs.dataset_inputs if run.inputs else ():
        context = next((tag.value for tag in used.tags if tag.key == _CONTEXT), "")
        words = re.findall("[a-z]+", context.casefold())
        if _TRAINED.intersection(words) or not any(map(_HELD_OUT.fullmatch, words)):
            name = used.dataset.name
            datasets[name] = datasets.get(name, frozenset()) | _traces(used.dataset.source)
    return datasets


def _traces(source: str) -> Aliases:
    try:
        return frozenset(json.loads(source)["tags"][Tag.ALIASES].split())
    except (ValueError, LookupError, TypeError, AttributeError):  # It is another program's source.
        return frozenset()
