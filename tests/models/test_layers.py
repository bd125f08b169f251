"""Which layers some words mean, how each is pooled, and that one forward pass serves all."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import save_model
from torch import nn
from torch.nn import functional

from cortally import InputError
from cortally.catalog import ModelSpec
from cortally.catalog.pretrained import PRESETS
from cortally.mlproject.adaptations import check_presets
from cortally.mlproject.models import fit_model
from cortally.mlproject.models.adapted import Adapted
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.features import CachedFeatures
from cortally.mlproject.models.fit import Layout
from cortally.mlproject.models.frozen import encoder_layers
from cortally.mlproject.models.layer_axes import find_layers
from tests.encoders import SMALL, Patches, layout_of, noise, setup_of
from tests.models.test_programs import Transformer, exported, loaded
from tests.planted import changed, planted

pytestmark = pytest.mark.quick

OWN = ModelSpec(name="own", kind="encoder", factory="tests.encoders:Patches")
WINDOWS = changed(planted("multiclass", n_windows=100), identity="planted")
# As many channels as samples, filters and units, so that no shape tells them apart.
SQUARE = layout_of(list("ABCD"), n_times=4)
CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path / "cache"))
    torch.manual_seed(0)
    return tmp_path / "cache"


class Made(nn.Module):
    """A module of some parts and a function of itself and its input."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, x):
        return self.function(self, x)


def found(encoder, *words, layout=SQUARE):
    return find_layers(encoder, words, (len(layout.channels), layout.n_times), "it")


def names(encoder, *words):
    return [layer.name for layer in found(encoder, *words)]


def pooled(encoder, layers, x, layout=SQUARE):
    way = PRESETS["ridge_probe"].model_copy(update={"layer": layers[0]})
    return [mean[:, 0] for mean in Adapted(encoder, way, layout, "it").features_of(x, layers)]


def linear():
    return nn.Linear(4, 4)


def conv():
    return nn.Conv1d(4, 4, 1)


def block():
    return nn.Sequential(linear(), nn.GELU(), linear())


def normed(x):
    return (x - x.mean(-1, keepdim=True)) / x.std(-1, keepdim=True)


LAID_OUT = {
    "tokens": (linear, lambda f, x: f(x), lambda y: y.mean(1)),
    "filters": (conv, lambda f, x: f(x).relu_(), lambda y: y.mean(2)),
    "filters last": (conv, lambda f, x: f(x).mT.contiguous(), lambda y: y.mean(1)),
    "tokens last": (linear, lambda f, x: f(x).mT + x, lambda y: y.mean(2)),
    "time first": (linear, lambda f, x: f(x.transpose(0, 1)), lambda y: y.mean(0)),
    "tuple": (lambda: nn.GRU(4, 4), lambda f, x: f(x.transpose(0, 1)), lambda y: y[0].mean(0)),
    "mapping": (linear, lambda f, x: {"loss": None, "z": f(x)}, lambda y: y["z"].mean(1)),
    "images": (lambda: nn.Conv2d(1, 4, 1), lambda f, x: f(x[:, None]), lambda y: y.mean((2, 3))),
    "heads": (
        linear,
        lambda f, x: f(x).unflatten(2, (2, 2)).transpose(1, 2),
        lambda y: y.mean(2).flatten(1),
    ),
    "gated": (conv, lambda f, x: functional.glu(f(x), 1), lambda y: y.mean(2)),
    "folded": (linear, lambda f, x: f(x.flatten(0, 1)), lambda y: y.view(-1, 4, 4).mean(1)),
    "interleaved": (
        linear,
        lambda f, x: f(x.transpose(0, 1).flatten(0, 1)),
        lambda y: y.view(4, -1, 4).mean(0),
    ),
    "flat": (conv, lambda f, x: f(x).flatten(1), lambda y: y),
}


@pytest.mark.parametrize("name", LAID_OUT)
def test_a_layer_is_averaged_over_all_but_its_windows_and_features(name):
    make, function, expected = LAID_OUT[name]
    layer = Made(lambda m, x: function(m.part, x), part=make())
    encoder = Made(lambda m, x: (m.layer(x), x)[1], layer=layer)
    x = noise(SQUARE, n_windows=4)
    (features,) = pooled(encoder, found(encoder, "layer"), x)
    torch.testing.assert_close(features, expected(layer(x)))


def test_a_later_change_in_place_does_not_reach_a_layers_tokens():
    encoder, x = nn.Sequential(linear(), nn.ReLU(inplace=True)), noise(SQUARE)
    way = PRESETS["linear_probe_flatten"].model_copy(update={"layer": found(encoder, "0")[0]})
    torch.testing.assert_close(Adapted(encoder, way, SQUARE, "it").features(x), encoder[0](x))


