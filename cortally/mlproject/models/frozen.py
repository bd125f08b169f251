"""Encoders that nothing trains: their layers, and whether seeds change their features.

Building one takes longer than solving the head of ``ridge_probe``, so it is kept for all its
layers, folds and fractions.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from cortally.base.hashing import hash_array, hash_json
from cortally.base.notes import collect_notes
from cortally.catalog import ModelSetup
from cortally.catalog.pretrained import RIDGE_PROBE, Layer
from cortally.mlproject.models.adapted import Adapted
from cortally.mlproject.models.building import BuiltNetwork, build_network
from cortally.mlproject.models.fit import Layout
from cortally.mlproject.models.layer_axes import find_layers
from cortally.mlproject.models.randomness import seeded
from cortally.mlproject.options import FIRST_SEED
from cortally.tracking.schema import SHARE_LOADED

_MOST_BYTES_KEPT = 2**28
_CPU = torch.device("cpu")
# The latest is last, and is kept whatever its size.
_kept: dict[str, BuiltNetwork] = {}
_is_seedless: dict[tuple[str, str | None], bool] = {}
_layers: dict[tuple[str, ...], tuple[Layer, ...]] = {}


def frozen_network(setup: ModelSetup, layout: Layout, seed: int) -> BuiltNetwork:
    """Return what ``build_network`` does under this seed. Only its head is the caller's own."""
    assert setup.adaptation
    built = _built(setup, layout, seed)
    module = Adapted(
        built.module.get_submodule("encoder"), setup.adaptation, layout, setup.spec.name
    )
    about = built.about | {"adaptation": module.way.model_dump(), "tokens": [*module.trial.shape]}
    usage = dict(built.usage)
    if SHARE_LOADED in usage:
        usage[SHARE_LOADED] *= _n_parameters(built.module) / _n_parameters(module)
    return BuiltNetwork(module, usage, about)


def has_seedless_features(setup: ModelSetup, layout: Layout) -> bool:
    """Whether the encoder gives the same features under two seeds.

    It does not if its weights are random, or if its checkpoint leaves out a part that is.
    """
    assert setup.adaptation
    way, key = setup.adaptation, _key(setup, layout, None)
    layers = way.read_together
    names = [layer and layer.name for layer in layers]
    if any((key, name) not in _is_seedless for name in names):
        trials = []
        for seed in (FIRST_SEED + 1, FIRST_SEED):
            with collect_notes(quiet=True), seeded(seed, _CPU):
                module = _built(setup, layout, seed).module
                assert isinstance(module, Adapted)
                trials.append(module.trials(layers) if way.layer else [module.trial])
        for name, one, other in zip(names, *trials, strict=True):
            _is_seedless[key, name] = torch.equal(one, other)
    return _is_seedless[key, way.layer and way.layer.name]


def encoder_layers(setup: ModelSetup, layout: Layout, words: Sequence[str]) -> tuple[Layer, ...]:
    """Return the layers that the words mean. They are the same for any weights."""
    plain = replace(setup, checkpoint=None, adaptation=RIDGE_PROBE)
    key = (_key(plain, layout, None), *words)
    if key not in _layers:
        with collect_notes(quiet=True), seeded(FIRST_SEED, _CPU):
            encoder = build_network(plain, layout).module.get_submodule("encoder")
            shape = len(layout.channels), layout.n_times
            _layers[key] = tuple(find_layers(encoder, words, shape, setup.spec.name))
    return _layers[key]


def _built(setup: ModelSetup, layout: Layout, seed: int) -> BuiltNetwork:
    key = _key(setup, layout, seed)
    built = _kept.pop(key, None)
    if built is None:
        with seeded(seed, _CPU):
            built = build_network(_of_all_layers(setup), layout)
    _kept[key] = built
    while len(_kept) > 1 and _bytes_kept() > _MOST_BYTES_KEPT:
        del _kept[next(iter(_kept))]
    built.module.cpu()
    return built


def _of_all_layers(setup: ModelSetup) -> ModelSetup:
    way = setup.adaptation and setup.adaptation.model_copy(update={"layer": None, "together": ()})
    return replace(setup, label=None, recipe=None, tuning=None, adaptation=way)


def _key(setup: ModelSetup, layout: Layout, seed: int | None) -> str:
    described = vars(layout) | {"positions": hash_array(np.asarray(layout.positions))}
    return hash_json([_of_all_layers(setup).identity(), described, seed])


def _n_parameters(module: torch.nn.Module) -> int:
    return sum(weights.numel() for weights in module.parameters())


def _bytes_kept() -> int:
    return sum(weights.nbytes for built in _kept.values() for weights in built.module.parameters())
