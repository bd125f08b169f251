"""Makes an ordinary spec of a model that is named by its ``models:/`` URI.

The spec holds the architecture alone. The weights are its checkpoint, as if ``checkpoints`` gave
them.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from cortally.base.errors import InputError
from cortally.base.folders import data_folder
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import listing, unknown
from cortally.base.terminal import say
from cortally.catalog import ModelSpec, Problem, list_models, read_model
from cortally.catalog.lookup import stated_settings
from cortally.catalog.own import models
from cortally.catalog.own.importing import imported_files, importing_from
from cortally.catalog.pretrained import PRESETS, Checkpoint, Weights
from cortally.mlproject.adaptations import presets_of
from cortally.mlproject.checkpoints import FoundCheckpoint, find, saved_models
from cortally.mlproject.checkpoints.files import CARD
from cortally.mlproject.checks import is_built_in
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.windows.cutting import outline
from cortally.mlproject.logged.card import Card
from cortally.mlproject.models.adapted import try_on_noise
from cortally.mlproject.models.factories import build
from cortally.mlproject.models.fit import Layout
from cortally.mlproject.models.state_dicts import differing, read_state, unpickled
from cortally.mlproject.models.stored import OR_MODEL_FILE, CannotRunError
from cortally.mlproject.models.stored.architectures import (
    Architecture,
    Exported,
    Pickled,
    read_architecture,
)
from cortally.mlproject.models.stored.archives import read_archive
from cortally.mlproject.options import Selection
from cortally.tracking.schema import FLOOR_MODELS

_STATED = (
    *("name", "kind", "description", "citation", "family", "modalities", "objectives"),
    *("preprocessing", "training", "search", "pretraining_datasets"),
)


def read_stored(
    named: ModelSpec, selection: Selection, problems: Sequence[Problem] = ()
) -> tuple[ModelSpec, Checkpoint]:
    """Return the model that ``named`` stands for, with its settings laid over it, and its weights.

    A model that gives one number for each output of all ``problems`` is a network, unless
    adaptations are asked for. Any other is an encoder.
    """
    assert named.weights
    (match,) = find(named.weights.source, selection.tracking_uri, trust_code=selection.trust_code)
    uri = match.checkpoint.model_uri or match.source
    folder = saved_models.folder_of(match.checkpoint.fetch())
    settings = stated_settings(named) | {"weights": Weights(source=uri)}
    try:
        if folder and (folder / CARD).is_file():
            spec = _of_card(folder, settings, uri, selection.trust_code)
        else:
            spec = _of_pytorch(folder, match, settings, selection, problems)
        return _checked(spec, uri, selection), match.checkpoint
    except CannotRunError as error:
        raise error.of(uri) from error


def fixed_sizes(checkpoint: Checkpoint) -> list[int | None]:
    """Return the channels, samples and outputs that a stored model's signature fixes."""
    folder = saved_models.folder_of(checkpoint.fetch())
    signature: Any = saved_models.description_of(folder).signature if folder else None
    sizes = []
    for side, axis in (("inputs", 1), ("inputs", 2), ("outputs", 1)):
        size = None
        with suppress(TypeError, LookupError, ValueError):
            size = json.loads(signature[side])[0]["tensor-spec"]["shape"][axis]
        sizes.append(size if isinstance(size, int) and size > 0 else None)
    return sizes


def _of_pytorch(
    folder: Path | None,
    match: FoundCheckpoint,
    settings: dict[str, Any],
    selection: Selection,
    problems: Sequence[Problem],
) -> ModelSpec:
    uri, home = match.source, None
    if folder and saved_models.is_pickled_model(folder / saved_models.PICKLE):
        if not selection.trust_code:
            raise CannotRunError(
                "is a pickled model, and loading it runs its code. If you trust whoever made it, "
                "add `trust_code=True`. A version in mlflow.pytorch.log_model's default format, "
                "pt2, needs no trust."
            )
        here = Path.cwd().resolve()
        with importing_from(here):
            architecture: Architecture = _unpickled(folder / saved_models.PICKLE, match)
        home = here if imported_files(here) and not (folder / saved_models.CODE).is_dir() else None
    elif folder and (folder / saved_models.ARCHIVE).is_file():
        architecture = Exported.of(read_archive(folder / saved_models.ARCHIVE, uri))
    else:
        raise CannotRunError(
            "holds weights, but no model of mlflow.pytorch or of cortally. Log it with "
            "mlflow.pytorch.log_model."
        )
    settings = _metadata(folder, uri) | settings
    defaults = {"name": _name(match), "kind": "encoder"}
    spec = _holding(architecture, defaults | settings, home)
    if spec.kind not in ("encoder", "network"):
        raise InputError(f"The 'kind' of {uri} is encoder or network; got {spec.kind!r}.")
    if (
        problems
        and not spec.preprocessing
        and not any(spec.name in p.task.models for p in problems)
    ):
        say(f"{uri} states no preprocessing in its metadata, so it gets the task's.")
    is_open = problems and "kind" not in settings and not presets_of(selection)
    if is_open and all(_gives_scores(spec, problem, selection) for problem in problems):
        return spec.model_copy(update={"kind": "network"})
    return spec


