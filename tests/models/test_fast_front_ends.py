import copy
from functools import partial

import pytest
import torch
from braindecode.models import ATCNet, CTNet, Deep4Net, EEGConformer, EEGNet, ShallowFBCSPNet

from cortally.mlproject.models import fast as front_ends

fast_forward = partial(front_ends.fast_forward, always=True)
DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
CASES = [
    (EEGNet, {}),
    (EEGNet, {"kernel_length": 33, "F1": 3, "D": 3, "batch_norm_momentum": 0.3}),
    (EEGNet, {"pool_mode": "max"}),
    (ShallowFBCSPNet, {}),
    (ShallowFBCSPNet, {"batch_norm": False, "filter_time_length": 40}),
    (ShallowFBCSPNet, {"pool_mode": "max", "filter_time_length": 8}),
    (ATCNet, {}),
    (ATCNet, {"conv_max_norm_const": 0.6}),
    (CTNet, {"num_layers": 1}),
    (CTNet, {"num_layers": 1, "kernel_size": 17}),
    (Deep4Net, {"n_filters_3": 8, "n_filters_4": 8}),
    (
        Deep4Net,
        {"n_filters_3": 8, "n_filters_4": 8, "batch_norm": False, "later_pool_mode": "mean"},
    ),
    (EEGConformer, {"num_layers": 1}),
]


def perturbed(architecture, n_times, device="cpu", **arguments):
    torch.manual_seed(0)
    module = architecture(n_chans=7, n_times=n_times, n_outputs=4, **arguments).double()
    with torch.no_grad():
        for parameter in module.parameters():
            parameter += 0.3 * torch.randn_like(parameter)
    return module.to(device)


def drifting_input(n_times, device="cpu"):
    x = torch.randn(5, 7, n_times, dtype=torch.float64)
    return (x + 2 + torch.linspace(0, 3, n_times)).to(device)


def assert_equal(fast, stock, scale=None):
    assert (fast - stock).abs().max() <= 1e-11 * (scale or stock.abs().max())


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("n_times", [120, 480, 501])
@pytest.mark.parametrize(("architecture", "arguments"), CASES)
def test_outputs_gradients_and_statistics_equal_the_stock_modules(
    architecture, arguments, n_times, device
):
    stock = perturbed(architecture, n_times, device, **arguments)
    twin = copy.deepcopy(stock)
    forward = fast_forward(twin)
    x = drifting_input(n_times, device)
    for training in (True, True, False):
        outputs = []
        for module, call in ((stock, stock), (twin, forward)):
            module.train(training).zero_grad()
            torch.manual_seed(1)
            outputs.append(call(x))
            outputs[-1].square().sum().backward()
        assert_equal(outputs[1], outputs[0])
        # A bias before batch norm has a gradient of 0, so all share one scale.
        largest = max(parameter.grad.abs().max() for parameter in stock.parameters())
        for ours, theirs in zip(twin.parameters(), stock.parameters(), strict=True):
            assert_equal(ours.grad, theirs.grad, largest)
        for ours, theirs in zip(twin.buffers(), stock.buffers(), strict=True):
            assert_equal(ours, theirs)


@pytest.mark.parametrize(
    ("architecture", "layer"),
    [
        (EEGNet, "conv_temporal"),
        (ShallowFBCSPNet, "conv_time_spat"),
        (Deep4Net, "conv_time_spat"),
        (ATCNet, "conv_block.conv1"),
        (CTNet, "cnn.eegnet_module.0"),
        (EEGConformer, "patch_embedding.shallownet.0"),
    ],
)
def test_the_slow_layer_is_not_run(architecture, layer):
    module = perturbed(architecture, 240)
    forward, calls = fast_forward(module), []
    module.get_submodule(layer).register_forward_hook(lambda *_: calls.append(1))
    forward(drifting_input(240))
    assert not calls
    module(drifting_input(240))
    assert calls


@pytest.mark.quick
@pytest.mark.parametrize("architecture", [EEGNet, ShallowFBCSPNet])
def test_an_input_that_needs_a_gradient_gets_the_right_one(architecture):
    module = perturbed(architecture, 240)
    x = drifting_input(240).requires_grad_()
    gradients = []
    for call in (module, fast_forward(module)):
        torch.manual_seed(1)
        gradients += torch.autograd.grad(call(x).square().sum(), x)
    assert_equal(*gradients)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("architecture", [EEGNet, ShallowFBCSPNet])
def test_mixed_precision_leaves_the_front_end_accurate(architecture, device):
    module = architecture(n_chans=7, n_times=240, n_outputs=4).to(device).eval()
    x = drifting_input(240, device).float()
    with torch.autocast(device, torch.bfloat16):
        mixed = fast_forward(module)(x)
    exact = module(x)
    assert (mixed - exact).abs().max() < 0.05 * exact.abs().max()


def test_other_structures_are_left_to_the_stock_module():
    class Subclass(EEGNet):
        pass

    strided = perturbed(EEGNet, 240)
    strided.conv_temporal.stride = (1, 2)
    rebuilt = perturbed(CTNet, 240, num_layers=1)
    rebuilt.cnn = torch.nn.Identity()
    hooked = perturbed(EEGNet, 240)
    hooked.conv_temporal.register_forward_hook(lambda _, inputs, output: 2 * output)
    for module in (strided, rebuilt, hooked, perturbed(Subclass, 240), torch.nn.Linear(2, 2)):
        assert fast_forward(module) is None


@pytest.mark.parametrize("device", DEVICES)
def test_a_gpu_takes_the_stock_module_for_a_small_batch(device):
    module = EEGNet(n_chans=64, n_times=480, n_outputs=2).to(device)
    forward, calls = front_ends.fast_forward(module), []
    module.register_forward_hook(lambda _, inputs, output: calls.append(len(output)))
    with torch.no_grad():
        for size in (4, 170):
            forward(torch.randn(size, 64, 480, device=device))
    assert calls == ([4] if device == "cuda" else [])
