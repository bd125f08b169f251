"""Reads a checkpoint into a module, and proves that it is there.

None of a file's code is run, unless the user trusts it.

A module may have these attributes:

``mapping``, ``renames``
    Its own names for a file's: by whole name, and as substitutions by regular expression.
``fit_to(state)``
    Takes on the layers that the renamed tensors call for, and returns those to load.
"""

import pickle
import re
import warnings
import zipfile
from collections import Counter, OrderedDict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from cortally.base.errors import InputError, describe
from cortally.base.phrases import counted, listing
from cortally.base.shortages import raise_if_shortage
from cortally.catalog.own.importing import importing_only_from
from cortally.mlproject.checkpoints import saved_models
from cortally.mlproject.checkpoints.files import parts_of
from cortally.mlproject.models.stored.archives import is_archive, read_archive

StateDict = dict[str, Tensor]

_WRAPPERS = ("state_dict", "model_state_dict", "model", "module", "network")
_OLD_WEIGHT_NORM = {
    "weight_g": "parametrizations.weight.original0",
    "weight_v": "parametrizations.weight.original1",
}


@dataclass(frozen=True)
class LoadedWeights:
    """How many parameters came from the file, and which of the file's tensors were left."""

    n_parameters: int
    unused: list[str]


class _HoldsObjectsError(InputError):
    """PyTorch's reader of weights has met something that it does not build."""


