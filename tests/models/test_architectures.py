"""The eight architectures that are trained from scratch."""

import numpy as np
import pytest
import torch

from cortally import CortallyWarning, InputError
from cortally.catalog import ModelSetup, Preprocessing, read_model
from cortally.mlproject.data.channels import place
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.fit import Layout
from cortally.mlproject.models.simple_conv import SimpleConvTimeAgg
from tests.planted import KINDS, changed, fit, planted

# Of NeuralBench's paper: at 22 channels, 256 samples and 4 outputs, without the output layer.
COUNTS = {
    "shallow_fbcsp_net": 36_320,
    "deep4net": 146_025,
    "eegnet": 1_456,
    "bdtcn": 26_974,
    "eegconformer": 277_440,
    "atcnet": 28_960,
    "simpleconv_time_agg": 4_170_867,
    "ctnet": 150_280,
}
SMALL = {
    "eegconformer": {"num_layers": 1},
    "ctnet": {"num_layers": 1},
    "simpleconv_time_agg": {"n_virtual": 8, "hidden": 8, "width": 8},
}
NAMES = ("FZ", "C3", "CZ", "C4", "PZ")


def built(name, n_chans, n_times):
    spec, positions = read_model(name), np.random.default_rng(0).normal(0, 0.05, (n_chans, 3))
    layout = Layout(tuple(map(str, range(n_chans))), positions, n_times, 120.0, 4, "multiclass")
    return build_network(ModelSetup(spec, spec.arguments, Preprocessing(), None), layout).module


def simple_conv(positions, **arguments):
    torch.manual_seed(0)
    names = NAMES[: len(positions)]
    arguments |= SMALL["simpleconv_time_agg"]
    return SimpleConvTimeAgg(len(names), 30, 2, names, positions, **arguments)


@pytest.mark.parametrize("name", COUNTS)
def test_parameter_counts_are_the_published_ones(name):
    own = built(name, 22, 256).named_parameters()
    assert sum(p.numel() for key, p in own if not key.startswith("final_layer")) == COUNTS[name]


@pytest.mark.parametrize("name", COUNTS)
def test_each_runs_on_few_and_many_channels_and_samples(name):
    for shape in ((30, 120), (129, 240), (2, 1200)):
        assert built(name, *shape)(torch.randn(2, *shape)).shape == (2, 4)


@pytest.mark.parametrize("name", COUNTS)
def test_each_takes_steps_that_lower_the_loss_of_every_objective(name):
    for kind in KINDS:
        windows = planted(kind, n_times=120, n_windows=80)
        windows, curve = changed(windows, channels=NAMES, positions=place(NAMES, [], None)), []
        recipe = {"max_epochs": 5, "batch_size": 16, "lr": 1e-3}
        # Its dropout hides the progress of the first few steps.
        recipe |= {"max_epochs": 15} if name == "deep4net" else {}
        fit(name, windows, curve=curve, arguments=SMALL.get(name), **recipe)
        losses = [loss for _, loss, _ in curve]
        assert min(losses[2:]) < losses[0], kind


@pytest.mark.parametrize("name", COUNTS)
def test_each_trains_in_bfloat16(name):
    windows = planted("multiclass", n_times=120, n_windows=20)
    windows = changed(windows, channels=NAMES, positions=place(NAMES, [], None))
    result = fit(name, windows, arguments=SMALL.get(name), max_epochs=1, precision="bfloat16")
    assert result.precision == "bfloat16"
    np.testing.assert_allclose(result.test.y_score.sum(axis=1), 1, rtol=1e-5)


def test_simpleconv_knows_a_channel_by_its_position_alone():
    positions, order, x = place(NAMES, [], None), [3, 0, 4, 1, 2], torch.randn(2, 5, 30)
    outputs = simple_conv(positions).eval()(x)
    moved = simple_conv(positions[order]).eval()
    torch.testing.assert_close(moved(x[:, order]), outputs)
    assert not torch.allclose(moved(x), outputs)


def test_simpleconv_leaves_out_channels_without_a_position():
    positions, x = place(NAMES, [], None), torch.randn(2, 5, 30)
    positions[4] = np.nan
    with pytest.warns(CortallyWarning, match="leaves out PZ"):
        module = simple_conv(positions).eval()
    torch.testing.assert_close(module(x), simple_conv(positions[:4]).eval()(x[:, :4]))
    with pytest.raises(InputError, match="dataset's 'montage'"):
        simple_conv(positions * np.nan)


def test_spatial_dropout_hides_some_sensors_but_never_all():
    merger, each = simple_conv(place(NAMES, [], None), spatial_dropout=0.6).merger, torch.eye(5)
    n_hidden = {int((merger(each).sum(0) == 0).sum()) for _ in range(50)}
    assert {0, 1} <= n_hidden
    assert simple_conv(place(NAMES, [], None), spatial_dropout=9).merger(each).isfinite().all()
    assert merger.eval()(each).min() > 0
