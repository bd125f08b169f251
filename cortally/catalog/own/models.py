"""A user's class, function or instance as a model: its spec, and copies that share nothing."""

import copy
import inspect
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from pydantic import ValidationError

from cortally.base.errors import InputError, describe
from cortally.base.phrases import listing, unknown
from cortally.base.validation import fault_text
from cortally.catalog.model import ModelKind, ModelSpec, OwnCode
from cortally.catalog.own.fingerprint import fingerprint, is_found_by_name, is_module, named_files
from cortally.catalog.own.importing import import_object, importing_from, locate

IN_MEMORY = "__main__"
# Their code is known by its name, so they are imported only when a model is trained.
_SLOW_LIBRARIES = {"braindecode", "cortally", "pyriemann", "sklearn", "torch"}
_TRIAL = {
    "n_outputs": 2,
    "channels": ("C3", "C4"),
    "positions": np.array([[-0.07, 0, 0.09], [0.07, 0, 0.09]]),
    "sfreq": 120.0,
    "objective": "multiclass",
    "random_state": 0,
}
_OBJECTIVES = {
    "classifier": ("binary", "multiclass", "multilabel"),
    "regressor": ("regression", "retrieval"),
}


def from_reference(settings: dict[str, Any], beside: Path | None = None) -> ModelSpec:
    """Import the ``factory`` of a model file's settings, and complete them."""
    reference, folder = locate(settings["factory"], beside)
    if settings.get("kind") and not folder and reference.partition(".")[0] in _SLOW_LIBRARIES:
        return validated(settings)
    with importing_from(folder, afresh=True):
        target = import_object(reference, folder)
        return _complete(target, settings | {"factory": reference}, folder, beside)


def from_object(
    target: Any, settings: dict[str, Any], imported_from: Path | None = None
) -> ModelSpec:
    """Complete the settings of a class, function or instance."""
    named = not is_instance(target) and is_found_by_name(target)
    reference = f"{target.__module__}:{target.__qualname__}" if named else f"{IN_MEMORY}:object"
    return _complete(target, settings | {"factory": reference}, imported_from, None)


def refreshed(spec: ModelSpec, settings: dict[str, Any]) -> ModelSpec:
    """Return the spec with other settings, and the hash of its code as that is by now."""
    given = spec.model_dump(exclude_unset=True) | settings
    old = spec.own
    if not old:
        return validated(given)
    with importing_from(old.imported_from):
        return _complete(old.target, given, old.imported_from, old.folder)


