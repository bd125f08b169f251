"""Presets, stored features and checkpoint files, on an encoder such as a user would write."""

import argparse
import dataclasses
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file, save_model
from torch import nn

from cortally import InputError
from cortally.base.notes import collect_notes
from cortally.catalog import ModelSpec, read_model, read_task
from cortally.catalog.model import InitialWeights
from cortally.catalog.pretrained import Checkpoint
from cortally.mlproject.adaptations import adapted, check_presets
from cortally.mlproject.models import fit_model
from cortally.mlproject.models.adapted import AttentivePool
from cortally.mlproject.models.building import build_network, check_network
from cortally.mlproject.models.feeds import make_feed
from cortally.mlproject.models.fit import Layout
from cortally.tracking.schema import SHARE_LOADED
from tests.encoders import BANK, SMALL, Patches, layout_of, named, noise, setup_of, write_bank
from tests.planted import changed, planted
from tests.recordings import write_task

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
OWN = ModelSpec(name="own", kind="encoder", factory="tests.encoders:Patches")
WINDOWS = changed(planted("multiclass", n_windows=100), identity="planted")
LAYOUT = Layout.of(WINDOWS)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def weights(tmp_path):
    torch.manual_seed(0)
    save_model(Patches(5), tmp_path / "own.safetensors")
    return tmp_path / "own.safetensors"


def fitted(setup, windows=WINDOWS, seed=33, fast=True):
    """Return the test scores, and how many windows went through the encoder."""
    Patches.n_seen = 0
    if setup.recipe.precision == "auto":  # On a GPU, choosing one would take a batch.
        setup = replace(setup, recipe=setup.recipe.model_copy(update={"precision": "float32"}))
    fit = fit_model(setup, windows, seed, lambda *_: None, fast=fast)
    # One window of noise gives the shape of the tokens.
    return fit.test.y_score, Patches.n_seen - 1


def planned(model, presets, problem=None, start=None):
    problem = problem or read_task("eeg/motor_imagery").problems()[0]
    setup = problem.setup(read_model(model)).starting_from(start or InitialWeights(model))
    return {way.name: way for way in adapted(problem, setup, presets)}


def test_presets_name_their_rows_and_set_the_optimiser_last():
    ways = planned("bendr", ["all"])
    assert len(ways) == len({way.config for way in ways.values()}) == 12
    assert (
        planned("bendr", []) == planned("bendr", ["finetune_mean"] * 2) == {"bendr": ways["bendr"]}
    )
    for name, way in ways.items():
        expected = (5e-4, 0) if "probe" in name or "lora" in name else (1e-5, 0.05)
        assert (way.recipe.lr, way.recipe.weight_decay, way.recipe.clip_norm) == (*expected, 0.5)
    assert [*planned("luna", ["lpft_mean"], start=InitialWeights("luna-random"))] == [
        "luna-random+lpft_mean"
    ]
    assert [*planned("eegnet", ["all"])] == ["eegnet"]


def test_presets_that_cannot_be_meant_are_refused():
    with pytest.raises(InputError, match="Did you mean 'linear_probe_mean'"):
        check_presets([OWN], ["linear-probe-mean"])
    with pytest.raises(InputError, match="none of the models is one"):
        check_presets([read_model("eegnet")], ["all"])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bendr", (256, None, None, None, None, 1, None)),
        ("biot", (200, None, None, None, None, 1, None)),
        ("labram", (200, 0.1, 75, (50,), None, 1e4, None)),
        ("cbramod", (200, 0.3, 75, (60,), None, 1e4, None)),
        ("luna", (256, 0.1, 75, (50, 60), None, 1, None)),
        ("reve", (200, 0.5, 99.5, None, "standard", 1, 15)),
    ],
)
def test_a_models_preprocessing_wins_over_the_tasks(tmp_path, name, expected):
    keys = ("sfreq", "highpass", "lowpass", "notch", "scaler", "factor", "clamp")
    theirs = dict(zip(keys, (90, 4, 30, 17, "robust", 5, 3), strict=True))
    (problem,) = read_task(write_task(tmp_path / "task.yaml", preprocessing=theirs)).problems()
    used = problem.preprocessing(read_model(name))
    assert (*(getattr(used, key) for key in keys), used.baseline) == (*expected, False)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"dataset": {"preprocessing": {"sfreq": 100}}}, "labram expects sfreq=200"),
        ({"modality": "meg"}, "leaves MEG near zero"),
        ({"training": {"max_epochs": 3}}, "trains only the head for 3 epochs"),
    ],
)
def test_settings_that_undo_a_model_or_preset_are_warned_of(tmp_path, settings, phrase):
    (problem,) = read_task(write_task(tmp_path / "task.yaml", **settings)).problems()
    with collect_notes(quiet=True) as notes:
        planned("labram", ["lpft_mean"], problem)
    assert [phrase in note for note in notes] == [True]


