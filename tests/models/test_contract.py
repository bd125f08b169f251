"""``cortally.check_model`` on sound models, and on one with each fault that it knows."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

from cortally import InputError, check_model, define_model
from cortally.catalog import list_models, read_model

OBJECTIVES = ["binary", "multiclass", "multilabel", "regression", "retrieval"]


class Net(nn.Module):
    def __init__(self, n_chans, n_outputs, fault=None):
        super().__init__()
        self.fault, self.shift = fault, 0
        self.head = nn.Linear(n_chans, 2 if fault == "width" else n_outputs)
        self.loose = [nn.Linear(n_chans, n_chans)] if fault == "list" else []

    def forward(self, x):
        x = x[:, :, 0]
        if self.fault == "batch":
            x = x - x.mean(dim=0)
        if self.fault == "dropout":
            x = nn.functional.dropout(x)
        if self.fault == "seed":
            x = x + np.random.default_rng().normal()
        if self.fault == "state":
            self.shift += self.training
        if self.fault == "nan":
            x = x.log()
        outputs = self.head(nn.Sequential(*self.loose)(x) + self.shift)
        return outputs.softmax(dim=1) if self.fault == "softmax" else outputs


def test_a_sound_network_passes_every_objective():
    assert check_model(Net) == OBJECTIVES


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("width", r"multiclass, multilabel: The model must give a row of 3(.|\n)*'objectives'"),
        ("batch", "depends on the others of its batch"),
        ("dropout", "or is random"),
        ("seed", "One seed gives two results"),
        ("state", "state_dict does not restore it"),
        ("nan", "NaN"),
        ("list", "layers in 'loose' are never trained"),
        ("softmax", "Remove its last softmax"),
    ],
)
def test_each_fault_is_named(fault, message):
    with pytest.raises(InputError, match=message):
        check_model(define_model(Net, arguments={"fault": fault}))


def test_an_instance_is_tried_at_its_own_size():
    network = nn.Sequential(nn.Flatten(), nn.Linear(30, 4))
    before = network[1].weight.clone()
    assert check_model(network, channels=3, n_times=10, n_outputs=4) == OBJECTIVES[1:]
    assert torch.equal(network[1].weight, before)


def test_an_estimator_that_wants_a_table_says_so():
    with pytest.raises(InputError, match=r"binary, multiclass, multilabel: .*dim 3"):
        check_model(LogisticRegression())


@pytest.mark.parametrize(
    "name", [name for name in list_models() if read_model(name).family != "foundation"]
)
def test_the_catalogue_keeps_the_contract(name):
    spec = read_model(name)
    if name == "simpleconv_time_agg":
        spec = define_model(spec, arguments={"n_virtual": 8, "hidden": 8, "width": 8})
    objective = spec.objectives[-1]
    assert check_model(spec, objectives=[objective], channels=3, n_times=160) == [objective]
