"""Encoders that nothing trains: their layers, and whether seeds change their features.

Building one takes longer than solving the head of ``ridge_probe``, so it is kept for all its
layers, folds and fractions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from cortally.base.hashing import hash_array, hash_json
from cortally.base.notes import collect_notes
from cortally.catalog import ModelSetup
from cortally.catalog.pretrained import RIDGE_PROBE, Adaptation, Layer
from cortally.mlproject.models.adapted import Adapted
from cortally.mlproject.models.building import BuiltNetwork, build_network
from cortally.mlproject.models.fit import Layout
from cortally.mlproject.models.layer_axes import UnclearAxesError, find_layers
from cortally.mlproject.models.randomness import seeded
from cortally.mlproject.options import FIRST_SEED
from cortally.tracking.schema import SHARE_LOADED

_MOST_BYTES_KEPT = 2**28
_CPU = torch.device("cpu")


@dataclass
class _Kept:
    """A network without a layer, and the tokens of the window of noise for those tried so far."""

    built: BuiltNetwork
    module: Adapted
    trials: dict[Layer | None, torch.Tensor]

    def trial(self, way: Adaptation) -> torch.Tensor:
        if way.layer not in self.trials:
            layers = way.read_together
            self.trials |= zip(layers, self.module.trials(layers), strict=True)
        return self.trials[way.layer]

    @property
    def n_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in (*self.module.parameters(), *self.trials.values()))


# The latest is last, and is kept whatever its size.
_kept: dict[str, _Kept] = {}
_is_seedless: dict[tuple[str, Layer | None], bool] = {}
_layers: dict[tuple[str, ...], tuple[Layer, ...]] = {}


def frozen_network(setup: ModelSetup, layout: Layout, seed: int = FIRST_SEED) -> BuiltNetwork:
    """Return what ``build_network`` does under this seed. Only its head is the caller's own."""
    way, kept = setup.adaptation or RIDGE_PROBE, _built(setup, layout, seed)
    with seeded(seed, _CPU):
        module = Adapted(kept.module.encoder, way, layout, setup.spec.name, kept.trial(way))
    about = kept.built.about | {"adaptation": way.model_dump(), "tokens": [*module.trial.shape]}
    usage = dict(kept.built.usage)
    if SHARE_LOADED in usage:
        usage[SHARE_LOADED] *= _n_parameters(kept.module) / _n_parameters(module)
    return BuiltNetwork(module, usage, about)


def has_seedless_features(setup: ModelSetup, layout: Layout) -> bool:
    """Whether the encoder gives the same features under two seeds.

    It does not if its weights are random, or if its checkpoint leaves out a part that is.
    """
    way, key = setup.adaptation or RIDGE_PROBE, _key(setup, layout, None)
    if (key, way.layer) not in _is_seedless:
        trials = []
        for seed, make in ((FIRST_SEED, _built), (FIRST_SEED + 1, _built_anew)):
            with collect_notes(quiet=True), seeded(seed, _CPU):
                kept = make(setup, layout, seed)
                kept.trial(way)
                trials.append(kept.trials)
        for layer in trials[0].keys() & trials[1].keys():
            _is_seedless[key, layer] = torch.equal(trials[0][layer], trials[1][layer])
    return _is_seedless[key, way.layer]


def encoder_layers(setup: ModelSetup, layout: Layout, words: Sequence[str]) -> tuple[Layer, ...]:
    """Return the layers that the words mean. They are the same for any weights."""
    unloaded = replace(setup, checkpoint=None)
    key = (_key(unloaded, layout, None), *words)

    def found(setup: ModelSetup) -> tuple[Layer, ...]:
        with collect_notes(quiet=True), seeded(FIRST_SEED, _CPU):
            encoder = _built_anew(setup, layout, FIRST_SEED).module.encoder
            shape = len(layout.channels), layout.n_times
            return tuple(find_layers(encoder, words, shape, setup.spec.name))

    if key not in _layers:
        try:
            _layers[key] = found(unloaded)  # So a dry run downloads no checkpoint.
        except UnclearAxesError:  # Weights that start as zeros can hide them.
            if not setup.checkpoint:
                raise
            _layers[key] = found(setup)
    return _layers[key]


def _built(setup: ModelSetup, layout: Layout, seed: int) -> _Kept:
    key = _key(setup, layout, seed)
    _kept[key] = kept = _kept.pop(key, None) or _built_anew(setup, layout, seed)
    while len(_kept) > 1 and sum(one.n_bytes for one in _kept.values()) > _MOST_BYTES_KEPT:
        del _kept[next(iter(_kept))]
    kept.module.cpu()
    return kept


def _built_anew(setup: ModelSetup, layout: Layout, seed: int) -> _Kept:
    with seeded(seed, _CPU):
        built = build_network(_of_all_layers(setup), layout)
    assert isinstance(built.module, Adapted)
    return _Kept(built, built.module, {None: built.module.trial})


def _of_all_layers(setup: ModelSetup) -> ModelSetup:
    return replace(setup, label=None, recipe=None, tuning=None, adaptation=RIDGE_PROBE)


def _key(setup: ModelSetup, layout: Layout, seed: int | None) -> str:
    described = vars(layout) | {"positions": hash_array(np.asarray(layout.positions))}
    is_trusted = bool(setup.checkpoint and setup.checkpoint.is_trusted)
    return hash_json([_of_all_layers(setup).identity(), described, is_trusted, seed])


def _n_parameters(module: torch.nn.Module) -> int:
    return sum(weights.numel() for weights in module.parameters())
