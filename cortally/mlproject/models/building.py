"""Makes the network that a setup describes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cortally.base.errors import InputError
from cortally.base.hashing import hash_array, hash_json
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.catalog import ModelSetup
from cortally.catalog.own.importing import importing_from
from cortally.catalog.own.models import is_pretrained
from cortally.catalog.pretrained import Adaptation
from cortally.mlproject.models.adapted import (
    Adapted,
    channel_mark,
    pretrained_part,
    try_on_noise,
    without_lora,
)
from cortally.mlproject.models.factories import build
from cortally.mlproject.models.fit import Layout
from cortally.mlproject.models.randomness import forked
from cortally.mlproject.models.state_dicts import (
    LoadedWeights,
    StateDict,
    differing,
    is_script,
    load_state,
    read_state,
)
from cortally.mlproject.models.stored.archives import is_archive, read_constants
from cortally.tracking.schema import SHARE_LOADED

_UNUSED = "unused_keys"
_OFFERED = ("channels", "old_names", "positions", "sfreq", "objective")
# The warnings about each network that was found to fit.
_checked: dict[str, list[str]] = {}


@dataclass(frozen=True)
class BuiltNetwork:
    """A network, with figures for its run's metrics and facts for its ``network.json``."""

    module: nn.Module
    usage: dict[str, float] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)


def build_network(setup: ModelSetup, layout: Layout) -> BuiltNetwork:
    """Return a network that maps (batch, channels, samples) to (batch, outputs).

    With no checkpoint in the setup, its weights are random.
    """
    module, usage, about = _construct(setup, layout), {}, dict[str, Any]()
    # Whatever loading draws would give a checkpoint another head and dropout than its twin.
    with forked(torch.device("cpu")):
        loaded = _load(module, setup, layout) if setup.checkpoint else None
    if setup.spec.kind == "encoder":
        report = getattr(module, "channel_report", None)
        if report:
            about["channels"] = report
            if len(report.get("dropped", ())) >= len(layout.channels):
                raise InputError(
                    f"{setup.spec.name} can use none of the channels {listing(layout.channels)}. "
                    "Give them their names of the 10-20 system, or give the dataset a 'montage'."
                )
        module = Adapted(module, setup.adaptation or Adaptation(), layout, setup.spec.name)
        about |= {"adaptation": module.way.model_dump(), "tokens": list(module.trial.shape)}
    else:
        _materialise(module, layout, setup.spec.name)
    if loaded:
        n_parameters = sum(parameter.numel() for parameter in module.parameters())
        usage[SHARE_LOADED] = loaded.n_parameters / max(n_parameters, 1)
        about["weights"] = {"n_loaded": loaded.n_parameters, "unused": loaded.unused}
    return BuiltNetwork(module, usage, about)


def check_network(
    setup: ModelSetup,
    layout: Layout,
    make: Callable[[ModelSetup, Layout], BuiltNetwork] = build_network,
) -> None:
    """Refuse, before any run is opened, weights or channels that do not fit the network."""
    # Of the adaptations, only LoRA can fail to fit.
    lora = Adaptation(trains="lora", rank=1)
    way = lora if setup.adaptation and setup.adaptation.trains == "lora" else None
    plain = replace(setup, label=None, recipe=None, tuning=None, adaptation=way)
    positions = hash_array(np.asarray(layout.positions))
    is_trusted = bool(setup.checkpoint and setup.checkpoint.is_trusted)
    shapes = vars(layout) | {"positions": positions}
    key = hash_json([plain.identity(), shapes, is_trusted, setup.is_twin])
    if key not in _checked:
        with collect_notes(quiet=True) as notes, torch.random.fork_rng(devices=[]):
            _warn_of_channels(setup.spec.name, make(plain, layout).about)
            is_called_random = setup.is_twin or is_pretrained(setup.spec)
            if setup.spec.own and is_called_random and not setup.checkpoint:
                _check_is_random(plain, layout)
        _checked[key] = notes
    for note in _checked[key]:
        warn(note)