def test_another_bank_of_positions_makes_other_runs(tmp_path, monkeypatch):
    start, configs = InitialWeights("reve", Checkpoint("0" * 64, tmp_path.absolute)), []
    for bank in (BANK, dict(reversed(BANK.items())), BANK | {"C3": [0, 0, 1]}):
        monkeypatch.setenv("REVE_POSITIONS_PATH", write_bank(tmp_path, bank))
        configs.append(planned("reve", [], start=start)["reve"].config)
    assert configs[0] == configs[1] != configs[2]
    write_bank(tmp_path, {"C3": [0, 0]})
    with pytest.raises(InputError, match=r"does not map each name to \[x, y, z\]"):
        planned("reve", [], start=start)


@pytest.mark.parametrize(("width", "n_heads"), [(200, 8), (12, 4), (7, 1)])
def test_attentive_pooling_is_pytorchs_attention(width, n_heads):
    pool, tokens = AttentivePool(width).double(), torch.randn(3, 9, width).double()
    nn.init.normal_(pool.attention.in_proj_bias)
    expected = pool.attention(pool.query.expand(3, 1, -1), tokens, tokens)[0][:, 0]
    torch.testing.assert_close(pool(tokens), expected)
    assert pool.attention.num_heads == n_heads


@pytest.mark.parametrize(
    "preset", ["linear_probe_flatten", "attentive_probe", "lora_r4_attentive", "lpft_mean"]
)
def test_a_users_encoder_learns_under_each_kind_of_preset(weights, preset):
    scores, _ = fitted(setup_of(OWN, preset, weights, max_epochs=6))
    assert (scores.argmax(1) == WINDOWS.targets[WINDOWS.split.test]).mean() >= 0.8


@pytest.mark.parametrize("preset", ["linear_probe_mean", "lora_r4_flatten"])
def test_a_frozen_encoder_keeps_its_normalisation_statistics(preset):
    module = build_network(setup_of(OWN, preset), LAYOUT).module
    module.train()(noise(LAYOUT) + 5)
    assert not module.encoder.norm.running_mean.any()
    dropouts = [m.training for name, m in module.named_modules() if "lora_dropout." in name]
    assert dropouts == ([True] if "lora" in preset else [])


@torch.no_grad()
def test_lora_reaches_every_layer_on_pytorchs_fast_path():
    module = build_network(setup_of(OWN, "lora_r4_flatten"), LAYOUT).module.to(DEVICE).eval()
    x = noise(LAYOUT).to(DEVICE)
    plain, ups = module(x), [p for key, p in module.named_parameters() if "lora_B" in key]
    assert len(ups) == 5
    for up in ups:
        up.normal_()
        assert not torch.allclose(module(x), plain, atol=1e-3)
        up.zero_()


def test_an_encoder_that_breaks_the_contract_is_refused(monkeypatch):
    monkeypatch.setattr(Patches, "lora_targets", ["linear_1"], raising=False)
    with pytest.raises(InputError, match=r"Unknown layer 'linear_1'\. Did you mean"):
        build_network(setup_of(OWN, "lora_r4_flatten"), LAYOUT)
    with pytest.raises(InputError, match="fails on a window of 5 channels and 3 samples"):
        check_network(setup_of(OWN), layout_of(n_times=3))
    monkeypatch.setattr(Patches, "forward", lambda self, x: {"tokens": x})
    with pytest.raises(InputError, match="gives dict for a batch of one window"):
        build_network(setup_of(OWN), LAYOUT)


