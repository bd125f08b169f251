"""Checkpoints that ``mlflow.pytorch`` and ``torch.export`` write, and what needs trust."""

import hashlib
import io
import json
import sys
import zipfile
from pathlib import Path

import mlflow
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from cortally import InputError
from cortally.mlproject.checkpoints import find
from cortally.mlproject.models.state_dicts import read_state
from cortally.mlproject.models.stored import archives

pytestmark = [
    pytest.mark.quick,
    pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning"),
    pytest.mark.filterwarnings("ignore:No complete tensor"),
]

ENCODER = """import torch
from torch import nn

class Encoder(nn.Module):
    def __init__(self, mixing=None):
        super().__init__()
        self.embed = nn.Linear(8, 4)
        gain = torch.rand(4) if mixing else torch.ones(4)
        self.register_buffer("gain", gain, persistent=mixing == "kept")

    def forward(self, x):
        return self.embed(x.unfold(-1, 8, 8)) * self.gain
"""
RUN = "run demo/simulated --dataset simulated-1 --seeds 1 --no-figures -m enc.yaml"
EXAMPLE = torch.zeros(2, 3, 16)


class Odd(nn.Module):
    """Tensors that are tied, transposed, parts of one storage, empty, and of several types."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(16, 16), nn.Linear(16, 16)
        self.second.weight = self.first.weight
        whole = torch.randn(6, 16)
        self.whole, self.part = nn.Parameter(whole), nn.Parameter(whole[1::2, 3:])
        self.turned = nn.Parameter(torch.randn(5, 16).T)
        self.short = nn.Parameter(torch.randn(16).bfloat16())
        self.norm = nn.BatchNorm1d(3)
        self.register_buffer("mask", torch.rand(16) > 0.5)
        self.register_buffer("nothing", torch.empty(0, 2))
        self.register_buffer("table", torch.arange(16.0), persistent=False)

    def forward(self, x):
        return self.second(self.first(self.norm(x)) * self.short + self.table) @ self.turned


class Touches:
    """Makes a file when it is unpickled."""

    def __reduce__(self):
        return Path.touch, (Path("touched"),)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CORTALLY_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    Path("enc.py").write_text(ENCODER)
    Path("enc.yaml").write_text("factory: enc:Encoder\nkind: encoder\ntraining: {max_epochs: 1}\n")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        sys.modules.pop("enc", None)
        made = __import__("enc").Encoder
    yield made
    sys.modules.pop("enc", None)


@pytest.fixture(scope="module")
def odd():
    module, file = Odd().eval(), io.BytesIO()
    torch.export.save(torch.export.export(module, (EXAMPLE,)), file)
    with zipfile.ZipFile(file) as archive:
        records = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    return module, records


def packed(records, root="model/"):
    with zipfile.ZipFile("model.pt2", "w") as archive:
        for name, body in records.items():
            archive.writestr(root + name, body)
    return Path("model.pt2")


def pickled(value):
    file = io.BytesIO()
    torch.save(value, file)
    return file.getvalue()


def with_entry(records, name, **changes):
    path = "data/weights/model_weights_config.json"
    config = json.loads(records[path])
    entry = config["config"][name]
    (entry if changes.keys() <= entry.keys() else entry["tensor_meta"]).update(changes)
    return records | {path: json.dumps(config)}


def save(module, folder, **options):
    options |= {"pip_requirements": ["torch"], "input_example": EXAMPLE.numpy()}
    mlflow.pytorch.save_model(module, folder, **options)


def assert_same(state, module):
    torch.testing.assert_close(state, dict(module.state_dict()), rtol=0, atol=0)


def test_an_archive_gives_the_modules_state(odd):
    module, records = odd
    archive = archives.read_archive(packed(records), "it")
    assert_same(archive.state, module)
    assert archive.state["first.weight"] is archive.state["second.weight"]
    assert archive.constants["table"].tolist() == list(range(16))


@pytest.mark.parametrize(
    ("root", "graph", "weights"),
    [
        ("", "serialized_exported_program.json", "serialized_state_dict.pt"),
        ("model/", "models/model.json", "data/weights/model.pt"),
    ],
)
def test_the_layouts_of_earlier_pytorch_are_read(odd, root, graph, weights):
    module, records = odd
    earlier = {graph: records["models/model.json"], weights: pickled(module.state_dict())}
    earlier[weights.replace("state_dict", "constants").replace("weights", "constants")] = b""
    earlier |= {"archive_format": "pt2"} if root else {"version": "8.2"}
    assert_same(read_state(packed(earlier, root), "it"), module)


def test_nothing_in_an_archive_is_unpickled(odd):
    module, records = odd
    records = records | {"data/sample_inputs/model.pt": pickled(Touches())}
    assert_same(read_state(packed(records), "it"), module)
    records = with_entry(records, "short", use_pickle=True, path_name="other")
    assert_same(
        read_state(packed(records | {"data/weights/other": pickled(module.short)}), ""), module
    )
    with pytest.raises(InputError, match="holds more than plain tensors"):
        read_state(packed(records | {"data/weights/other": pickled(Touches())}), "it")
    assert not Path("touched").exists()


@pytest.mark.parametrize(
    ("changes", "phrase"),
    [
        ({"path_name": "absent"}, "lacks data/weights/absent"),
        ({"dtype": 99}, "unknown type"),
        ({"storage_offset": {"as_int": 10**6}}, "If it is damaged"),
        ({"sizes": None}, "If it is damaged"),
        ({"sizes": [{"as_int": 2**40}], "strides": [{"as_int": 0}]}, "limit of 16 GiB"),
    ],
)
def test_a_damaged_or_huge_archive_is_refused(odd, changes, phrase):
    with pytest.raises(InputError, match=phrase):
        read_state(packed(with_entry(odd[1], "short", **changes)), "it")


def test_a_model_with_extra_files_has_one_set_of_weights(encoder):
    module = encoder()
    save(module, "model")

    def chosen():
        (match,) = find("model", None)
        file = match.checkpoint.fetch()
        assert match.checkpoint.sha256 == hashlib.sha256(file.read_bytes()).hexdigest()
        return file.name

    assert chosen() == "model.pt2"
    Path("model/extra_files").mkdir()
    torch.save({"state": {0: {"step": torch.ones(1)}}}, "model/extra_files/optimizer.pt")
    assert chosen() == "model.pt2"
    save_file(module.state_dict(), "model/extra_files/copy.safetensors")
    assert chosen() == "copy.safetensors"
    torch.save(encoder().state_dict(), "model/extra_files/average.pt")
    with pytest.raises(InputError, match=r"other weights in extra_files/average\.pt"):
        chosen()


@pytest.mark.parametrize("kind", ["module", "wrapped", "script", "code_paths"])
def test_a_pickled_model_is_read_only_with_trust(encoder, kind):
    module, path = encoder("kept"), Path("model.pt")
    if kind == "script":
        torch.jit.trace(module, EXAMPLE).save(path)
    elif kind == "code_paths":
        save(module, "model", serialization_format="pickle", code_paths=["enc.py"])
        path = Path("model/data/model.pth")
        del sys.modules["enc"]
        Path("enc.py").unlink()
    else:
        torch.save(module if kind == "module" else {"model": module, "lr": torch.ones(1)}, path)
    assert_same(read_state(path, "it", trusted=True), module)
    with pytest.raises(InputError, match="`trust_code=True`"):
        read_state(path, "it")


@pytest.mark.slow
def test_a_registered_version_is_evaluated_and_a_pickle_needs_trust_each_time(lab, encoder):
    module = encoder()
    torch.save(module.state_dict(), "weights.pt")
    as_pickle = {"serialization_format": "pickle"}
    mlflow.set_tracking_uri(lab.uri)
    try:
        for options in ({}, as_pickle, as_pickle | {"extra_files": ["weights.pt"]}):
            with mlflow.start_run(experiment_id="0"):
                mlflow.pytorch.log_model(
                    module,
                    name="encoder",
                    registered_model_name="night",
                    pip_requirements=["torch"],
                    input_example=EXAMPLE.numpy(),
                    **options,
                )
    finally:
        mlflow.set_tracking_uri(None)
    line = f"{RUN} --format json -c models:/night/1 models:/night/3"
    assert lab.cortally(line).status == 0
    refusal = ("models:/night/2", "--trust-code", "extra_files=[weights]")
    lab.cortally(line, "models:/night/2").refused(*refusal)
    assert lab.cortally(line, "models:/night/2", "--trust-code").status == 0
    lab.cortally(line, "models:/night/2").refused(*refusal)
    runs = [run for run in lab.runs() if "cortally.checkpoint" in run.data.tags]
    assert sorted(run.data.tags["cortally.model"] for run in runs) == [
        f"enc@night-v{version}" for version in (1, 2, 3)
    ]
    assert len({run.data.metrics["val/loss"] for run in runs}) == 1


@pytest.mark.slow
def test_a_buffer_that_is_drawn_and_not_saved_is_refused_until_it_is_kept(lab, encoder):
    torch.export.save(torch.export.export(encoder("drawn"), (EXAMPLE,)), "drawn.pt2")
    settings = Path("enc.yaml").read_text()
    Path("enc.yaml").write_text(settings + "arguments: {mixing: drawn}")
    lab.cortally(f"{RUN} -c drawn.pt2").refused("draws gain anew")
    Path("enc.yaml").write_text(settings + "arguments: {mixing: kept}")
    assert lab.cortally(f"{RUN} -c drawn.pt2").status == 0


@pytest.mark.long
def test_trust_reaches_the_workers(lab, encoder):
    torch.jit.trace(encoder(), EXAMPLE).save("script.pt")
    torch.save(encoder(), "whole.pt")
    line = f"{RUN} -c script.pt whole.pt --workers 2"
    lab.cortally(line).refused("--trust-code")
    assert lab.cortally(line, "--trust-code").status == 0
    lab.cortally(line, "--force").refused("--trust-code")
