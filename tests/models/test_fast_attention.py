import copy

import pytest
import torch

from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.fast import attention, fast_forward
from tests.encoders import layout_of, noise, setup_of

pytestmark = pytest.mark.quick

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
LAYOUT = layout_of()


@pytest.fixture(autouse=True)
def also_on_few_tokens(monkeypatch):
    monkeypatch.setattr(attention, "FEWEST_TOKENS", 0)


def network(name, preset="finetune_mean", **arguments):
    torch.manual_seed(0)
    module = build_network(setup_of(name, preset, arguments=arguments), LAYOUT).module
    with torch.no_grad():
        for parameter in module.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return module.to(DEVICE)


@pytest.mark.parametrize("preset", ["finetune_mean", "lora_r4_flatten"])
@pytest.mark.parametrize("name", ["labram", "luna"])
def test_outputs_and_gradients_equal_the_stock_modules(name, preset):
    stock = network(name, preset).double()
    twin, x = copy.deepcopy(stock), noise(LAYOUT).double().to(DEVICE)
    for training in (True, False):
        outputs = []
        for module, call in ((stock, stock), (twin, fast_forward(twin))):
            module.train(training).zero_grad()
            torch.manual_seed(1)
            outputs.append(call(x))
            outputs[-1].square().sum().backward()
        torch.testing.assert_close(*outputs, rtol=1e-9, atol=1e-9)
        gradients = [{key: p.grad for key, p in m.named_parameters()} for m in (stock, twin)]
        torch.testing.assert_close(*gradients, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(("name", "layer"), [("labram", "attn_drop"), ("luna", "attn_drop_fn")])
def test_the_weights_are_never_held_and_the_module_is_left_as_it_was(name, layer):
    module, calls, x = network(name), [], noise(LAYOUT).to(DEVICE)
    for path, part in module.named_modules():
        if path.endswith(layer):
            part.register_forward_hook(lambda *_: calls.append(1))
    fast_forward(module)(x)
    assert not calls
    module(x)
    assert calls


def test_dropout_on_the_weights_is_left_to_the_stock_module():
    assert fast_forward(network("labram", attn_drop_prob=0.1)) is None