def test_a_block_that_is_a_list_gives_the_sum_that_its_loop_makes():
    def loop(module, x, depth=None):
        for first, second in module.blocks[:depth]:
            x = x + first(x)
            x = x + second(x)
        return x

    blocks = nn.ModuleList(nn.ModuleList([block(), block()]) for _ in range(2))
    encoder, x = Made(loop, blocks=blocks), noise(SQUARE)
    expected = [loop(encoder, x, depth).mean(1) for depth in (1, 2)]
    torch.testing.assert_close(pooled(encoder, found(encoder, "all"), x), expected)


def test_all_and_patterns_give_blocks_in_the_order_of_the_forward_pass():
    def backwards(module, x):
        for one in reversed(module.blocks):
            x = one(x)
        return module.norm(x)

    stack = nn.ModuleList(block() for _ in range(4))
    encoder = Made(backwards, norm=nn.LayerNorm(4), blocks=stack, unused=block())
    in_order = [f"blocks.{number}" for number in reversed(range(4))]
    assert names(encoder, "all") == names(encoder, "blocks.*") == in_order
    assert names(encoder, "norm", "blocks.[12].2", "blocks.1.2") == [
        *("blocks.2.2", "blocks.1.2", "norm")
    ]
    depths = [layer.depth for layer in found(encoder, "all", "norm")]
    assert depths == sorted(set(depths))
    assert found(encoder, "blocks.2")[0].depth == depths[1]


def test_all_finds_the_blocks_of_other_architectures():
    layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
    transformer = nn.Sequential(linear(), nn.TransformerEncoder(layer, 2), nn.LayerNorm(4))
    assert names(transformer, "all") == ["1.layers.0", "1.layers.1"]
    flat = nn.Sequential(nn.BatchNorm1d(4), conv(), nn.BatchNorm1d(4), nn.ELU(), conv(), nn.ELU())
    assert names(Made(lambda m, x: m.body(x).mT, body=flat), "all") == ["body.3", "body.5"]
    stages = Made(lambda m, x: m.stage2(m.stage1(x)), stage1=block(), stage2=block())
    assert names(stages, "all") == ["stage1", "stage2"]


def test_what_cannot_be_read_is_refused():
    def forward(module, x):
        module.positions(torch.ones(4, 4)), module.codes(x), module.mixed(x)
        return module.once(module.twice(module.twice(x)))

    parts = {name: linear() for name in ("once", "twice", "unused", "positions")}
    parts |= {"codes": Made(lambda _, x: x.argmax(1)), "mixed": Made(lambda _, x: x @ x.mT)}
    encoder = Made(forward, **parts)
    assert names(encoder, "once") == ["once"]
    for word, phrase in {
        "twice": "has 2 outputs, since it is called again",
        "unused": "is never called",
        "positions": r"gives \(4, 4\) for 3 windows, and no axis .* the windows'",
        "mixed": "no axis of that is clearly the features'",
        "codes": "no plain tensor of real numbers",
        "onse": "Did you mean 'once'",
        "once.*": "No layer of it matches",
    }.items():
        with pytest.raises(InputError, match=phrase):
            found(encoder, word)
    with pytest.raises(InputError, match="101 layers of it, and the limit is 100"):
        found(nn.Sequential(*(linear() for _ in range(101))), "all")
    with pytest.raises(InputError, match="calls no layers of its own"):
        found(nn.Flatten(), "all")


def test_layers_need_an_encoder_and_a_probe():
    check_presets([OWN], ["attentive_probe", "ridge_probe"], ["all"])
    check_presets([OWN], [], ["all"])
    with pytest.raises(InputError, match=r"lpft_mean trains it\. .* among linear_probe_mean"):
        check_presets([OWN], ["ridge_probe", "lpft_mean"], ["all"])
    with pytest.raises(InputError, match="`layers` probes a pretrained encoder, and none"):
        check_presets([OWN.model_copy(update={"kind": "network"})], [], ["all"])


