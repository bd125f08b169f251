"""The six foundation models: their sizes, inputs, checkpoints and adaptations."""

import dataclasses
import pkgutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from cortally import InputError
from cortally.catalog import read_model
from cortally.catalog.pretrained import PRESETS
from cortally.mlproject.models import fit_model
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.foundation.arguments import read_bank
from cortally.tracking.schema import SHARE_LOADED
from tests.encoders import BANK, SMALL, layout_of, named, noise, setup_of, stock, write_bank
from tests.planted import KINDS, planted

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
LAYOUT = layout_of()
X = noise(LAYOUT)
each_model = pytest.mark.parametrize("name", SMALL)


@pytest.fixture(scope="module", autouse=True)
def bank(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REVE_POSITIONS_PATH", write_bank(tmp_path_factory.mktemp("bank")))
        yield


@pytest.fixture(scope="module")
def published(tmp_path_factory, bank):
    """For each name, braindecode's model and the file that braindecode saves it as."""
    found = {}
    torch.manual_seed(0)
    for name in SMALL:
        model, folder = stock(name), tmp_path_factory.mktemp(name)
        model.save_pretrained(folder)
        found[name] = model, folder / "model.safetensors"
    return found


def network(name, preset="finetune_mean", path=None, layout=LAYOUT, seed=0):
    torch.manual_seed(seed)
    return build_network(setup_of(name, preset, path), layout).module


def trained(module, epoch=0):
    """Take two steps as the training loop does, and return the keys that they changed."""
    module.to(DEVICE)
    before = {key: tensor.clone() for key, tensor in module.state_dict().items()}
    optimizer = torch.optim.AdamW(module.parameters(), 1e-2)
    module.begin_epoch(epoch)
    module.train()
    for _ in range(2):
        optimizer.zero_grad()
        (module(X.to(DEVICE)) - 1).square().mean().backward()
        optimizer.step()
    module.eval().cpu()
    return {k for k, now in module.state_dict().items() if not torch.equal(now, before[k].cpu())}


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("bendr", 157_140_537 - 2 * 1536),
        ("biot", 3_186_688),
        ("labram", 5_819_936),
        ("cbramod", 4_924_000 - 200 * 201),
        ("luna", 40_448_425 + 2 * (192 + 384)),
        ("reve", 69_189_120),
    ],
)
def test_parameter_counts_are_the_protocols(name, count):
    """But for the layers in which braindecode's classes depart from the authors'."""
    spec = read_model(name)
    # LaBraM's constructor reads numbers out of tensors.
    with torch.device("cpu" if name == "labram" else "meta"):
        encoder = pkgutil.resolve_name(spec.factory)(
            LAYOUT.channels, LAYOUT.positions, **spec.arguments
        )
    assert sum(parameter.numel() for parameter in encoder.backbone.parameters()) == count


def by_hand(name, model, encoder):
    """The protocol's tokens of X, from braindecode's model. The channels are C3 P3 FZ C4 F3."""
    ordered, names = X[:, [4, 2, 0, 3, 1]], ["F3", "Fz", "C3", "C4", "P3"]
    if name == "bendr":
        x = torch.zeros(3, 19, 400)
        x[:, [3, 4, 8, 10, 13]] = ordered
        x = np.stack([np.interp(w, (w.min(), w.max()), (-1, 1)) * (w != 0) for w in x.numpy()])
        size = 2 * np.ptp(X.numpy(), axis=(1, 2), keepdims=True) / 4861 - 1
        x = torch.tensor(np.concatenate([x, size.repeat(400, 2)], 1), dtype=torch.float32)
        return model.contextualizer(model.encoder(x)).transpose(1, 2)
    if name == "biot":
        x = encoder.adapter(ordered).numpy()
        return model(torch.tensor(x / np.percentile(abs(x), 95, axis=2, keepdims=True)))[1]
    if name == "labram":
        short = type(model)(n_times=400, n_chans=5, n_outputs=0, num_layers=1, mlp_ratio=0.25)
        state = model.state_dict()
        short.load_state_dict(state | {"temporal_embedding": state["temporal_embedding"][:, :3]})
        return short.eval()(ordered, ch_names=names, return_all_tokens=True)
    if name == "cbramod":
        return model.encoder(model.patch_embedding(ordered.unflatten(2, (2, 200))))
    if name == "luna":
        latent = []
        hook = model.norm.register_forward_hook(lambda *call: latent.append(call[2]))
        x = (ordered - ordered.mean(2, keepdim=True)) / ordered.std(2, keepdim=True)
        model(x, channel_locations=encoder.positions.expand(3, 5, 3))
        hook.remove()
        return latent[0]
    positions = model.get_positions(names[1:]).expand(3, 4, 3)
    return model(ordered[:, 1:], pos=positions, return_output=True)[-1]