def validated(settings: dict[str, Any]) -> ModelSpec:
    """Check settings that come from Python, and name the first that is wrong."""
    strange = sorted(settings.keys() - ModelSpec.model_fields.keys())
    if strange:
        raise InputError(unknown("model setting", strange[0], ModelSpec.model_fields))
    try:
        return ModelSpec.model_validate(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        is_argument = fault["loc"][:1] == ("arguments",)
        remedy = " Bind other values with functools.partial." if is_argument else ""
        where = ".".join(map(str, fault["loc"][:2]))
        raise InputError(
            f"In the model's settings, {where}: {fault_text(fault)}.{remedy}"
        ) from None


def fresh_copy(model: Any, name: str) -> Any:
    """Return a module with the same weights, or an estimator with the same parameters."""
    try:
        if is_module(model):
            _check_closures(model)
        elif hasattr(model, "get_params"):
            from sklearn.base import clone

            return clone(model)
        return copy.deepcopy(model)
    except Exception as error:  # A user's object can raise anything.
        raise InputError(
            f"Each run needs its own copy of {name}, which cannot be copied ({describe(error)}). "
            "Pass its class, or a function that builds all of it anew."
        ) from error


def is_instance(target: Any) -> bool:
    """Whether it is a module or an estimator, and not something that makes one."""
    return is_module(target) or (not isinstance(target, type) and hasattr(target, "fit"))


def own_name(target: Any) -> str:
    """Return the name of the class or function, which for a pipeline is its last step's."""
    while isinstance(target, partial):
        target = target.func
    if is_instance(target):
        target = type(target if is_module(target) else last_step(target))
    return getattr(target, "__name__", type(target).__name__)


def last_step(estimator: Any) -> Any:
    """Return what predicts in a pipeline, or else the estimator itself."""
    steps = getattr(estimator, "steps", None)
    return last_step(steps[-1][1]) if isinstance(steps, list) and steps else estimator


def taken(factory: Any, values: dict[str, Any], *, also_unnamed: bool = False) -> dict[str, Any]:
    """Return those of the values that the factory names, or that its ``**kwargs`` may take."""
    named = inspect.signature(factory).parameters
    bound = factory.keywords if isinstance(factory, partial) else {}
    takes_all = also_unnamed and any(p.kind is p.VAR_KEYWORD for p in named.values())
    return {k: v for k, v in values.items() if (takes_all or k in named) and k not in bound}


def has_its_code(spec: ModelSpec) -> bool:
    """Whether a user's model, as this process has it, is the one that its spec was made from."""
    own = spec.own
    if not own:
        return True
    parts = (own.target, named_files(spec.arguments, own.folder))
    return fingerprint(parts, spec.name, own.folder).sha256 == spec.code


def _complete(
    target: Any, settings: dict[str, Any], imported_from: Path | None, folder: Path | None
) -> ModelSpec:
    name, arguments = settings["name"], settings.get("arguments", {})
    if is_instance(target):
        target = fresh_copy(target, name)
    elif not callable(target):
        raise _no_model(name, target)
    code = fingerprint((target, named_files(arguments, folder)), name, folder)
    spec = validated(_traits(target, settings) | settings | {"code": code.sha256})
    return spec.holding(OwnCode(target, folder, imported_from, code.holds_instance, code.libraries))


def _traits(target: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """Find the kind, and whether an estimator is only for classes or only for numbers."""
    name, kind, made = settings["name"], settings.get("kind"), target
    if kind not in (None, "estimator"):
        return {}
    if not is_instance(target):
        torch, inner = sys.modules.get("torch"), getattr(target, "func", target)
        is_class = isinstance(inner, type)
        is_network = torch and is_class and issubclass(inner, torch.nn.Module)
        fits = kind or (is_class and hasattr(inner, "fit"))
        if not kind and (is_network or (not fits and taken(target, {"n_chans": 1, "n_times": 1}))):
            return {"kind": "network"}
        try:
            made = target(**taken(target, _TRIAL) | settings.get("arguments", {}))
        except Exception as error:  # A user's factory can raise anything.
            if fits:
                return {"kind": "estimator"}
            raise InputError(
                f"Cannot tell what kind of model {name} is, since calling it failed: "
                f"{describe(error)}. Give it its 'arguments', or its 'kind' "
                f"({listing(get_args(ModelKind))}), in a model file."
            ) from error
    if is_module(made) and not kind:
        return {"kind": "network"}
    if not hasattr(made, "fit"):
        raise _no_model(name, made)
    adapts = made is not target and taken(target, {"objective": None})
    role = made.__sklearn_tags__().estimator_type if _has_tags(made) and not adapts else None
    if role in _OBJECTIVES:
        return {"kind": "estimator", "objectives": _OBJECTIVES[role]}
    return {"kind": "estimator"}


def _has_tags(estimator: Any) -> bool:
    try:
        return bool(estimator.__sklearn_tags__())
    except AttributeError:
        return False


def _no_model(name: str, value: Any) -> InputError:
    return InputError(
        f"{name} gives an object of type {type(value).__name__}, which is no torch.nn.Module and "
        "has no 'fit'. Name a module, an estimator, its class, or a function that returns one."
    )


def _check_closures(network: Any) -> None:
    """``deepcopy`` shares functions, so the copy's lambda would use the original's layers."""
    parts = {id(part) for part in (*network.modules(), *network.parameters(), *network.buffers())}
    for module in network.modules():
        for name, value in vars(module).items():
            for item in _items(value):
                cells = getattr(item, "__closure__", None) or ()
                is_method = hasattr(item, "__self__")
                if not is_method and any(id(cell.cell_contents) in parts for cell in cells):
                    raise ValueError(f"the function in {name!r} is tied to the original")


def _items(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list | tuple) else [value]


def brings_weights(spec: ModelSpec) -> bool:
    """Whether the model is an instance, or its own code loads its weights."""
    return spec.loads_weights or is_module(spec.own and spec.own.target)


def is_pretrained(spec: ModelSpec) -> bool:
    """Whether the model's name promises weights from a checkpoint. An instance has its own."""
    foundation = spec.family == "foundation" and spec.kind == "network"
    return spec.weights is not None or (
        not brings_weights(spec) and (foundation or spec.kind == "encoder")
    )
