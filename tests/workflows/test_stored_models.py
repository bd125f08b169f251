"""Models that are named by their ``models:/`` URI alone, in a real store."""

import importlib
import json
import sys
from pathlib import Path

import mlflow
import numpy as np
import pytest
import torch
from mlflow.models import ModelSignature
from mlflow.types import Schema, TensorSpec

import cortally
from cortally import InputError
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import plan_cells
from tests.sweeps.cluster import two_workers

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")

CODE = """import torch
from torch import nn

class Encoder(nn.Module):
    def __init__(self, width=4, has_token=False, is_pooled=False):
        super().__init__()
        self.embed = nn.Linear(8, width)
        self.drop = nn.Dropout(0.2)
        self.token = nn.Parameter(torch.randn(width)) if has_token else 0.0
        self.is_pooled = is_pooled

    def forward(self, x):
        tokens = self.drop(self.embed(x.unfold(-1, 8, 8))) + self.token
        return tokens.mean(dim=(1, 2)) if self.is_pooled else tokens
"""
RUN = "run demo/simulated --dataset simulated-1 --seeds 1 --no-figures"
FREE = ModelSignature(Schema([TensorSpec(np.dtype("float32"), (-1, -1, -1))]))
QUICK = {"training": {"max_epochs": 1}}
PICKLE = {"serialization_format": "pickle"}


@pytest.fixture
def encoder(lab, monkeypatch):
    Path("lab_code.py").write_text(CODE)
    Path("enc.yaml").write_text(
        json.dumps({"factory": "lab_code:Encoder", "kind": "encoder"} | QUICK)
    )
    with monkeypatch.context() as patch:
        patch.syspath_prepend(Path.cwd())
        made = importlib.import_module("lab_code").Encoder
    mlflow.set_tracking_uri(lab.uri)
    yield made
    mlflow.set_tracking_uri(None)
    sys.modules.pop("lab_code", None)


def register(module, settings=QUICK, **options):
    defaults = {"signature": FREE, "input_example": np.zeros((2, 3, 32), np.float32)}
    with mlflow.start_run(experiment_id="0", run_name="mae"):
        return mlflow.pytorch.log_model(
            module,
            name="encoder",
            registered_model_name="night",
            pip_requirements=["torch"],
            metadata={"cortally": settings},
            **defaults | options,
        )


def planned(*models, **choices):
    selection = Selection(
        tasks=["demo/simulated"], datasets=["simulated-1"], models=models, **choices
    )
    return {cell.setup.name: cell.setup for cell in plan_cells(selection, add_floor=False)}


def trained(lab):
    return {
        run.data.tags["cortally.model"]: run for run in lab.runs() if "val/loss" in run.data.metrics
    }


def forget_code():
    Path("lab_code.py").unlink()
    del sys.modules["lab_code"]


@pytest.mark.quick
def test_a_version_and_its_twin_score_as_with_a_model_file(lab, encoder):
    model_id = register(encoder().eval(), step=600).model_id
    assert lab.cortally(f"{RUN} -m enc.yaml -c models:/night/1 --from-scratch").status == 0
    forget_code()
    printed = lab.cortally(f"{RUN} -m models:/night/latest --from-scratch --log-model")
    assert printed.status == 0, printed.err
    runs = trained(lab)
    losses = {name: run.data.metrics["val/loss"] for name, run in runs.items()}
    assert losses["night@night-v1:600"] == pytest.approx(losses["enc@night-v1:600"], abs=1e-6)
    assert losses["night-random"] == pytest.approx(losses["enc-random"], abs=1e-6)
    assert losses["night-random"] != pytest.approx(losses["night@night-v1:600"], abs=1e-4)
    run = runs["night@night-v1:600"]
    assert run.data.tags["cortally.model_id"] == model_id
    sha256 = runs["enc@night-v1:600"].data.tags["cortally.checkpoint"]
    assert run.data.tags["cortally.checkpoint"] == sha256

    decoder = f"runs:/{run.info.run_id}/model"
    loaded = mlflow.pyfunc.load_model(decoder).unwrap_python_model()
    assert loaded.gives(loaded.card.trial)
    mlflow.register_model(decoder, "decoder")
    printed = lab.cortally(f"{RUN} -m models:/decoder/1 -w ridge_probe")
    assert "night@decoder-v1+ridge_probe" in printed.out, printed.err


def test_versions_share_a_twin_as_far_as_they_share_their_architecture(encoder):
    ids = [register(module).model_id for module in (encoder(), encoder(), encoder(width=6))]
    first, second, third = (f"models:/night/{number}" for number in (1, 2, 3))
    assert list(planned(first, second, first, "eegnet", from_scratch=True)) == [
        *("night-random", "night@night-v1", "night@night-v2", "eegnet")
    ]
    assert list(planned(first, random_weights=True)) == ["night-random"]
    rows = planned(first, third, from_scratch=True, pretraining_datasets=["simulated-1"])
    twins = [rows[f"night@night-v{number}"].twin for number in (1, 3)]
    assert [rows[twin.name].config for twin in twins] == [twin.config for twin in twins]
    assert len(rows) == 4
    assert rows["night@night-v3"].config == planned(third)["night@night-v3"].config
    assert rows["night@night-v3"].checkpoint.datasets == ("simulated-1",)
    by_id = planned(*(f"models:/{model_id}" for model_id in ids))
    assert list(by_id) == [f"encoder@mae~{row.checkpoint.sha256[:8]}" for row in by_id.values()]
    assert [row.checkpoint.model_id for row in by_id.values()] == ids


