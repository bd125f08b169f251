"""The arguments that a pretrained foundation model takes from the files beside its weights.

A checkpoint's ``config.json``, or a logged model, states some. Those such as the number of heads
change the function without changing any tensor's shape. REVE also has a table of electrode
positions, which belongs to its pretraining as its weights do.
"""

import inspect
import json
import os
import pkgutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from cortally.base.errors import InputError, describe
from cortally.base.hashing import hash_json
from cortally.base.text import read_text
from cortally.catalog import ModelSetup, ModelSpec
from cortally.mlproject.checkpoints import FoundCheckpoint
from cortally.mlproject.checkpoints.files import CARD
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.models.foundation import FACTORY_PREFIX

MAX_BYTES = 2**24
_DEPTHS = ("num_layers", "n_layer", "transformer_layers")
# These describe the data and the head of pretraining.
_NOT_TAKEN = {
    *("n_chans", "n_outputs", "n_times", "chs_info", "sfreq", "input_window_seconds"),
    *("final_layer", "encoder_only", "return_feature", "return_encoder_output"),
    "attention_pooling",
}
# What an argument may be, by the type of its default. null turns some layers off.
_TYPES: dict[type, Any] = {
    bool: bool,
    int: int | None,
    float: FiniteFloat | None,
    type(None): int | FiniteFloat | None,
    str: str | None,
    list: list,
}


def stated_arguments(spec: ModelSpec, checkpoint: FoundCheckpoint) -> dict[str, Any]:
    """Return the arguments in which a checkpoint says that it departs from the defaults."""
    path = checkpoint.config() if spec.factory.startswith(FACTORY_PREFIX) else None
    if path is None:
        return {}
    what = f"the {path.name} beside {checkpoint.source}"
    config = _read(path, what)
    encoder = pkgutil.resolve_name(spec.factory)
    overridden = inspect.signature(encoder).parameters
    stated = {}
    for key, parameter in inspect.signature(encoder.original.__init__).parameters.items():
        name = "depth" if key in _DEPTHS else key
        if key in _NOT_TAKEN or not (key in config or name in config):
            continue
        default = _as_json(overridden.get(name, parameter).default)
        given = config.get(key, config.get(name))
        try:
            value = TypeAdapter(_TYPES.get(type(default), Any)).validate_python(given)
        except ValidationError as error:
            raise InputError(
                f"In {what}, {key!r} is {given!r}. Give it a value like {json.dumps(default)}."
            ) from error
        if value != default:
            stated[name] = value
    return stated


def with_layers(arguments: dict[str, Any]) -> dict[str, Any]:
    """Put PyTorch's layers in place of their names. Nothing else is imported."""
    from torch import nn

    def layer(name: str) -> type:
        kind = getattr(nn, name.rpartition(".")[2], None)
        if not (name.startswith("torch.nn.") and isinstance(kind, type)):
            raise ValueError(f"{name} is no layer of torch.nn")
        return kind

    return {key: layer(v) if isinstance(v, str) else v for key, v in arguments.items()}


def _read(path: Path, what: str) -> dict[str, Any]:
    text = read_text(path, max_bytes=MAX_BYTES)
    try:
        config = json.loads(text)
        if not isinstance(config, dict):
            raise ValueError("it does not map names to values")
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {what}: {error}. Correct it, or remove it.") from error
    return config.get("setup", {}).get("arguments", {}) if path.name == CARD else config


def _as_json(default: Any) -> Any:
    if isinstance(default, type):
        return f"{default.__module__}.{default.__qualname__}"
    return json.loads(json.dumps(default))


_MAX_BYTES = 2**24
_REVE = FACTORY_PREFIX + "Reve"
_REPOSITORY, _FILE, _LOCAL_FILE = (
    "brain-bzh/reve-positions",
    "positions.json",
    "reve_positions.json",
)
_REMEDY = (
    f"Save {_FILE} of the Hugging Face repository {_REPOSITORY} as {_LOCAL_FILE}, and set "
    "REVE_POSITIONS_PATH to its folder."
)


class PositionBank(dict[str, list[float]]):
    """Positions by name. A pair ``A-B`` lies midway between its electrodes."""

    def __missing__(self, name: str) -> list[float]:
        anode, _, cathode = name.partition("-")
        if not (anode in self and cathode in self):
            raise KeyError(name)
        return np.mean([self[anode], self[cathode]], axis=0).tolist()


def with_bank(setup: ModelSetup) -> ModelSetup:
    """Give a pretrained REVE the hash of its bank, so that another bank makes other runs."""
    if setup.spec.factory != _REVE or not setup.checkpoint:
        return setup
    return replace(setup, arguments={"bank": hash_json(read_bank())} | setup.arguments)


def read_bank() -> PositionBank:
    """Return the positions by channel name, from ``REVE_POSITIONS_PATH`` or else from the Hub."""
    folder = os.environ.get("REVE_POSITIONS_PATH")
    path = Path(folder).expanduser() if folder else _download()
    path = path if path.is_file() else path / _LOCAL_FILE
    try:
        table = json.loads(read_text(path, max_bytes=_MAX_BYTES))
        points = np.array(list(table.values()) if isinstance(table, dict) else [], float)
        if points.shape[1:] != (3,) or not np.isfinite(points).all():
            raise ValueError("it does not map each name to [x, y, z]")
    except InputError as error:
        raise InputError(f"Pretrained REVE needs its positions. {error} {_REMEDY}") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"Cannot read REVE's positions in {path}: {error}. {_REMEDY}") from error
    rows = sorted(zip(table, points.tolist(), strict=True))
    # Where the table has both T3 and T7, the second is T7.
    return PositionBank({canonical(n): p for n, p in rows} | {n.upper(): p for n, p in rows})


def _download() -> Path:
    from huggingface_hub import try_to_load_from_cache

    from cortally.mlproject.checkpoints.hub import download

    cached = try_to_load_from_cache(_REPOSITORY, _FILE)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return download(_REPOSITORY, _FILE)
    except Exception as error:  # The Hub's client has no base class for its errors.
        raise InputError(
            "Pretrained REVE needs its electrode positions, which cannot be downloaded "
            f"({describe(error.__cause__ or error)}). {_REMEDY}"
        ) from error