@pytest.mark.slow
@pytest.mark.parametrize("name", SMALL)
def test_the_last_block_of_a_foundation_model_leads_to_its_output(name):
    setup, layout = setup_of(name, "ridge_probe", arguments={"depth": 2}), layout_of()
    layers = encoder_layers(setup, layout, ["all"])
    assert [layer.name[-2:] for layer in layers[-2:]] == [".0", ".1"]
    module = build_network(setup, layout).module
    way = module.way.model_copy(update={"pooling": "flatten"})
    tokens, output = Adapted(module.encoder, way, layout, name).features_of(
        noise(layout), [layers[-1], None]
    )
    if name == "biot":
        tokens = tokens.mean(dim=1, keepdim=True)
    elif name == "bendr":
        tokens = module.encoder.backbone.contextualizer.output_layer(tokens.mT).mT
    # All that is left is a layer norm, whose weights are as they start.
    torch.testing.assert_close(normed(tokens), normed(output), atol=1e-3, rtol=0)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("n_windows", "is_free"),
    [
        (2, True),
        pytest.param(1, False, marks=pytest.mark.slow),
        pytest.param(3, False, marks=pytest.mark.slow),
    ],
)
def test_an_exported_program_has_the_layers_of_its_module(tmp_path, n_windows, is_free):
    """A program for a fixed number of windows takes them in batches of that size."""
    module, layout = Transformer().eval(), layout_of(list("ABC"), n_times=32)
    program = loaded(exported(module, tmp_path, None if is_free else {}, n_windows))
    layers = [found(one, "all", "embed.1", layout=layout) for one in (program, module)]
    assert [layer.name for layer in layers[0]] == ["embed.1", "blocks.0", "blocks.1"]
    for x in (noise(layout, 4), noise(layout, 1)):
        ours, expected = map(partial(pooled, x=x, layout=layout), (program, module), layers)
        torch.testing.assert_close(ours, expected)


def test_layers_that_only_a_checkpoint_brings_to_life_are_found(tmp_path):
    spec = ModelSpec(name="silent", kind="encoder", factory=f"{__name__}:silent")
    with pytest.raises(InputError, match="no axis of that is clearly the windows'"):
        encoder_layers(setup_of(spec, "ridge_probe"), SQUARE, ["0"])
    save_model(nn.Sequential(linear()), tmp_path / "trained.safetensors")
    setup = setup_of(spec, "ridge_probe", tmp_path / "trained.safetensors")
    assert encoder_layers(setup, SQUARE, ["0"])[0].feature_axes == (3,)


def silent():
    encoder = nn.Sequential(linear())
    nn.init.zeros_(encoder[0].weight)
    return encoder


def on_each_layer(preset):
    setup = setup_of(OWN, preset)
    layers = encoder_layers(setup, Layout.of(WINDOWS), ["all"])
    assert [layer.name for layer in layers] == ["embed", "layer"]
    updates = ({"layer": layer, "together": layers} for layer in layers)
    return [replace(setup, adaptation=setup.adaptation.model_copy(update=u)) for u in updates]


@pytest.mark.parametrize("preset", [name for name, way in PRESETS.items() if way.trains == "head"])
def test_one_forward_pass_serves_all_layers_of_every_probe(preset):
    setups = on_each_layer(preset)
    Patches.n_seen = 0
    fits = [fit_model(setup, WINDOWS, 33, lambda *_: None) for setup in setups]
    assert 100 < Patches.n_seen < 110  # A few windows are noise.
    for setup, fit in zip(setups, fits, strict=True):
        uncached = fit_model(setup, WINDOWS, 33, lambda *_: None, fast=False)
        np.testing.assert_allclose(fit.test.y_score, uncached.test.y_score, atol=1e-3)
    whole = fit_model(setup_of(OWN, preset), WINDOWS, 33, lambda *_: None)
    np.testing.assert_allclose(fits[1].test.y_score, whole.test.y_score, atol=1e-3)
    assert not np.allclose(fits[0].test.y_score, whole.test.y_score, atol=1e-3)


def features_of(setups):
    made = []
    for setup in setups:
        torch.manual_seed(0)
        made.append(
            CachedFeatures(build_network(setup, Layout.of(WINDOWS)).module, setup, WINDOWS, CPU)
        )
    Patches.n_seen = 0
    return made


def test_runs_that_start_at_once_wait_for_one_pass(monkeypatch):
    monkeypatch.setattr("cortally.mlproject.models.features._WINDOWS_PER_ENTRY", 40)
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(CachedFeatures.prepare, features_of(on_each_layer("ridge_probe"))))
    assert 100 < Patches.n_seen < 110


def test_a_pass_that_fails_leaves_nothing(cache, monkeypatch):
    features, forward = features_of(on_each_layer("ridge_probe"))[0], Patches.forward
    monkeypatch.setattr(Patches, "forward", lambda m, x: forward(m, x) if m.n_seen < 50 else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        features.prepare()
    assert not list(cache.rglob("array.npy"))


def test_other_layers_are_stored_only_while_there_is_room(cache, monkeypatch):
    one_layer = 100 * 16 * 4
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3 * one_layer))
    assert features_of(on_each_layer("ridge_probe"))[0].prepare()
    assert len(list(cache.rglob("array.npy"))) == 1