def test_its_output_its_metadata_and_its_user_give_its_settings(encoder):
    register(encoder(is_pooled=True), {"preprocessing": {"sfreq": 64}})
    register(encoder(width=5, is_pooled=True))
    register(encoder(), {"factory": "os:getcwd"})
    (scores,) = planned("models:/night/1").values()
    assert (scores.spec.kind, scores.preprocessing.sfreq) == ("network", 64)
    (probed,) = planned("models:/night/1", adaptations=["ridge_probe"]).values()
    (features,) = planned("models:/night/2").values()
    assert (probed.spec.kind, features.spec.kind) == ("encoder", "encoder")
    own = cortally.define_model("models:/night/1", name="mine", preprocessing={"sfreq": 32})
    assert planned(own)["mine@night-v1"].preprocessing.sfreq == 32
    with pytest.raises(InputError, match=r"metadata of models:/night/3.*'factory'"):
        planned("models:/night/3")


def test_what_cannot_run_or_has_no_twin_is_refused_with_the_remedy(lab, encoder):
    register(encoder(), signature=None)
    register(encoder(has_token=True))
    lab.cortally(f"{RUN} -m models:/night/1").refused(
        "exactly 3 channels and 32", "version with -c"
    )
    lab.cortally(f"{RUN} -m models:/night/2 --from-scratch").refused("token", "version with -c")
    assert not trained(lab)
    assert planned("models:/night/2")["night@night-v2"].twin is None
    assert cortally.check_model("models:/night/1", objectives=["binary"]) == ["binary"]


@pytest.fixture(params=[1, *(pytest.param(one, marks=pytest.mark.long) for one in (2, "dask"))])
def workers(request, tmp_path_factory):
    if request.param == "dask":
        with two_workers(tmp_path_factory.mktemp("cluster")) as address:
            yield f"--scheduler {address}"
    else:
        yield f"--workers {request.param}"


def test_a_pickle_runs_by_itself_with_trust(lab, encoder, workers, monkeypatch):
    # The files are downloaded, as from a server.
    monkeypatch.setattr("cortally.mlproject.checkpoints.logged.local_folder", lambda _: None)
    module = encoder()
    register(module)
    register(module, code_paths=["lab_code.py"], **PICKLE)
    register(torch.jit.script(module), **PICKLE)
    forget_code()
    line = f"{RUN} {workers} -m models:/night/1 models:/night/2 models:/night/3"
    lab.cortally(line).refused("models:/night/2", "--trust-code")
    printed = lab.cortally(f"{line} --trust-code --log-model")
    assert printed.status == 0, printed.err
    assert "cannot be sent" not in printed.err
    assert "anew each time" not in printed.err
    runs = [trained(lab)[f"night@night-v{number}"] for number in (1, 2, 3)]
    losses = [run.data.metrics["val/loss"] for run in runs]
    assert losses[1] == pytest.approx(losses[0], abs=1e-6)
    n_runs = len(lab.runs("train"))
    assert lab.cortally(f"{line} --trust-code").status == 0
    assert len(lab.runs("train")) == n_runs >= 3
    mlflow.register_model(f"runs:/{runs[1].info.run_id}/model", "decoder")
    for uri in ("models:/night/2", "models:/decoder/1"):
        with pytest.raises(InputError, match="`trust_code=True`"):
            planned(uri)
        assert len(planned(uri, trust_code=True, from_scratch=True)) == 2


@pytest.mark.long
def test_what_cortally_logged_needs_trust_only_for_its_own_code(lab, encoder):
    del sys.modules["lab_code"]  # Only code that cortally imports is logged with a model.
    Path("small.yaml").write_text(
        json.dumps({"factory": "braindecode.models:EEGNet", "kind": "network"} | QUICK)
    )
    line = f"{RUN} -m small.yaml enc.yaml ridge --random-weights --log-model"
    assert lab.cortally(line).status == 0
    ids = {run.data.tags.get("cortally.model"): run.info.run_id for run in lab.runs("train")}
    for name in ("small", "enc-random", "ridge"):
        mlflow.register_model(f"runs:/{ids[name]}/model", "fitted")
    forget_code()
    lab.cortally(f"{RUN} -m models:/fitted/2").refused("--trust-code")
    lab.cortally(f"{RUN} -m models:/fitted/3").refused("no weights")
    assert lab.cortally(f"{RUN} -d -m models:/fitted/1").status == 0
    assert lab.cortally(f"{RUN} -m models:/fitted/2 --trust-code").status == 0
    assert "enc@fitted-v2" in trained(lab)
    assert lab.cortally("check-model models:/fitted/2 --trust-code").status == 0
    printed = lab.cortally(f"tune {RUN[4:]} -m models:/fitted/2 --trust-code --trials 2")
    assert printed.status == 0, printed.err