def _check_is_random(setup: ModelSetup, layout: Layout) -> None:
    """A row that is called random must not hold weights that the model's own code has loaded."""
    one, other = (_construct(setup, layout).parameters() for _ in range(2))
    pairs = [(a, b) for a, b in zip(one, other, strict=True) if not nn.parameter.is_lazy(a)]
    drawn = [(a.numel(), torch.equal(a, b)) for a, b in pairs if a.numel() > 1 and a.std() > 0]
    if sum(size for size, same in drawn if same) > sum(size for size, _ in drawn) / 2:
        raise InputError(
            f"{setup.spec.name} is built with the same weights each time, so they are not random. "
            "If its code loads them, write 'loads_weights: true' in its file, and leave out "
            "`random_weights=True` and `from_scratch=True`. If it sets a seed, remove that."
        )


def _construct(setup: ModelSetup, layout: Layout) -> nn.Module:
    shape = {
        "n_chans": len(layout.channels),
        "n_times": layout.n_times,
        "n_outputs": layout.n_outputs,
    }
    offered = {name: getattr(layout, name) for name in _OFFERED}
    setup = replace(setup, arguments={k: v for k, v in setup.arguments.items() if k != _UNUSED})
    if setup.spec.kind == "encoder":
        return build(setup, {}, shape | offered)
    return build(setup, shape, offered)


def _load(module: nn.Module, setup: ModelSetup, layout: Layout) -> LoadedWeights:
    assert setup.checkpoint
    name = setup.spec.name
    path, origin = setup.checkpoint.fetch(), setup.checkpoint.origin
    what = f"the checkpoint {origin if ':' in origin else path.name} for {name}"
    own = setup.spec.own
    # A pickle may name the classes of the model's own folder, or of the current one.
    code = (own and own.imported_from) or Path.cwd()
    with importing_from(code if setup.checkpoint.is_trusted else None):
        state = read_state(path, what, trusted=setup.checkpoint.is_trusted)
    unused = [
        *_prefixes(getattr(module, _UNUSED, ())),
        *_prefixes(setup.arguments.get(_UNUSED, ())),
    ]
    _materialise(module, layout, name)
    if is_archive(path):
        state = _with_buffers(module, state, read_constants(path, what), setup, layout)
    elif is_script(path):  # Its state has every buffer.
        state = _with_buffers(module, state, state, setup, layout)
    if setup.spec.kind != "encoder":
        return load_state(module, state, what, unused=unused, head=_head(module, setup, layout))
    if "channel_mark" in state:
        loaded = _load_trained(module, state, what, layout)
    else:
        loaded = load_state(pretrained_part(module), state, what, unused=unused)
    if on_pretrained := getattr(module, "on_pretrained", None):
        on_pretrained()
    return loaded


def _with_buffers(
    module: nn.Module, state: StateDict, constants: StateDict, setup: ModelSetup, layout: Layout
) -> StateDict:
    """Return the state, with those of a file's ``constants`` that the module keeps in its own.

    It computes its other buffers for its channels and window, which fails only if it draws them.
    """
    kept, buffers = module.state_dict(), dict(module.named_buffers())

    def is_called(key: str, name: str) -> bool:
        return f".{key}".endswith(f".{name}") or f".{name}".endswith(f".{key}")

    pairs = [(key, name) for key in constants for name in buffers if is_called(key, name)]
    wanted = {key for key, name in pairs if name in kept}
    unsaved = {name: constants[key] for key, name in pairs if key not in wanted}
    changed = differing(unsaved, buffers)
    if changed:
        with torch.random.fork_rng(devices=[]):
            again = dict(_construct(setup, layout).named_buffers())
        drawn = differing({name: buffers[name] for name in changed}, again)
        if drawn:
            raise InputError(
                f"{setup.spec.name} draws {listing(drawn, limit=3)} anew, so the checkpoint's "
                "weights would not fit. Register that buffer without persistent=False, and the "
                "checkpoint's values are loaded."
            )
    computed = {key for key, _ in pairs} - wanted
    state = state | {key: constants[key] for key in wanted}
    return {key: tensor for key, tensor in state.items() if key not in computed}


