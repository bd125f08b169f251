"""The foundation models against their authors' classes, files and positions."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from cortally import InputError
from cortally.catalog import read_task
from cortally.catalog.fixes import hashed_fixes
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.state_dicts import read_state
from cortally.mlproject.options import Selection
from cortally.mlproject.weights import initial_weights
from tests import authors
from tests.authors import ARGUMENTS, CASES
from tests.encoders import SMALL, layout_of, noise, setup_of, stock, write_bank

LAYOUT = layout_of()


@pytest.fixture(autouse=True)
def bank(tmp_path, monkeypatch):
    monkeypatch.setenv("REVE_POSITIONS_PATH", write_bank(tmp_path))


def network(name, path=None, arguments=None, layout=LAYOUT, preset="finetune_mean"):
    return build_network(setup_of(name, preset, path, arguments), layout).module.eval()


@pytest.mark.parametrize("name", CASES)
def test_an_encoder_gives_what_its_authors_class_does(name, real_data, tmp_path, monkeypatch):
    table = real_data / "metadata/reve-positions/positions.json"
    monkeypatch.setenv("REVE_POSITIONS_PATH", str(table))
    case, expected = CASES[name], np.load(authors.FOLDER / "outputs.npz")[name]
    path = authors.save(case.model, authors.state_of(name), tmp_path)
    found = authors.tokens(case, authors.windows(real_data, case), path, ARGUMENTS[case.model])
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("name", "prefix", "head"),
    [
        ("biot", "model.biot.", None),
        ("labram", "student.", "head"),
        ("luna", "model.", "classifier"),
        ("reve", "encoder.", None),
        ("cbramod", "module.", None),
    ],
)
def test_the_authors_bare_encoder_loads_as_their_whole_model_does(name, prefix, head, tmp_path):
    state, bare = authors.state_of(name), tmp_path / "bare.pt"
    inside = {key.removeprefix(prefix): t for key, t in state.items() if key.startswith(prefix)}
    torch.save(inside | ({f"{head}.bias": torch.ones(2)} if head else {}), bare)
    paths = authors.save(name, state, tmp_path), bare
    one, other = (network(name, p, ARGUMENTS[name]).encoder.backbone.state_dict() for p in paths)
    torch.testing.assert_close(one, other, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("luna", "model.cross_attn.ffn.norm.weight"),
        ("labram", "student.blocks.1.mlp.fc2.bias"),
        ("biot", "model.biot.channel_tokens.weight"),
        ("bendr", "contextualizer.input_conditioning.4.weight"),
    ],
)
def test_an_authors_file_must_be_whole(name, key, tmp_path):
    state = authors.state_of(name)
    del state[key]
    with pytest.raises(InputError, match="1 tensor missing"):
        network(name, authors.save(name, state, tmp_path), ARGUMENTS[name])


@pytest.mark.parametrize("half", ["encoder", "contextualizer"])
def test_one_of_bendrs_two_files_is_refused(half, tmp_path):
    authors.save("bendr", authors.state_of("bendr"), tmp_path)
    alone = (tmp_path / f"{half}_epoch_3.0.pt").rename(tmp_path / f"{half}.pt")
    with pytest.raises(InputError, match="only one of its authors' two files"):
        network("bendr", alone, ARGUMENTS["bendr"])


def test_a_head_that_is_not_the_authors_is_refused(tmp_path):
    state = authors.state_of("biot") | {"model.teacher.weight": torch.ones(2)}
    with pytest.raises(InputError, match=r"unknown to the model \(model.teacher.weight\)"):
        network("biot", authors.save("biot", state, tmp_path), ARGUMENTS["biot"])


def test_bendrs_last_norm_is_applied_only_if_it_was_trained(tmp_path):
    model, path = stock("bendr"), tmp_path / "bendr.pt"
    torch.save(model.state_dict(), path)
    assert isinstance(
        network("bendr", path).encoder.backbone.contextualizer.norm, torch.nn.LayerNorm
    )
    # As in the authors' weights under braindecode's names.
    model.contextualizer.norm.reset_parameters()
    torch.save(model.state_dict(), path)
    built = build_network(setup_of("bendr", path=path), LAYOUT)
    assert isinstance(built.module.encoder.backbone.contextualizer.norm, torch.nn.Identity)
    assert built.about["weights"]["unused"] == [
        "contextualizer.norm.weight",
        "contextualizer.norm.bias",
    ]


def test_biots_dropout_is_the_authors():
    assert network("biot").encoder.backbone.encoder.positional_encoding.dropout.p == 0.1


@pytest.mark.parametrize("name", ["biot-supervised", "labram-16-seconds", "luna", "bendr"])
def test_a_model_from_the_authors_file_is_rebuilt_from_its_state(name, tmp_path):
    model, layout = CASES[name].model, layout_of(n_times=CASES[name].n_times)
    path, x = authors.save(model, authors.state_of(name), tmp_path), noise(layout)
    module, again = (network(model, own, ARGUMENTS[model], layout) for own in (path, None))
    again.load_state_dict(module.state_dict())
    assert torch.equal(again(x), module(x))


@pytest.mark.parametrize("name", SMALL)
def test_a_state_of_the_first_release_gives_what_it_gave(name):
    """The file has the shapes of 0.1.0's state, and 0.1.0's outputs with seeded weights."""
    recorded = json.loads(Path(__file__).with_name("first_encoders.json").read_text())[name]
    layout = layout_of(["C3", "FP1-F7", "PZ"], 3200 if name == "labram" else 400)
    module = network(name, layout=layout)
    marks = {k: t for k, t in module.state_dict().items() if k in ("channel_mark", "encoder.kept")}
    module.load_state_dict(marks | authors.seeded(recorded["shapes"]))
    x = torch.tensor(np.random.RandomState(0).normal(3, 1, (1, 3, layout.n_times))).float()
    assert module(x)[0].tolist() == pytest.approx(recorded["output"], abs=1e-4)


@pytest.mark.parametrize("name", SMALL)
def test_a_fix_sets_aside_the_runs_of_every_encoder_whose_version_rose(name):
    setup = setup_of(name)
    fixes = hashed_fixes([read_task("eeg/mental_arithmetic").problems()[0].config(setup)])
    is_fixed = "authors-encoders" in [fix.name for fix in fixes]
    assert (setup.spec.version, is_fixed) == (("1", False) if name == "labram" else ("2", True))


def started(name, source, **arguments):
    setup = setup_of(name)
    setup.arguments.clear()
    setup.arguments.update(arguments)
    (start,) = initial_weights([setup.spec], Selection(checkpoints=[str(source)]))(name)
    return setup.starting_from(start)


@pytest.mark.parametrize("name", SMALL)
def test_a_config_gives_the_arguments_that_are_not_the_defaults(name, tmp_path):
    stock(name).save_pretrained(tmp_path / "saved")
    setup = started(name, tmp_path / "saved")
    assert setup.arguments == SMALL[name] | ({"drop_prob": 0.5} if name == "biot" else {})
    assert build_network(setup, LAYOUT).about["weights"]["n_loaded"]


@torch.no_grad()
def test_a_config_gives_what_no_shape_shows(tmp_path):
    from braindecode.models import CBraMod

    model = CBraMod(return_encoder_output=True, n_layer=1, nhead=4, activation=torch.nn.ReLU).eval()
    model.save_pretrained(tmp_path)
    model.proj_out = torch.nn.Identity()
    layout = layout_of(["FZ", "CZ"])
    x, setup = noise(layout), started("cbramod", tmp_path)
    torch.testing.assert_close(build_network(setup, layout).module.eval().encoder(x), model(x))
    assert started("cbramod", tmp_path, nhead=2).arguments["nhead"] == 2
    other = (tmp_path / "model.safetensors").rename(tmp_path / "other.safetensors")
    assert started("cbramod", other).arguments == {}


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("{", "Cannot read the config.json beside"),
        ("[]", "does not map names to values"),
        ('{"drop_prob": NaN}', "'drop_prob' is nan. Give it a value like 0.1"),
        ('{"nhead": "N/A"}', "'nhead' is 'N/A'. Give it a value like 8"),
        ('{"nhead": 2.5}', "'nhead' is 2.5"),
        pytest.param(" " * 2**24 + "{}", "larger than the limit of 16 MiB", id="large"),
        ('{"activation": "os.system"}', "os.system is no layer of torch.nn"),
    ],
)
def test_a_faulty_config_is_refused(text, phrase, tmp_path):
    stock("cbramod").save_pretrained(tmp_path)
    (tmp_path / "config.json").write_text(text)
    with pytest.raises(InputError, match=phrase):
        build_network(started("cbramod", tmp_path), LAYOUT)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_may_be_saved_and_spelt_in_other_ways(encoding, tmp_path):
    (tmp_path / "model.safetensors").touch()
    text = '{"lab": "Zürich", "nhead": "4", "n_layer": 2.0, "chs_info": [{"loc": [NaN]}]}'
    (tmp_path / "config.json").write_text(text, encoding=encoding)
    assert repr(started("cbramod", tmp_path).arguments) == "{'depth': 2, 'nhead': 4}"


def make_folder(path):
    Path(path).mkdir()


class Touches:
    """Unpickling it makes a folder."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return make_folder, (self.path,)


def test_the_objects_beside_the_weights_are_never_made(tmp_path):
    path, mark = tmp_path / "weights.pt", tmp_path / "mark"
    saved = {"model": {"w": torch.ones(2)}, "args": Touches(mark)}
    torch.save(saved, path, _use_new_zipfile_serialization=False)
    with pytest.raises(InputError, match="not a file of tensors alone"):
        read_state(path, "it")
    torch.save(saved, path)
    assert list(read_state(path, "it")) == ["w"]
    assert not mark.exists()
    torch.load(path, weights_only=False)
    assert mark.exists()