class _Skipped:
    """Is made in place of any class or function that a file names, and does nothing."""

    is_module = False

    def __init__(self, *_: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.is_module = isinstance(state, dict) and "_parameters" in state


class _Plain:
    """Stands for a kind of dictionary, since PyTorch fills none but the plain ones."""

    def __new__(cls, *_: Any) -> Any:
        return OrderedDict()


def read_state(path: Path, what: str, *, trusted: bool = False) -> StateDict:
    """Read the tensors of a safetensors or PyTorch file, whatever it is called, or of a pair.

    A ``trusted`` file is unpickled if its tensors cannot be had otherwise.
    """
    state: StateDict = {}
    for prefix, file in parts_of(path).items():
        state.update(_tensors(_read_tensors(file, what, trusted), prefix))
    if not state:
        raise InputError(f"There are no named tensors in {what}. Save the model's state_dict().")
    return state


def unpickled(path: Path, what: str) -> Any:
    """Load a pickle or TorchScript that the user trusts, with the code that was logged with it."""
    folder = saved_models.folder_of(path.absolute())
    code = importing_only_from(folder / saved_models.CODE) if folder else nullcontext()
    try:
        with code, warnings.catch_warnings():
            warnings.filterwarnings("ignore", r".*torch\.jit")
            if is_script(path):
                return torch.jit.load(path, "cpu")
            return torch.load(path, "cpu", weights_only=False)
    except Exception as error:  # A pickle can raise anything.
        raise_if_shortage(error, f"read {what}")
        raise InputError(
            f"Cannot unpickle {what}: {describe(error).rstrip('.')}. It needs the code and the "
            "packages that it was saved with. Install them, or log the model with "
            "code_paths=[...] or in the format pt2."
        ) from error


def is_script(path: Path) -> bool:
    """Whether the file is TorchScript."""
    try:
        with zipfile.ZipFile(path) as file:
            return any(name.partition("/")[2] == "constants.pkl" for name in file.namelist())
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


def differing(state: StateDict, other: StateDict) -> list[str]:
    """Return the names under which both have a tensor, but not the same one."""
    return [
        key
        for key, tensor in state.items()
        if key in other
        and not (tensor.shape == other[key].shape and _equal(tensor, other[key].to(tensor)))
    ]


def layer_of(state: StateDict, path: str) -> StateDict:
    """Return the tensors of one layer."""
    return {key: tensor for key, tensor in state.items() if _under(key, [path])}


def load_state(
    module: nn.Module,
    state: StateDict,
    what: str,
    *,
    unused: Sequence[str] = (),
    head: Collection[str] = (),
) -> LoadedWeights:
    """Load every tensor of the module, or refuse.

    The file may have more only under the prefixes ``unused``. The keys in ``head`` are loaded
    if all of them fit, and otherwise left as they are.
    """
    names = _names(module, [key for key in state if not _under(key, unused)])
    names = {key: name for key, name in names.items() if not _under(name.lstrip("/"), unused)}
    given = {name: state[key] for key, name in names.items()}
    if fit_to := getattr(module, "fit_to", None):
        given = fit_to(given)
    wanted = _tensors_of(module)
    taken = {name: tensor for name, tensor in given.items() if name in wanted}
    if not all(key in taken and _fits(taken[key], wanted[key]) for key in head):
        taken = {key: tensor for key, tensor in taken.items() if key not in head}
    # safetensors keeps one name of a tensor that has several.
    present = {id(wanted[key]) for key in taken}
    faults = {
        "missing": [k for k, t in wanted.items() if id(t) not in present and k not in head],
        "of another shape": [
            f"{key} {tuple(tensor.shape)} for {tuple(wanted[key].shape)}"
            for key, tensor in taken.items()
            if not _fits(tensor, wanted[key])
        ],
        "NaN or infinite": [
            key
            for key, tensor in taken.items()
            if not tensor.isfinite().all() and wanted[key].isfinite().all()
        ],
        "unknown to the model": [k for k, name in names.items() if name in given.keys() - wanted],
    }
    if any(faults.values()) or not taken:
        raise _refusal(what, faults)
    taken = {
        key: tensor.to(wanted[key]).reshape(wanted[key].shape) for key, tensor in taken.items()
    }
    module.load_state_dict(taken, strict=False)
    now = module.state_dict()
    changed = [key for key, tensor in taken.items() if not _equal(now[key], tensor)]
    if changed:
        raise _refusal(what, {"not equal to the file's after loading": changed})
    sizes = {
        id(wanted[key]): wanted[key].numel()
        for key in taken
        if isinstance(wanted[key], nn.Parameter)
    }
    return LoadedWeights(sum(sizes.values()), [key for key in state if names.get(key) not in taken])


def _read_tensors(path: Path, what: str, trusted: bool) -> Any:
    if is_archive(path):
        return read_archive(path, what).state
    if not (saved_models.is_pickled_model(path) or is_script(path)):
        with suppress(_HoldsObjectsError) if trusted else nullcontext():
            saved = _unwrapped(_read(path, what))
            if not _has_skipped_model(saved):
                return saved
    if not trusted:
        raise saved_models.needs_trust(what)
    return _unwrapped(unpickled(path, what))


def _has_skipped_model(saved: Any) -> bool:
    """Whether the file is a whole module, or has one where its weights would be."""
    places = [saved.get(key) for key in _WRAPPERS] if isinstance(saved, Mapping) else [saved]
    return any(isinstance(place, _Skipped) and place.is_module for place in places)


def _read(path: Path, what: str) -> Any:
    try:
        with path.open("rb") as file:
            if file.read(9)[8:] == b"{":
                return load_file(path)
        # Training scripts save their settings beside the weights, as objects of any class.
        is_zip = zipfile.is_zipfile(path)
        named = torch.serialization.get_unsafe_globals_in_checkpoint(path) if is_zip else []
        harmless = [(_Plain if n.lower().endswith("dict") else _Skipped, n) for n in named]
        with torch.serialization.safe_globals([*harmless]):
            return torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # Each reader has errors of its own for a damaged file.
        raise_if_shortage(error, f"read {what}")
        # PyTorch's own message advises running the file's code.
        if isinstance(error, pickle.UnpicklingError):
            raise _HoldsObjectsError(
                f"Cannot read {what}: it is not a file of tensors alone. If it is cut short, fetch "
                "it again. If it holds Python objects, which could run code, save only the "
                "weights: torch.save(model.state_dict(), path). If you trust whoever made it, "
                "`trust_code=True` loads it."
            ) from error
        raise InputError(
            f"Cannot read {what}: {describe(error).split('. ')[0].rstrip('.')}. If it is cut "
            "short, fetch it again. Else save only the weights: torch.save(model.state_dict(), "
            "path)."
        ) from error


def _unwrapped(saved: Any) -> Any:
    """Training scripts keep the weights under a key such as ``state_dict``."""
    if isinstance(saved, nn.Module):
        return saved.state_dict()
    if isinstance(saved, Mapping):
        for key in _WRAPPERS:
            if isinstance(saved.get(key), Mapping | nn.Module):
                return _unwrapped(saved[key])
    return saved


def _tensors_of(module: nn.Module) -> StateDict:
    return {k: t for k, t in module.state_dict(keep_vars=True).items() if isinstance(t, Tensor)}


def _tensors(saved: Any, prefix: str = "") -> Iterator[tuple[str, Tensor]]:
    if not isinstance(saved, Mapping):
        return
    for key, value in saved.items():
        if isinstance(value, Tensor):
            yield f"{prefix}{key}", value
        else:
            yield from _tensors(value, f"{prefix}{key}.")


def _names(module: nn.Module, keys: Sequence[str]) -> dict[str, str]:
    """Return the module's name for each key, less the prefix under which most of them fit."""
    wanted = _tensors_of(module)
    stated = (getattr(module, name, None) for name in ("mapping", "renames"))
    mapping, renames = (rules if isinstance(rules, dict) else {} for rules in stated)

    def renamed(key: str) -> str:
        if key in wanted:
            return key
        for pattern, replacement in renames.items():
            key = re.sub(pattern, replacement, key)
        layer, dot, last = key.rpartition(".")
        return mapping.get(key, layer + dot + _OLD_WEIGHT_NORM.get(last, last))

    cuts = ((key, at) for key in keys for at in range(len(key)) if not at or key[at - 1] == ".")
    votes = Counter(key[:at] for key, at in cuts if renamed(key[at:]) in wanted)
    prefix = max(sorted(votes, key=len), key=votes.__getitem__, default="")
    return {
        key: renamed(key[len(prefix) :]) if key.startswith(prefix) else _beside(key, prefix)
        for key in keys
    }


def _beside(key: str, prefix: str) -> str:
    """Name a key from where it leaves the prefix, so that it cannot pass for one inside."""
    steps = key.split(".")
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(steps, prefix.split("."), strict=False))
    return "/" + ".".join(steps[len(list(shared)) :])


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
    message = (
        f"Cannot load {what}: {'; '.join(parts) or 'none of its tensors fits'}. Give a checkpoint "
        "of this model, or set the model's 'arguments' to those that it was made with."
    )
    if [fault for fault, keys in faults.items() if keys] == ["unknown to the model"]:
        message += (
            " If those tensors only served pretraining, list their prefixes under 'arguments: "
            "{unused_keys: [...]}'."
        )
    return InputError(message)