def _load_trained(encoder: nn.Module, state: StateDict, what: str, layout: Layout) -> LoadedWeights:
    """Take the encoder out of a model that cortally trained, and leave its pooling and head.

    What the encoder trained besides its pretrained part is taken only for the same channels.
    """
    part = pretrained_part(encoder)
    of_encoder = {
        k.removeprefix("encoder."): v
        for k, v in without_lora(state).items()
        if k.startswith("encoder.")
    }
    left = [key for key in state if not key.startswith("encoder.")]
    if part is encoder:
        return replace(load_state(encoder, of_encoder, what), unused=left)
    prefix = f"{encoder.pretrained_part}."
    inside = {key: tensor for key, tensor in of_encoder.items() if key.startswith(prefix)}
    loaded = load_state(part, inside, what)
    same_channels = torch.equal(state["channel_mark"], channel_mark(layout))
    trained = {k: p for k, p in encoder.named_parameters() if not k.startswith(prefix)}
    if not (
        same_channels
        and all(k in of_encoder and of_encoder[k].shape == p.shape for k, p in trained.items())
    ):
        trained = {}
    encoder.load_state_dict({key: of_encoder[key] for key in trained}, strict=False)
    left += [f"encoder.{key}" for key in of_encoder if key not in inside and key not in trained]
    return LoadedWeights(loaded.n_parameters + sum(p.numel() for p in trained.values()), left)


def _head(module: nn.Module, setup: ModelSetup, layout: Layout) -> set[str]:
    """Return the keys of the layers whose shape depends on the number of outputs."""
    wider = replace(layout, n_outputs=layout.n_outputs + 1)
    with torch.random.fork_rng(devices=[]):
        other = _construct(setup, wider)
        _materialise(other, wider, setup.spec.name)
    shapes, wider_shapes = _shapes(module), _shapes(other)
    layers = {key.rpartition(".")[0] for key in shapes if shapes[key] != wider_shapes.get(key)}
    return {
        key
        for key in shapes
        if key.rpartition(".")[0] in layers - {""} or shapes[key] != wider_shapes.get(key)
    }


def _shapes(module: nn.Module) -> dict[str, torch.Size]:
    return {key: t.shape for key, t in module.state_dict().items() if isinstance(t, Tensor)}


def _materialise(module: nn.Module, layout: Layout, name: str) -> None:
    """Lazy layers have no shape before their first call."""
    if any(map(nn.parameter.is_lazy, module.parameters())):
        try_on_noise(module, layout, name)


def _prefixes(given: Any) -> list[str]:
    return [str(prefix) for prefix in (given if isinstance(given, list | tuple) else [given])]


def _warn_of_channels(name: str, about: dict[str, Any]) -> None:
    report = about.get("channels", {})
    remedy = "Give them their names of the 10-20 system, or give the dataset a 'montage'."
    dropped = report.get("dropped")
    if dropped:
        warn(
            f"{name} leaves out {counted(len(dropped), 'channel')} that it does not know: "
            f"{listing(dropped)}. {remedy}"
        )
    unplaced = report.get("unplaced")
    if unplaced:
        warn(f"{name} has no position for the channels {listing(unplaced)}. {remedy}")
    filled = report.get("filled", ())
    if len(filled) > len(report.get("matched", ())) + len(report.get("renamed", ())):
        warn(
            f"The dataset lacks most of the channels that {name} was pretrained on: "
            f"{listing(filled)}. Its channel adapter has to learn to make them."
        )
