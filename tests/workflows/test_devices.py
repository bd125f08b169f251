"""Naming the device. PyTorch's ``lazy`` device, which any machine has, stands for a second kind."""

import os
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

import cortally
from cortally import InputError
from cortally.benchmarks import EncodingBenchmark
from cortally.mlproject.cluster.resources import local_slots, this_machine
from cortally.mlproject.devices import current_device, named_device, on_device
from cortally.mlproject.models import costs
from cortally.mlproject.options import Compute
from tests.sweeps.models import finished_scores, write_all
from tests.sweeps.test_adaptive import empty_cluster

ABSENT = f"cuda:{torch.cuda.device_count()}"
NETWORK = """
from torch import nn

class Net(nn.Linear):
    def __init__(self, n_chans, n_times, n_outputs):
        super().__init__(n_chans * n_times, n_outputs)

    def forward(self, x):
        return super().forward(x.flatten(1))
"""


@pytest.fixture(scope="module")
def lazy():
    import torch._lazy.ts_backend

    torch._lazy.ts_backend.init()
    return "lazy:0"


@pytest.fixture
def lab(lab):
    write_all(lab.folder)
    Path("plain.py").write_text(NETWORK)
    return lab


def devices(lab, kind="train"):
    return {
        (run.data.tags["cortally.model"], run.data.params.get("cortally.device"))
        for run in lab.runs(kind)
    }


@pytest.mark.parametrize(
    "command",
    [
        "run task.yaml",
        "demo",
        "train --task task.yaml -m eegnet",
        "tune task.yaml",
        "score task.yaml",
        "check-model eegnet",
    ],
)
def test_a_command_refuses_a_device_before_any_work(lab, command):
    lab.cortally(command, "--device", "gpu").refused("no device 'gpu'", "cuda:1")
    lab.cortally(command, "--device", ABSENT).refused(f"{ABSENT} cannot be used", "PyTorch finds")
    assert not lab.runs()
    assert named_device() is None


@pytest.mark.parametrize("name", ["cuda:256", "cuda:-1", "CPU", "0", 0, "meta", "vulkan", "xla"])
def test_python_refuses_what_cannot_compute(lab, name):
    experiment = cortally.Experiment(task="task.yaml", device=name)
    for call in (
        lambda: cortally.run("task.yaml", device=name),
        lambda: cortally.tune("task.yaml", device=name),
        lambda: cortally.score("task.yaml", device=name),
        lambda: cortally.check_model("eegnet", device=name),
        experiment.run,
    ):
        with pytest.raises(InputError, match="`device` or CORTALLY_DEVICE"):
            call()
    assert not lab.runs()


def test_the_flag_comes_before_the_variable_and_leaves_it_as_it_was(lab, monkeypatch):
    monkeypatch.setenv("CORTALLY_DEVICE", ABSENT)
    lab.cortally("check-model ridge --device=").refused(ABSENT)
    assert lab.cortally("check-model ridge --device cpu").status == 0
    assert os.environ["CORTALLY_DEVICE"] == ABSENT


def test_the_device_is_recorded_and_is_no_part_of_the_key(lab, lazy):
    line = "run task.yaml -m plain.py:Net --no-figures --seeds"
    first = lab.cortally(line, 1, "--device", lazy)
    assert first.status == 0, first.err
    second = lab.cortally(line, 2, "--device", "cpu")
    assert second.status == 0
    assert "3 runs to train, 3 already finished" in second.err
    assert {("Net", lazy), ("Net", "cpu"), ("dummy", "cpu")} <= devices(lab)

    elsewhere = finished_scores(lab.runs())["Net", "33"]
    here = cortally.Experiment(
        task="task.yaml", model="plain.py:Net", device=torch.device("cpu"), experiment="other"
    ).run()
    assert elsewhere == pytest.approx((here["test/auroc"], here["train/loss"]), rel=1e-3)


def test_a_scored_module_computes_on_the_named_device_and_comes_back(lab, lazy):
    rng, seen = np.random.default_rng(0), set()
    stimuli, network = rng.normal(size=(60, 4)), nn.Linear(4, 3)
    responses = stimuli[:, None] + rng.normal(0, 0.1, (60, 4, 4))
    benchmark = EncodingBenchmark("sim", responses, stimuli=stimuli, metric="ridge")
    network.register_forward_pre_hook(lambda _, given: seen.add(str(given[0].device)))
    there = cortally.score(benchmark, network, device=lazy)
    assert (seen, network.weight.device.type) == ({lazy}, "cpu")
    assert devices(lab, "score") == {("Linear", lazy), ("dummy", None)}
    here = cortally.score(benchmark, network, force=True)
    assert list(there["score"]) == pytest.approx(list(here["score"]), abs=1e-5)


@pytest.mark.long
def test_a_dask_worker_takes_the_commands_device_before_its_own(lab):
    with empty_cluster(env={"CORTALLY_DEVICE": ABSENT}) as cluster:
        cluster.scale(1)
        line = f"run task.yaml -m plain.py:Net --no-figures --scheduler {cluster.scheduler_address}"
        lab.cortally(line).refused(f"{ABSENT} cannot be used on {socket.gethostname()}")
        lab.cortally(line, "--device", "cuda:99").refused("cuda:99 cannot be used")
        assert not {model for model, _ in devices(lab)} - {"dummy"}
        assert lab.cortally(line, "--device", "cpu").status == 0
    assert ("Net", "cpu") in devices(lab)


def test_a_cluster_may_have_a_device_that_the_command_lacks():
    with on_device(ABSENT, is_remote=True):
        assert (named_device(), current_device()) == (ABSENT, torch.device("cpu"))
    with pytest.raises(InputError, match="no device 'gpu'"), on_device("gpu", is_remote=True):
        pass


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("", ["3", "3", "5", "5"]),
        ("cuda", ["3", "3", "5", "5"]),
        ("cuda:1", ["3,5", "3,5"]),
        ("cpu", [None] * 6),
    ],
)
def test_local_workers_share_the_named_device(monkeypatch, name, expected):
    cuda = SimpleNamespace(is_available=lambda: True, device_count=lambda: 2)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setenv("CORTALLY_DEVICE", name)
    network = SimpleNamespace(spec=SimpleNamespace(kind="network"))
    monkeypatch.setattr(costs, "estimate_memory", lambda *_: (0, False))
    monkeypatch.setattr(costs, "estimate_seconds", lambda *_: 100)
    cost = costs.fit_cost(network, None)
    machine = this_machine()._replace(memory=2**40)
    compute = Compute(workers=6, runs_per_gpu=2)
    slots = local_slots([cost] * 9, compute, lambda: machine)
    assert sorted((slot.gpu for slot in slots), key=str) == expected