@each_model
@torch.no_grad()
def test_a_saved_checkpoint_reproduces_its_outputs(name, published):
    model, path = published[name]
    built = build_network(setup_of(name, path=path), LAYOUT)
    module = built.module.eval()
    expected = by_hand(name, model, module.encoder)
    tokens = expected.reshape(3, -1, expected.shape[-1])
    torch.testing.assert_close(module.encoder(X).reshape(tokens.shape), tokens, atol=1e-4, rtol=0)
    torch.testing.assert_close(module(X), module.head(tokens.mean(1)), atol=1e-4, rtol=0)
    assert not torch.allclose(network(name).eval().features(X), module.features(X), atol=1e-3)
    heads = ("final_layer", "proj_out")
    in_file = sum(p.numel() for key, p in model.named_parameters() if not key.startswith(heads))
    assert built.usage[SHARE_LOADED] == in_file / sum(p.numel() for p in module.parameters())


@each_model
def test_a_mismatched_checkpoint_is_refused(name, published, tmp_path):
    state, path = load_file(published[name][1]), tmp_path / "other.safetensors"
    key = max(
        (k for k in state if not k.startswith(("final_layer", "proj_out"))),
        key=lambda k: state[k].numel(),
    )
    for changed, phrase in [
        ({k.replace(".", "_"): tensor for k, tensor in state.items()}, "tensors missing"),
        ({k: tensor for k, tensor in state.items() if k != key}, rf"1 tensor missing \({key}\)"),
        (state | {key: state[key][1:].clone()}, rf"1 tensor of another shape \({key} "),
        (state | {key: state[key] * torch.nan}, rf"NaN or infinite \({key}\)"),
        (state | {"layers.9.weight": torch.ones(2)}, r"unknown to the model \(layers.9.weight\)"),
    ]:
        save_file(changed, path)
        with pytest.raises(InputError, match=phrase):
            network(name, path=path)


@each_model
def test_every_objective_is_trained(name, published):
    for kind, preset in zip(KINDS, ["finetune_mean", "finetune_attentive"] * 3, strict=True):
        windows, curve = named(planted(kind, n_times=200, n_windows=20)), []
        setup = setup_of(name, preset, published[name][1], lr=1e-3, batch_size=6)
        fit = fit_model(setup, windows, 33, lambda *epoch, curve=curve: curve.append(epoch))
        assert np.isfinite(curve[0][1])
        assert np.isfinite(fit.test.y_score).all()
        assert np.ptp(fit.test.y_score, axis=0).max() > 0


@each_model
def test_fine_tuning_trains_the_encoder_and_a_probe_does_not(name, published):
    path, besides = (
        published[name][1],
        {"head", "adapter"} if name in ("bendr", "biot") else {"head"},
    )

    def parts(keys):
        return {key.removeprefix("encoder.").partition(".")[0] for key in keys}

    assert parts(trained(network(name, path=path))) == {*besides, "backbone"}
    probe = network(name, "attentive_probe", path)
    assert parts(trained(probe)) == {*besides, "pool"}
    assert probe.is_fixed == ("adapter" not in besides)
    assert torch.equal(probe.train()(X), probe(X))

    staged = network(name, "lpft_mean", path)
    assert parts(trained(staged, epoch=2)) == besides
    assert parts(trained(staged, epoch=3)) == {*besides, "backbone"}
    assert staged.train().encoder.backbone.training


@each_model
def test_lora_acts_in_evaluation_and_trains_only_its_adapters(name, published):
    module = network(name, "lora_r4_flatten", published[name][1])
    with torch.no_grad():
        plain = network(name, "finetune_flatten", published[name][1]).eval().features(X)
        torch.testing.assert_close(module.eval().features(X), plain)
    ups = {key: p for key, p in module.named_parameters() if "lora_B" in key}
    assert len(ups) == {"biot": 4, "cbramod": 4}.get(name, 2)
    with torch.no_grad():
        for up in ups.values():
            up.normal_()
            assert not torch.allclose(module.features(X), plain, atol=1e-4)
            up.zero_()
    changed = trained(module)
    assert {key for key in changed if "backbone" in key} == {
        key for key in module.state_dict() if "lora_" in key
    }
    assert "head.weight" in changed