def _unpickled(path: Path, match: FoundCheckpoint) -> Pickled:
    module = unpickled(path, match.source)
    if not isinstance(module, nn.Module):
        raise CannotRunError(f"holds a {type(module).__name__}. Log a torch.nn.Module.")
    weights = match.checkpoint.fetch()
    if weights != path:
        state, extra = module.state_dict(), read_state(weights, match.source, trusted=True)
        if state.keys() - extra.keys() or differing(state, extra):
            raise CannotRunError(
                f"has other weights in {weights.name} than in its pickle. Log it with one set of "
                "weights."
            )
    return Pickled.of(module)


def _of_card(folder: Path, given: dict[str, Any], uri: str, trust_code: bool) -> ModelSpec:
    """A card names a factory to call, so only the catalogue's are called without trust."""
    setup = Card.read(folder).setup
    spec = setup.spec
    if spec.kind not in ("network", "encoder"):
        raise InputError(
            f"{uri} is {spec.name}, which is not trained and so starts from no weights. Name that "
            "model itself in `models`."
        )
    is_graph = (folder / saved_models.GRAPH).is_file()
    if not (trust_code or is_graph or is_built_in(spec)):
        raise CannotRunError(
            "is built by code that was logged with it. If you trust whoever made it, add "
            "`trust_code=True`."
        )
    known = read_model(spec.name) if spec.name in list_models() else None
    of_known = {"training", "search"} if known and known.factory == spec.factory else set()
    settings = (
        spec.model_dump(exclude={"code", "loads_weights"}, exclude_defaults=True)
        | (known.model_dump(include=of_known, exclude_unset=True) if known else {})
        | {"arguments": setup.arguments, "preprocessing": setup.preprocessing}
        | given
    )
    code = folder / saved_models.CODE
    home = code.resolve() if trust_code and code.is_dir() else None
    with importing_from(home):
        architecture = read_architecture(folder) if trust_code or is_graph else None
    if architecture:
        return _holding(architecture, settings, home)
    if is_built_in(spec):
        return models.validated(settings)
    return models.from_reference(settings | {"loads_weights": spec.loads_weights}, home)


def _holding(architecture: Architecture, settings: dict[str, Any], home: Path | None) -> ModelSpec:
    kind = type(architecture)
    with importing_from(home):
        spec = models.from_object(architecture, settings, home)
    assert spec.own
    # It makes a new module at each call.
    own = replace(spec.own, holds_instance=False)
    return spec.model_copy(update={"factory": f"{kind.__module__}:{kind.__name__}"}).holding(own)


def _checked(spec: ModelSpec, uri: str, selection: Selection) -> ModelSpec:
    """Refuse the training and the twin that an architecture cannot have."""
    architecture = spec.own.target if spec.own else None
    if not isinstance(architecture, Architecture):
        return spec
    if selection.layers and isinstance(architecture, Pickled) and architecture.is_script:
        raise CannotRunError("is TorchScript, which hides its `layers`. Log the module itself.")
    presets = [PRESETS.get(name) for name in presets_of(selection)]
    with torch.random.fork_rng(devices=[]):
        undrawn = architecture.undrawn()
        trains_all = not presets or any(not one or one.trains == "all" for one in presets)
        if trains_all and isinstance(architecture, Exported):
            architecture().check_trainable()
    if selection.from_scratch or selection.random_weights:
        if undrawn:
            raise InputError(
                f"{uri} has no twin with random weights, since only its code knows how "
                f"{listing(undrawn, limit=3)} began. For a twin, {OR_MODEL_FILE}."
            )
        constants = architecture.constant_names()
        if constants:
            warn(
                f"The twin of {spec.name} keeps {listing(constants, limit=3)}, as no part of its "
                f"state_dict. If pretraining changed them, {OR_MODEL_FILE}."
            )
    return spec.model_copy(update={"loads_weights": True}) if undrawn else spec


def _gives_scores(spec: ModelSpec, problem: Problem, selection: Selection) -> bool:
    setup = problem.setup(spec)
    with collect_notes(quiet=True), torch.random.fork_rng(devices=[]):
        audited = audited_splits(problem, data_folder(selection.data), trial=selection.debug)[0]
        windows = replace(outline(audited, setup.preprocessing), vectors=audited.examples.vectors)
        layout = Layout.of(windows)
        try:
            output = try_on_noise(build(setup, {}, {}), layout, spec.name)
        except InputError:  # The check before training tells why.
            return False
    return isinstance(output, Tensor) and output.shape == (1, layout.n_outputs)


def _name(match: FoundCheckpoint) -> str:
    """That of the registered or logged model, without the marks of a row's name."""
    name = re.sub(r"[^\w.-]+", "-", match.parts[-1])[:80].strip("-") or "model"
    return f"{name}-model" if name in (*FLOOR_MODELS, *list_models()) else name


def _metadata(folder: Path, uri: str) -> dict[str, Any]:
    """Return the settings under ``metadata={"cortally": ...}``."""
    stated = saved_models.description_of(folder).settings
    where = f"In the metadata of {uri}, under {saved_models.METADATA!r}"
    if not isinstance(stated, dict):
        raise InputError(f"{where}, give settings by name, as in {{'preprocessing': {{...}}}}.")
    strange = [key for key in stated if key not in _STATED]
    if strange:
        raise InputError(f"{where}: {unknown('setting', str(strange[0]), _STATED)}")
    try:
        models.validated({"name": "model", "kind": "encoder", "factory": "a:b"} | stated)
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    return stated
