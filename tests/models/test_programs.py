"""An exported program, run as a graph, against the module that it was exported from."""

import copy
import json
import operator
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.export import Dim

from cortally import InputError
from cortally.mlproject.models.adapted import add_lora
from cortally.mlproject.models.layers import ForwardPass, tapped
from cortally.mlproject.models.state_dicts import load_state
from cortally.mlproject.models.stored.architectures import Exported, Pickled
from cortally.mlproject.models.stored.archives import read_archive
from cortally.mlproject.models.stored.sizes import InputSizes

pytestmark = [
    pytest.mark.quick,
    pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*(RNN|_flat_weights|complete)"),
]

FREE = dict.fromkeys(range(3), Dim.AUTO)


class Transformer(nn.Module):
    """Takes any channels, and samples in patches of 8."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Sequential(nn.Conv1d(1, 8, 8, 8), nn.BatchNorm1d(8), nn.Dropout(0.3))
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(8, 2, 16, dropout=0.2, batch_first=True) for _ in range(2)
        )
        self.norm = nn.LayerNorm(8)
        self.decoder = nn.Linear(8, 8)
        self.register_buffer("rates", torch.arange(1, 9) / 8, persistent=False)

    def forward(self, x):
        batch, _, n_times = x.shape
        with torch.no_grad():
            scale = x.std(dim=-1, keepdim=True)
        tokens = self.embed((x / scale).reshape(-1, 1, n_times)).mT
        times = torch.arange(tokens.shape[1], device=x.device)
        tokens = tokens + (times[:, None] * self.rates).sin()
        for block in self.blocks:
            tokens = block(tokens)
        return self.norm(tokens).reshape(batch, -1, 8)


class Mixed(nn.Module):
    """Other layers, tied weights, lists of tensors and infinities."""

    def __init__(self):
        super().__init__()
        self.up = nn.ConvTranspose1d(3, 6, 2, groups=3)
        self.group, self.act = nn.GroupNorm(2, 6), nn.PReLU(6)
        self.instance = nn.InstanceNorm1d(6, affine=True)
        self.gru = nn.GRU(6, 3, bidirectional=True, batch_first=True)
        self.kinds = nn.Embedding(4, 6, padding_idx=1)
        self.first, self.second = nn.Linear(6, 6), nn.Linear(6, 6)
        self.second.weight = self.first.weight

    def forward(self, x):
        hidden = self.gru(self.instance(self.act(self.group(self.up(x[..., ::4])))).mT)[0]
        hidden = hidden + self.kinds(torch.arange(4)).sum(dim=0)
        one, other = self.second(self.first(hidden)).chunk(2, dim=-1)
        masked = one.masked_fill(one < one.amax(dim=-1, keepdim=True), -torch.inf).softmax(-1)
        return torch.cat([masked, torch.fft.rfft(other, n=4).abs()], dim=-1)


class Calls(nn.Module):
    def __init__(self, function, **tensors):
        super().__init__()
        self.function, self.linear = function, nn.Linear(32, 4)
        for name, tensor in tensors.items():
            (setattr if isinstance(tensor, nn.Parameter) else nn.Module.register_buffer)(
                self, name, tensor
            )

    def forward(self, x):
        return self.function(self, self.linear(x))


def exported(module, folder, free=None, n_windows=2):
    free = {0: Dim.AUTO} if free is None else free
    example = torch.randn(n_windows, 3, 32, dtype=next(module.parameters()).dtype)
    program = torch.export.export(copy.deepcopy(module), (example,), dynamic_shapes=(free,))
    torch.export.save(program, folder / "model.pt2")
    return read_archive(folder / "model.pt2", "it")


def loaded(archive):
    program = Exported.of(archive)()
    load_state(program, archive.state, "it", unused=program.unused_keys)
    return program


def seeded(function, *arguments):
    torch.manual_seed(1)
    return function(*arguments)


def pretrained(kind):
    module = kind()
    with torch.no_grad():
        for tensor in module.state_dict().values():
            tensor += (torch.rand(tensor.shape) / 4).to(tensor)
    return module


@pytest.fixture(scope="module", params=["training", "evaluation"])
def transformer(request, tmp_path_factory):
    module = seeded(pretrained, Transformer).train(request.param == "training")
    return module, exported(module, tmp_path_factory.mktemp("archive"), FREE)


@pytest.mark.parametrize("shape", [(1, 3, 32), (5, 7, 64)])
def test_it_predicts_as_its_module_whatever_the_mode_of_its_export(transformer, shape):
    module, archive = transformer
    x = torch.randn(shape)
    torch.testing.assert_close(loaded(archive).eval()(x), copy.deepcopy(module).eval()(x))


def test_it_trains_as_its_module_whatever_the_mode_of_its_export(transformer):
    module, program = copy.deepcopy(transformer[0]).train(), loaded(transformer[1])
    x, wanted = torch.randn(6, 4, 24), torch.randn(6, 12, 8)
    for network in (module, program):
        (seeded(network, x) - wanted).square().mean().backward()
    for name, weights in program.named_parameters():
        torch.testing.assert_close(weights.grad, module.get_parameter(name).grad)
    torch.testing.assert_close(
        program.get_buffer("embed.1.running_var"), module.embed[1].running_var
    )
    assert program.unused_keys == ["decoder.bias", "decoder.weight"]


def test_its_layers_are_those_of_its_module(transformer):
    x, outputs = torch.randn(2, 3, 32), []
    for network in (copy.deepcopy(transformer[0]).eval(), loaded(transformer[1]).eval()):
        one_pass = ForwardPass(network, lambda network=network: network(x), "it")
        assert one_pass.chosen(["all"])[-2:] == ["blocks.0", "blocks.1"]
        taps = map(one_pass.tap, ["embed", "blocks.0.self_attn", "blocks.0.linear1", "blocks.1"])
        outputs.append({})
        with tapped(network, taps, outputs[-1].__setitem__):
            network(x)
    assert len(outputs[0]) == 4
    torch.testing.assert_close(*outputs)


def test_lora_reaches_its_linear_and_attention_layers(transformer):
    program, x = loaded(transformer[1]).requires_grad_(False), torch.randn(2, 3, 32)
    add_lora(program, (), 2, lambda: program(x), "it")
    program(x).pow(3).sum().backward()
    ups = [weights for name, weights in program.named_parameters() if "lora_B" in name]
    assert len(ups) == 8
    assert all(weights.grad.abs().sum() > 0 for weights in ups)


def test_it_runs_on_another_device_than_that_of_its_export(transformer):
    output = loaded(transformer[1]).to("meta")(torch.empty(2, 3, 32, device="meta"))
    assert output.is_meta


@pytest.mark.parametrize("kind", [Transformer, pytest.param(Mixed, marks=pytest.mark.slow)])
def test_a_twin_has_the_weights_that_the_constructor_draws(kind, tmp_path):
    module = seeded(pretrained, kind).eval()
    archive, fresh = exported(module, tmp_path), seeded(kind).state_dict()
    x = torch.randn(3, 3, 32)
    torch.testing.assert_close(loaded(archive).eval()(x), module(x))
    architecture = Exported.of(archive)
    assert architecture.undrawn() == []
    twin = seeded(architecture).state_dict()
    assert twin.keys() == fresh.keys() - {"decoder.bias", "decoder.weight"}
    torch.testing.assert_close(twin, {key: fresh[key] for key in twin})
    assert architecture == Exported.of(exported(kind().eval(), tmp_path))


def test_a_pickles_twin_is_drawn_by_its_layers():
    architecture = Pickled.of(seeded(pretrained, Transformer).requires_grad_(False))
    assert architecture.undrawn() == []
    assert architecture.constant_names() == ["rates"]
    twin = seeded(architecture)
    torch.testing.assert_close(twin.embed.state_dict(), seeded(Transformer).embed.state_dict())
    assert all(weights.requires_grad for weights in twin.parameters())


def test_tensors_outside_pytorchs_layers_cannot_be_drawn(tmp_path):
    tensors = {"token": nn.Parameter(torch.ones(4)), "order": torch.tensor([3, 2, 1, 0])}
    module = Calls(lambda self, y: y[..., self.order] + self.token, **tensors)
    for architecture in (Exported.of(exported(module, tmp_path)), Pickled.of(module)):
        assert architecture.undrawn() == ["token", "order"]
        assert not architecture().token.any()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64])
def test_it_runs_in_float32(tmp_path, dtype):
    module = Calls(lambda _, y: y.to(dtype).tanh()).to(dtype)
    x = torch.randn(2, 3, 32)
    expected = copy.deepcopy(module.linear).float()(x).tanh()
    torch.testing.assert_close(loaded(exported(module, tmp_path))(x), expected)


def test_a_fixed_batch_is_run_in_parts_but_its_statistics_are_not_trained(tmp_path):
    module = nn.Sequential(nn.BatchNorm1d(3), nn.Flatten(), nn.Linear(96, 2)).eval()
    x = torch.randn(7, 3, 32)
    program = loaded(exported(module, tmp_path, {}, n_windows=3)).eval()
    torch.testing.assert_close(program(x), module(x))
    with pytest.raises(InputError, match="batches of exactly 3"):
        program.check_trainable()
    loaded(exported(module, tmp_path)).check_trainable()


def test_sizes_that_it_was_not_exported_for_are_refused(tmp_path):
    class Mean(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Linear(8, 4)

        def forward(self, x):
            return self.embed(x.unfold(-1, 8, 8)).sum(dim=1) / (
                x.shape[1] if x.shape[2] < 50 else 1
            )

    fixed, free = (Exported.of(exported(Mean(), tmp_path, axes)) for axes in (None, FREE))
    assert fixed(3, 32)
    assert free(5, 48)
    with pytest.raises(InputError, match=r"exactly 3 channels, .* 5 channels .* are -1"):
        fixed(5, 32)
    with pytest.raises(InputError, match="samples"):
        free(3, 56)


@pytest.mark.parametrize(
    ("function", "phrase"),
    [
        (lambda _, y: (y, y + 1), "gives 2 values"),
        (lambda _, y: y * torch.empty_like(y).bernoulli_(0.9), r"model\.eval\(\)"),
        (lambda self, y: y - self.mean.lerp_(y.detach().mean(), 0.1), "changes mean in every call"),
    ],
)
def test_what_would_give_a_wrong_score_is_refused(tmp_path, function, phrase):
    archive = exported(Calls(function, mean=torch.zeros(())), tmp_path)
    with pytest.raises(InputError, match=phrase):
        loaded(archive).eval()(torch.randn(2, 3, 32))


@pytest.mark.parametrize(
    "target",
    [
        "torch.ops.aten.save.default",
        "torch.ops.aten.from_file.default",
        "torch.ops.aten._print.default",
        "torch.ops.aten.set.source_Tensor",
        "torch.ops.aten.segment_reduce.default",
        "torch.ops.lab.kernel.default",
        "torch.load",
        "_operator.call",
    ],
)
def test_only_tensor_operators_are_run(transformer, target):
    archive = replace(transformer[1], program=copy.deepcopy(transformer[1].program))
    archive.program["graph_module"]["graph"]["nodes"][-1]["target"] = target
    with pytest.raises(InputError, match="only PyTorch's plain tensor operators"):
        loaded(archive)


def test_guards_and_sizes_are_never_executed(transformer, tmp_path):
    code = f"__import__('pathlib').Path({str(tmp_path / 'touched')!r}).touch()"
    text = json.dumps(transformer[1].program)
    for program in (
        json.loads(text) | {"guards_code": [code]},
        text.replace("Symbol(", f"{code} or Symbol("),
    ):
        archive = replace(
            transformer[1], program=json.loads(program) if isinstance(program, str) else program
        )
        with pytest.raises(InputError, match="no arithmetic"):
            Exported.of(archive)(3, 32)
    assert not Path(tmp_path / "touched").exists()


@given(
    st.integers(2, 500), st.integers(1, 9), st.integers(0, 9), st.sampled_from(["<", "==", ">="])
)
def test_conditions_are_judged_as_python_would(n_times, patch, rest, sign):
    compare = {"<": operator.lt, "==": operator.eq, ">=": operator.ge}[sign]
    formulas = ["2", "3", f"Add(Mul(Integer({patch}), s1), Integer({rest}))"]
    guards = [f"max(1, size2 // 4) % 7 {sign} 3"]
    sizes = InputSizes(example=(2, 3, 9), formulas=formulas, ranges={"s1": (2, 40)}, guards=guards)
    is_allowed = n_times in {patch * count + rest for count in range(2, 41)}
    assert (sizes.unmet((2, 3, n_times)) is None) == (
        is_allowed and compare(max(1, n_times // 4) % 7, 3)
    )