@pytest.mark.parametrize("preset", ["linear_probe_mean", "linear_probe_flatten", "attentive_probe"])
def test_stored_features_give_the_uncached_result(weights, preset):
    setup = setup_of(OWN, preset, weights, max_epochs=3)
    expected, n_seen = fitted(setup, fast=False)
    assert n_seen == 3 * 80 + 40
    made, reused = fitted(setup), fitted(setup)
    assert (made[1], reused[1]) == (100, 0)
    np.testing.assert_array_equal(made[0], reused[0])
    np.testing.assert_allclose(made[0], expected, atol=1e-4)
    unnamed, n_seen = fitted(setup, changed(WINDOWS, identity=None))
    np.testing.assert_array_equal(unnamed, made[0])
    assert n_seen == 100


def test_features_are_shared_by_seeds_folds_and_trials(weights):
    setup, split = setup_of(OWN, "attentive_probe", weights), WINDOWS.split
    trial = changed(WINDOWS, split=dataclasses.replace(split, test=split.test[:0]))
    module = build_network(setup, LAYOUT).module.to(DEVICE)
    Patches.n_seen, state = 0, torch.get_rng_state()
    with torch.autocast(DEVICE.type, torch.bfloat16):
        make_feed(module, setup, trial, DEVICE, fast=True)
    assert Patches.n_seen == 80
    assert torch.equal(torch.get_rng_state(), state)
    scores, n_seen = fitted(setup)
    assert n_seen == 20
    np.testing.assert_allclose(scores, fitted(setup, fast=False)[0], atol=1e-4)
    fold = changed(WINDOWS, split=dataclasses.replace(split, val=split.test, test=split.val))
    assert fitted(setup_of(OWN, "linear_probe_flatten", weights, lr=0.1), fold, seed=34)[1] == 0


def test_features_are_not_reused_after_any_change(weights, tmp_path, cache, monkeypatch):
    setup = setup_of(OWN, "linear_probe_mean", weights)
    fitted(setup)
    save_model(Patches(5), tmp_path / "later")
    for other in (
        setup_of(OWN, "linear_probe_mean", tmp_path / "later"),
        setup_of(OWN, "linear_probe_flatten", weights),
        setup_of(OWN, "linear_probe_mean", weights, {"dropout": 0.2}),
        setup_of(OWN.model_copy(update={"version": "2"}), "linear_probe_mean", weights),
    ):
        assert fitted(other)[1] == 100
    assert fitted(setup, changed(WINDOWS, identity="filtered"))[1] == 100
    random = setup_of(OWN, "linear_probe_mean")
    assert [fitted(random, seed=seed)[1] for seed in (33, 34, 33)] == [100, 100, 0]
    for path in cache.rglob("array.npy"):
        path.write_bytes(path.read_bytes()[:-4])
    assert [fitted(setup)[1] for _ in range(2)] == [100, 0]
    before = Patches.forward
    monkeypatch.setattr(Patches, "forward", lambda self, x: before(self, -x))
    assert [fitted(setup)[1] for _ in range(2)] == [100, 0]


def test_features_that_would_fill_the_disk_are_not_stored(weights, cache, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with collect_notes(quiet=True) as notes:
        assert fitted(setup_of(OWN, "linear_probe_mean", weights))[1] == 80 + 40
    assert "every epoch computes them again" in notes[0]
    assert not list(cache.rglob("array.npy"))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda state: state,
        lambda state: {f"module.{key}": tensor for key, tensor in state.items()},
        lambda state: {
            "epoch": 3,
            "optimizer_states": [{"step": torch.ones(1)}],
            "state_dict": {f"model._orig_mod.{key}": tensor for key, tensor in state.items()},
        },
        lambda state: {"model": {k: v.double() for k, v in state.items()}, "loss": torch.ones(1)},
    ],
    ids=["plain", "parallel", "lightning", "doubles"],
)
def test_pytorchs_files_are_read_as_people_save_them(tmp_path, wrap):
    source = Patches(5).eval()
    torch.save(wrap(source.state_dict()), tmp_path / "saved.ckpt")
    module = build_network(setup_of(OWN, path=tmp_path / "saved.ckpt"), LAYOUT).module.eval()
    assert torch.equal(module.encoder(noise(LAYOUT)), source(noise(LAYOUT)))


def test_a_second_network_in_the_file_has_to_be_declared(tmp_path):
    pair, path = nn.ModuleDict({"student": Patches(5), "teacher": Patches(5)}), tmp_path / "pair.pt"
    torch.save(pair.state_dict(), path)
    with pytest.raises(InputError, match=r"unknown to the model \(teacher.*unused_keys"):
        build_network(setup_of(OWN, path=path), LAYOUT)
    built = build_network(setup_of(OWN, path=path, arguments={"unused_keys": "student"}), LAYOUT)
    assert torch.equal(built.module.encoder.embed.weight, pair.teacher.embed.weight)


