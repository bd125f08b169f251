"""Which twin with random weights a checkpoint gets, and that it is trained as the checkpoint is."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import cortally
from cortally import InputError
from cortally.catalog import read_model
from cortally.mlproject.models import fit_model
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import plan, plan_cells
from tests import pretrained
from tests.encoders import setup_of
from tests.planted import planted

pytestmark = pytest.mark.quick


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pretrained.write_task(n_subjects=3, grid={"weight_decay": [0.0, 0.1]})
    pretrained.write_model()
    for step in (1, 2):
        pretrained.write_checkpoint(f"mae/step_{step}.pt", seed=step)


def setups(**options):
    cells = plan_cells(Selection(tasks="bursts.yaml", **options), add_floor=False)
    return {cell.setup.name: cell.setup for cell in cells}


@pytest.mark.parametrize(
    ("ways", "n_rows"),
    [
        ({"adaptations": ["finetune_mean", pretrained.PROBE], "grid": True}, 4),
        ({"adaptations": "ridge_probe", "layers": "filters"}, 1),
    ],
)
def test_the_twins_are_the_jobs_of_random_weights_alone(ways, n_rows):
    shared = {"tasks": "bursts.yaml", "models": "filters.yaml", "train_fractions": [0.25, 1]}
    shared |= ways | {"n_seeds": 2}
    alone = plan(Selection(random_weights=True, **shared), add_floor=False)
    jobs = plan(Selection(checkpoints="mae/*.pt", from_scratch=True, **shared), add_floor=False)
    twins = [job for job in jobs if not job.setup.checkpoint]
    assert [(str(job), job.key) for job in twins] == [(str(job), job.key) for job in alone]
    assert (len(twins), len(jobs)) == (4 * n_rows, 12 * n_rows)

    by_key = {job.key: job for job in twins}
    for job in jobs[len(twins) :]:
        twin = by_key[replace(job, setup=job.setup.twin).key]
        assert twin.audited.split_members() == job.audited.split_members()
        assert (twin.setup.recipe, twin.setup.adaptation) == (
            job.setup.recipe,
            job.setup.adaptation,
        )
    plain = plan(Selection(checkpoints="mae/*.pt", **shared), add_floor=False)
    assert [(j.key, j.setup.twin.config) for j in plain] == [
        (j.key, j.setup.twin.config) for j in jobs[len(twins) :]
    ]


def test_own_weights_and_plain_networks_have_twins():
    Path("own.yaml").write_text(
        Path("filters.yaml").read_text() + "weights: {source: mae/step_1.pt}"
    )
    rows = setups(models=["own.yaml", "ridge"], from_scratch=True)
    assert list(rows) == ["filters-random", "filters", "ridge"]
    assert rows["filters"].twin == rows["filters-random"]
    assert list(setups(models="own.yaml", random_weights=True)) == ["filters-random"]

    for sources in (["mae/step_1.pt"], ["mae/step_1.pt", "own"]):
        rows = setups(models="eegnet", checkpoints=sources, from_scratch=True)
        assert list(rows) == ["eegnet", "eegnet@mae:1"]
        assert rows["eegnet@mae:1"].twin.config == setups(models="eegnet")["eegnet"].config


def test_a_twin_has_the_architecture_that_its_checkpoint_states():
    configs = {"usual": {"nhead": 8}, "small": {"n_layer": 2}, "same": {"n_layer": 2, "nhead": 8}}
    for name, config in configs.items():
        Path(name).mkdir()
        Path(name, "model.safetensors").write_text(name)
        Path(name, "config.json").write_text(json.dumps(config))
    rows = setups(models="cbramod", checkpoints=list(configs), from_scratch=True)
    assert {name: row.twin.name for name, row in rows.items() if row.checkpoint} == {
        "cbramod@same": "cbramod-random (depth=2)",
        "cbramod@small": "cbramod-random (depth=2)",
        "cbramod@usual": "cbramod-random",
    }
    assert len(rows) == 5
    assert rows["cbramod-random (depth=2)"].arguments == rows["cbramod@small"].arguments
    assert rows["cbramod-random"] == setups(models="cbramod", random_weights=True)["cbramod-random"]


@pytest.mark.parametrize("option", ["from_scratch", "random_weights"])
def test_a_model_that_brings_its_weights_has_no_twin(option):
    Path("loads.yaml").write_text(Path("filters.yaml").read_text() + "loads_weights: true")
    instance = cortally.define_model(pretrained.encoder(), name="filters", kind="encoder")
    given = {"checkpoints": "filters=mae/step_1.pt"}
    for model in ("loads.yaml", instance):
        with pytest.raises(InputError, match=f"comes with its weights, so `{option}=True`"):
            setups(models=[model], **given, **{option: True})
        assert setups(models=[model], **given)["filters@mae:1"].twin is None
    assert len(setups(models="filters.yaml", **given, **{option: True})) == 2


def test_from_scratch_needs_something_pretrained():
    Path("loads.yaml").write_text(Path("filters.yaml").read_text() + "loads_weights: true")
    with pytest.raises(InputError, match="comes with its weights"):
        setups(models="loads.yaml", from_scratch=True)
    for models in ([], ["eegnet"], ["dummy"]):
        with pytest.raises(InputError, match="none of these is one"):
            setups(models=models, from_scratch=True)


def draws():
    return torch.rand(()).item(), np.random.rand(), random.random()  # noqa: NPY002


class Drawing(nn.Module):
    """Draws from every generator whenever it can, and tells what each training step was given."""

    steps: list = []  # noqa: RUF012

    def __init__(self, n_chans, n_times, n_outputs=4):
        super().__init__()
        self.body, self.head = nn.Linear(n_chans * n_times, 4), nn.Linear(4, n_outputs)
        draws()

    def on_pretrained(self):
        draws()

    def forward(self, x):
        if self.training:
            Drawing.steps.append((x.sum().item(), *draws()))
        return self.head(self.body(x.flatten(1)))


@pytest.mark.parametrize("kind", ["encoder", "network"])
def test_loading_weights_changes_no_batch_and_no_random_number(kind):
    windows = planted("binary", n_windows=80)
    torch.save(Drawing(5, 48, 2).state_dict(), "weights.pt")
    spec = read_model("eegnet").model_copy(
        update={"kind": kind, "factory": f"{__name__}:Drawing", "arguments": {}}
    )

    def steps(path, seed):
        Drawing.steps.clear()
        fit_model(setup_of(spec, path=path, max_epochs=2), windows, seed, lambda *_: None)
        return list(Drawing.steps)

    of_twin = steps(None, 33)
    assert len(of_twin) == 12
    assert steps(Path("weights.pt"), 33) == of_twin
    assert steps(Path("weights.pt"), 34) != of_twin