@each_model
def test_the_order_of_channels_changes_nothing(name, published):
    order, positions = [3, 0, 4, 2, 1], np.random.default_rng(0).normal(0, 0.05, (5, 3))
    layouts = [
        layout_of([LAYOUT.channels[i] for i in rows], positions=positions[rows])
        for rows in (range(5), order)
    ]
    first, second = (network(name, "finetune_flatten", published[name][1], own) for own in layouts)
    assert torch.equal(first.eval()(X), second.eval()(X[:, order]))
    trained(first)
    second.load_state_dict(first.state_dict())
    assert torch.equal(first(X), second(X[:, order]))
    assert not torch.allclose(first(X), second(X))


@each_model
def test_a_trained_model_is_rebuilt_from_its_state_alone(name, published, monkeypatch):
    # These have every kind of layer that any preset has.
    for preset in ("linear_probe_mean", "lpft_flatten", "lora_r4_attentive", "lora_r32_flatten"):
        module = network(name, preset, published[name][1])
        trained(module)
        with monkeypatch.context() as patch:
            patch.setenv("REVE_POSITIONS_PATH", "absent")
            again = network(name, preset, seed=1)
            again.load_state_dict(module.state_dict())
        torch.testing.assert_close(again.eval()(X), module(X))


@each_model
def test_a_trained_model_is_a_checkpoint(name, published, tmp_path):
    module, path = network(name, "lora_r4_attentive", published[name][1]), tmp_path / "weights"
    trained(module)
    save_file({key: tensor.contiguous() for key, tensor in module.state_dict().items()}, path)
    again = network(name, "linear_probe_flatten", path, dataclasses.replace(LAYOUT, n_outputs=7))
    torch.testing.assert_close(again.eval().features(X), module.features(X), atol=1e-4, rtol=0)
    if name == "bendr":
        other = network(name, path=path, layout=layout_of(["CZ", "PZ", "O1", "O2", "T7"]))
        assert set(other.encoder.adapter.weight.flatten().tolist()) == {0, 1}


@pytest.mark.quick
@each_model
def test_short_flat_and_tiny_windows_give_numbers(name):
    layout = layout_of(n_times=130)
    module, x = network(name, layout=layout).to(DEVICE), noise(layout).to(DEVICE)
    x[0], x[1, 2], x[2] = 0, 0, x[2] * 1e-13
    with torch.autocast(DEVICE, torch.bfloat16):
        outputs = module(x)
    outputs.float().sum().backward()
    assert outputs.isfinite().all()
    assert all(p.grad.isfinite().all() for p in module.parameters() if p.grad is not None)


@pytest.mark.quick
def test_labram_stretches_its_temporal_embedding_and_trims_windows():
    layout = layout_of(["CZ"], n_times=17 * 200 + 50)
    module, x = network("labram", layout=layout).eval(), noise(layout, 1)
    assert module.encoder(x).shape == (1, 1 + 17, 200)
    assert torch.equal(module(x), module(torch.cat([x[..., :3400], -x[..., 3400:]], 2)))
    assert module.encoder.backbone.temporal_embedding.shape == (1, 16, 200)


def test_reve_takes_the_banks_positions_only_with_pretrained_weights(published, monkeypatch):
    path = published["reve"][1]
    built = build_network(setup_of("reve", path=path), layout_of(["X1", "F3", "C3-A2"]))
    assert built.about["channels"]["dropped"] == ["F3"]
    encoder = built.module.encoder
    np.testing.assert_allclose(encoder.positions[encoder.kept], [BANK["C3"], BANK["X1"]], 1e-6)
    with pytest.raises(InputError, match="not those that the run was planned with"):
        build_network(setup_of("reve", path=path, arguments={"bank": "0" * 64}), LAYOUT)
    monkeypatch.setenv("REVE_POSITIONS_PATH", "absent")
    with pytest.raises(
        InputError, match=r"needs its positions. Cannot read absent.*positions.json"
    ):
        network("reve", path=path)
    assert network("reve").encoder.kept.all()


def test_reves_table_is_read_as_notepad_saves_it_unless_it_is_huge(tmp_path, monkeypatch):
    monkeypatch.setenv("REVE_POSITIONS_PATH", str(tmp_path))
    path = tmp_path / "reve_positions.json"
    path.write_text('{"Cz": [0, 0, 0.1]}', encoding="utf-16")
    assert read_bank() == {"CZ": [0, 0, 0.1]}
    path.write_text('{"Cz": [0, 0, 0.1]}' + " " * 2**24)
    with pytest.raises(InputError, match="limit of 16 MiB"):
        read_bank()


def test_there_is_a_head_for_every_preset():
    widths = {"mean": 200, "attentive": 200, "flatten": 5 * 2 * 200}
    for preset in PRESETS.values():
        head = network("cbramod", preset.name).head
        assert head.weight.shape == (3, widths[preset.pooling])
