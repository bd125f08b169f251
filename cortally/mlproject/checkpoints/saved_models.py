"""The folder of an MLflow model: where its parts are, and which file holds its weights."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.catalog.yaml_files import read_spec

DESCRIPTION, CODE = "MLmodel", "code"
# What ``mlflow.pytorch`` writes.
ARCHIVE, PICKLE = "data/model.pt2", "data/model.pth"
PICKLE_MARK = "data/pickle_module_info.txt"
# What cortally writes beside the weights of a model that had no model file.
GRAPH, PICKLED_ARCHITECTURE = "architecture.graph", "architecture.pkl"
METADATA = "cortally"


class Description(BaseModel):
    """What is read of an ``MLmodel`` file."""

    run_id: Any = None
    signature: Any = None
    metadata: Any = None

    @property
    def settings(self) -> Any:
        """What was logged as ``metadata={"cortally": ...}``."""
        return self.metadata.get(METADATA, {}) if isinstance(self.metadata, dict) else {}


def description_of(folder: Path) -> Description:
    """Read a model's ``MLmodel`` file."""
    return read_spec(folder / DESCRIPTION, Description, defaults={})


def stated_pretraining(file: Path) -> tuple[str | None, tuple[str, ...]]:
    """Return the run and the pretraining datasets that the model around some weights names."""
    folder = folder_of(file.absolute())
    try:
        description = description_of(folder) if folder else Description()
    except InputError as error:
        warn(f"What this model says of its pretraining data cannot be read. {error}")
        return None, ()
    run_id, settings = description.run_id, description.settings
    stated = settings.get("pretraining_datasets") if isinstance(settings, dict) else None
    names = stated if isinstance(stated, list) else [stated]
    return (
        run_id if isinstance(run_id, str) else None,
        tuple(name for name in names if isinstance(name, str)),
    )


def own_file(names: Collection[str]) -> str | None:
    """Return the archive or the pickle among a folder's files, if it is a PyTorch model's."""
    if DESCRIPTION not in names:
        return None
    if PICKLE in names and PICKLE_MARK in names:
        return PICKLE
    return ARCHIVE if ARCHIVE in names else None


def folder_of(file: Path) -> Path | None:
    """Return the folder of the MLflow model that a file of weights is part of, if any."""
    return next((folder for folder in file.parents[:2] if (folder / DESCRIPTION).is_file()), None)


def is_pickled_model(file: Path) -> bool:
    """Whether it is what ``mlflow.pytorch`` pickled, or saved as TorchScript."""
    return file.match(PICKLE) and (file.parents[1] / PICKLE_MARK).is_file()


def needs_trust(what: str) -> InputError:
    """Return the refusal of a pickled model."""
    return InputError(
        f"Cannot read {what}: it is a pickled model, and loading it runs its code. If you trust "
        "whoever made it, add `trust_code=True`. A version needs no trust if it is logged in "
        "mlflow.pytorch.log_model's default format, pt2, or with a file of its state_dict() as "
        "extra_files=[weights]."
    )


def archive_or_copy(folder: Path, extras: Sequence[str], source: str) -> str:
    """Return the archive, or an extra file with the very same tensors.

    That file's hash is the same however often the weights are logged. Files of other tensors, such
    as an optimiser's, are passed over. Other values for the same tensors are refused.
    """
    if not extras:
        return ARCHIVE
    from cortally.mlproject.models.state_dicts import differing, read_state

    state = read_state(folder / ARCHIVE, source)
    copies, rivals = list[str](), list[str]()
    for name in extras:
        other = {}
        with suppress(InputError):
            other = read_state(folder / name, name)
        if differing(state, other):
            rivals.append(name)
        elif other.keys() >= state.keys():
            copies.append(name)
    if rivals:
        raise InputError(
            f"{source} holds other weights in {listing(rivals, limit=4)} than in {ARCHIVE}. Name "
            "the file that you mean, by its path or as runs:/RUN/MODEL/FILE, or log the model with "
            "one set of weights."
        )
    return min(copies, key=lambda name: not name.endswith(".safetensors"), default=ARCHIVE)