def test_files_that_hold_no_weights_are_refused(weights, tmp_path):
    path = tmp_path / "bad.pt"
    for write, phrase in [
        (
            lambda: torch.save({"settings": argparse.Namespace()}, path),
            "no named tensors",
        ),
        (lambda: torch.save(Patches(5), path), "it is a pickled model"),
        (lambda: torch.save([1, 2], path), "no named tensors"),
        (lambda: path.write_bytes(weights.read_bytes()[:-9]), "Cannot read the checkpoint bad.pt"),
        (lambda: path.write_text("version https://git-lfs"), "Cannot read the checkpoint bad.pt"),
        (lambda: path.write_text(""), "Cannot read the checkpoint bad.pt"),
    ]:
        write()
        with pytest.raises(InputError, match=phrase):
            check_network(setup_of(OWN, path=path), LAYOUT)


def test_a_module_that_ignores_its_weights_is_caught(weights, monkeypatch):
    monkeypatch.setattr(Patches, "load_state_dict", lambda *_, **__: None)
    with pytest.raises(InputError, match="not equal to the file's after loading"):
        build_network(setup_of(OWN, path=weights), LAYOUT)


def test_a_network_takes_a_checkpoint_with_or_without_its_head(tmp_path):
    source, path = build_network(setup_of("eegnet"), LAYOUT).module.eval(), tmp_path / "eegnet"
    save_file(source.state_dict(), path)
    same = build_network(setup_of("eegnet", path=path), LAYOUT)
    assert torch.equal(same.module.eval()(noise(LAYOUT)), source(noise(LAYOUT)))
    assert same.usage[SHARE_LOADED] == 1
    other = build_network(setup_of("eegnet", path=path), layout_of(n_times=96, n_outputs=2))
    assert torch.equal(other.module.conv_temporal.weight, source.conv_temporal.weight)
    # 16 filters at 3 points in time, for 2 classes.
    n_parameters = sum(parameter.numel() for parameter in other.module.parameters())
    assert other.usage[SHARE_LOADED] == (n_parameters - 2 * (16 * 3 + 1)) / n_parameters
    with pytest.raises(InputError, match=r"of another shape \(conv_spatial"):
        check_network(setup_of("eegnet", path=path), layout_of(["C3"], 48))


def test_a_network_is_checked_once(weights):
    Patches.n_seen, state = 0, torch.get_rng_state()
    for preset in ("finetune_mean", "attentive_probe", "finetune_mean"):
        check_network(setup_of(OWN, preset, weights), layout_of(n_times=56))
    assert Patches.n_seen == 1
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("preset", ["finetune_attentive", "lora_r4_flatten"])
def test_each_encoder_trains_in_bfloat16(name, preset):
    setup = setup_of(name, preset, precision="bfloat16")
    result = fit_model(setup, named(planted("multiclass", 400, 20)), 33, lambda *_: None)
    assert result.precision == "bfloat16"
    np.testing.assert_allclose(result.test.y_score.sum(axis=1), 1, rtol=1e-5)


SHORT_OF_MEMORY = """
import pathlib, psutil, resource, sys
from cortally.mlproject.models.state_dicts import read_state

limit = psutil.Process().memory_info().vms + 2**24
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
for path in sys.argv[1:]:
    try:
        print(*read_state(pathlib.Path(path), "it"))
    except MemoryError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
def test_a_lack_of_memory_is_not_blamed_on_the_file(tmp_path):
    paths = [tmp_path / name for name in ("large.pt", "large.safetensors", "small.pt")]
    for path, save, size in zip(
        paths, (torch.save, save_file, torch.save), (24, 24, 4), strict=True
    ):
        save({"weight": torch.zeros(2**size)}, path)
    *large, small = subprocess.check_output(
        [sys.executable, "-c", SHORT_OF_MEMORY, *paths], text=True
    ).splitlines()
    assert [line.partition(":")[0] for line in large] == [
        "There is too little memory to read it"
    ] * 2
    assert "ulimit -v" in large[0]
    assert small == "weight"
