"""Reads a checkpoint into a module, and proves that it is there. Nothing is unpickled."""

import pickle
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from cortally.base.errors import InputError, describe
from cortally.base.phrases import counted, listing

State = dict[str, Tensor]

_WRAPPERS = ("state_dict", "model_state_dict", "model", "module", "network")
_OLD_WEIGHT_NORM = {
    "weight_g": "parametrizations.weight.original0",
    "weight_v": "parametrizations.weight.original1",
}


@dataclass(frozen=True)
class Loaded:
    """How many parameters came from the file, and which of the file's tensors were left."""

    n_parameters: int
    unused: list[str]


def read_state(path: Path, what: str) -> State:
    """Read the tensors of a safetensors or PyTorch file, whatever it is called."""
    try:
        with path.open("rb") as file:
            is_safetensors = file.read(9)[8:] == b"{"
        saved = load_file(path) if is_safetensors else torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # Each reader has errors of its own for a damaged file.
        # PyTorch's own message advises running the file's code.
        refused = isinstance(error, pickle.UnpicklingError)
        cause = "it is not a file of tensors alone" if refused else describe(error).split(". ")[0]
        raise InputError(
            f"Cannot read {what}: {cause.rstrip('.')}. If it is cut short, fetch it again. If it "
            "holds Python objects, which could run code, save only the weights: "
            "torch.save(model.state_dict(), path)."
        ) from error
    while isinstance(saved, Mapping) and (
        inner := [saved[key] for key in _WRAPPERS if isinstance(saved.get(key), Mapping)]
    ):
        saved = inner[0]
    if not (state := dict(_tensors(saved))):
        raise InputError(f"There are no named tensors in {what}. Save the model's state_dict().")
    return state


def load_state(
    module: nn.Module,
    state: State,
    what: str,
    *,
    unused: Sequence[str] = (),
    head: Collection[str] = (),
) -> Loaded:
    """Load every tensor of the module, or refuse.

    The file may have more only under the prefixes ``unused``. The keys in ``head`` are loaded
    if all of them fit, and otherwise left as they are.
    """
    own = module.state_dict(keep_vars=True)
    own = {key: tensor for key, tensor in own.items() if isinstance(tensor, Tensor)}
    names = _names(module, [key for key in state if not _under(key, unused)], own)
    found = {name: state[key] for key, name in names.items() if name in own}
    if not all(key in found and _fits(found[key], own[key]) for key in head):
        found = {key: tensor for key, tensor in found.items() if key not in head}
    # safetensors keeps one name of a tensor that has several.
    present = {id(own[key]) for key in found}
    faults = {
        "missing": [k for k, t in own.items() if id(t) not in present and k not in head],
        "of another shape": [
            f"{key} {tuple(tensor.shape)} for {tuple(own[key].shape)}"
            for key, tensor in found.items()
            if not _fits(tensor, own[key])
        ],
        "NaN or infinite": [
            key
            for key, tensor in found.items()
            if not tensor.isfinite().all() and own[key].isfinite().all()
        ],
        "unknown to the model": [
            key for key, name in names.items() if name not in own and not _under(name, unused)
        ],
    }
    if any(faults.values()) or not found:
        raise _refusal(what, faults)
    found = {key: tensor.to(own[key]).reshape(own[key].shape) for key, tensor in found.items()}
    module.load_state_dict(found, strict=False)
    now = module.state_dict()
    if changed := [key for key, tensor in found.items() if not _equal(now[key], tensor)]:
        raise _refusal(what, {"not equal to the file's after loading": changed})
    sizes = {id(own[key]): own[key].numel() for key in found if isinstance(own[key], nn.Parameter)}
    return Loaded(sum(sizes.values()), [key for key in state if names.get(key) not in found])


def _tensors(saved: Any, prefix: str = "") -> Iterator[tuple[str, Tensor]]:
    for key, value in saved.items() if isinstance(saved, Mapping) else ():
        if isinstance(value, Tensor):
            yield f"{prefix}{key}", value
        else:
            yield from _tensors(value, f"{prefix}{key}.")


def _names(module: nn.Module, keys: Sequence[str], own: Collection[str]) -> dict[str, str]:
    """Return the module's name for each key, less the prefix under which most of them fit."""
    mapping = getattr(module, "mapping", None)
    mapping = mapping if isinstance(mapping, dict) else {}

    def renamed(key: str) -> str:
        if key in own:
            return key
        layer, dot, last = key.rpartition(".")
        return mapping.get(key, layer + dot + _OLD_WEIGHT_NORM.get(last, last))

    cuts = ((key, at) for key in keys for at in range(len(key)) if not at or key[at - 1] == ".")
    votes = Counter(key[:at] for key, at in cuts if renamed(key[at:]) in own)
    prefix = max(sorted(votes, key=len), key=votes.__getitem__, default="")
    # A key outside the prefix must not pass for one inside it.
    return {k: renamed(k[len(prefix) :]) if k.startswith(prefix) else f"/{k}" for k in keys}


def _under(key: str, prefixes: Sequence[str]) -> bool:
    return any(f"{key}.".startswith(f"{prefix.rstrip('.')}.") for prefix in prefixes)


def _fits(tensor: Tensor, wanted: Tensor) -> bool:
    return tensor.shape == wanted.shape or tensor.numel() == wanted.numel() == 1


def _equal(first: Tensor, second: Tensor) -> bool:
    return torch.equal(first, second) or torch.allclose(first, second, 0, 0, equal_nan=True)


def _refusal(what: str, faults: dict[str, list[str]]) -> InputError:
    parts = [
        f"{counted(len(keys), 'tensor')} {fault} ({listing(keys, limit=3)})"
        for fault, keys in faults.items()
        if keys
    ]
    only_extra = [fault for fault, keys in faults.items() if keys] == ["unknown to the model"]
    return InputError(
        f"Cannot load {what}: {'; '.join(parts) or 'none of its tensors fits'}. Give a checkpoint "
        "of this model, or set the model's 'arguments' to those that it was made with."
        + (
            " If those tensors only served pretraining, list their prefixes under 'arguments: "
            "{unused_keys: [...]}'."
            if only_extra
            else ""
        )
    )
