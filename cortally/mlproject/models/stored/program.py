"""An exported program as a module that can be trained, probed and given LoRA like any other."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn

from cortally.base.errors import InputError
from cortally.base.phrases import listing
from cortally.mlproject.models.stored import CannotRunError
from cortally.mlproject.models.stored.archives import DTYPES
from cortally.mlproject.models.stored.graph import Graph
from cortally.mlproject.models.stored.layers import Holder, drawn_layer
from cortally.mlproject.models.stored.operators import Json, Pass, compiled, names_in, nodes_in

_Step = Callable[[nn.Module, Pass], None]
_COUNTER = "num_batches_tracked"
_FREE_SIZES = (
    "Log it with a signature in which those sizes are -1, as in "
    "TensorSpec(np.dtype('float32'), (-1, -1, -1)), and with an example that is above 1 in each."
)


class Program(nn.Module):
    """Has the modules and the state of the module that was exported, with new weights.

    Attributes
    ----------
    undrawn : list of str
        The tensors of the state that belong to none of PyTorch's layers. They are zero.
    """

    def __init__(self, graph: Graph, constants: Mapping[str, Tensor]) -> None:
        super().__init__()
        self._graph, self.unused_keys = graph, graph.unused
        self.undrawn = _add_state(self, graph)
        self._places = {name: key.rpartition(".")[::2] for name, key in graph.sources.items()}
        for name, key in graph.sources.items():
            if key not in graph.held:
                constant = constants[key].to(graph.dtypes.get(constants[key].dtype), copy=True)
                self.register_buffer(f"_{name}", constant, persistent=False)
                self._places[name] = ("", f"_{name}")
        self._steps = _Steps(self, graph).of(range(len(graph.nodes)), 0)
        self._batch_sizes: dict[Sequence[int], int] = {}

    def check_windows(self, n_chans: int, n_times: int) -> None:
        """Refuse other sizes than the graph is right for, even if it would give an answer."""
        sizes = self._graph.sizes
        n_windows, *example = sizes.example
        fixed = [
            f"{example[axis - 1]} {noun}"
            for axis, noun, size in ((1, "channels", n_chans), (2, "samples", n_times))
            if sizes.is_fixed(axis) and size != example[axis - 1]
        ]
        these = f"these windows have {n_chans} channels and {n_times} samples"
        if fixed:
            raise CannotRunError(
                f"was exported for exactly {' and '.join(fixed)}, and {these}. {_FREE_SIZES}"
            )
        unmet = sizes.unmet((n_windows, n_chans, n_times))
        if unmet:
            raise CannotRunError(
                f"was exported for inputs with {unmet[:200]}, and {these}. Log it with an example "
                "of their size, or change the window or its 'sfreq'."
            )

    def check_trainable(self) -> None:
        """Refuse batch normalisation that would not learn the statistics of a run's batches."""
        nodes = nodes_in({"nodes": self._graph.nodes})
        norms = [_arguments(node) for node in nodes if ".batch_norm." in node["target"]]
        if norms and self._graph.sizes.is_fixed(0):
            raise CannotRunError(
                f"was exported for batches of exactly {self._graph.sizes.example[0]}, so its batch "
                "normalisation cannot be trained. Log it with an example of two windows or more."
            )
        if any(
            n["momentum"].get("as_float") == 0 and "as_tensor" in n["running_mean"] for n in norms
        ):
            raise CannotRunError(
                "has batch normalisation without a momentum, whose statistics an exported program "
                "never updates. Give it a momentum."
            )

    def windows_at_once(self, x: Tensor) -> int:
        """Return the size of the batches in which these windows are run."""
        if x.shape not in self._batch_sizes:
            self.check_windows(*x.shape[1:])
            sizes = self._graph.sizes
            fitting = (n for n in range(len(x), len(x) + 3) if not sizes.unmet((n, *x.shape[1:])))
            self._batch_sizes[x.shape] = next(fitting, sizes.example[0])
        return self._batch_sizes[x.shape]

    def forward(self, x: Tensor) -> Tensor:
        size = self.windows_at_once(x)
        if size == len(x):
            return self._run(x)
        # In batches of a size that the graph takes, of which the last is filled up with repeats.
        rows = torch.arange(len(x) + -len(x) % size, device=x.device) % len(x)
        return torch.cat([self._run(x[some]) for some in rows.split(size)])[: len(x)]

    def _run(self, x: Tensor) -> Tensor:
        graph = self._graph
        values = {
            name: getattr(self.get_submodule(path), key)
            for name, (path, key) in self._places.items()
        }
        buffers = (
            [] if self.training else [b for b in self.named_buffers() if not b[1].is_inference()]
        )
        versions = [buffer._version for _, buffer in buffers]
        now = Pass(values | {graph.input: x.contiguous()}, self.training, x.device, graph.dtypes)
        for step in self._steps:
            step(self, now)
        changed = [n for (n, b), old in zip(buffers, versions, strict=True) if b._version != old]
        if changed:
            raise InputError(
                f"It changes {listing(changed, limit=3)} in every call, and would learn from "
                "the test windows. Call model.eval() before you log it."
            )
        return now.values[graph.output]


class _Steps:
    """Makes the steps of a graph, nested as the calls of its modules were."""

    def __init__(self, program: nn.Module, graph: Graph) -> None:
        self.program, self.graph, self.nodes = program, graph, graph.nodes
        self.last_use = {name: at for at, node in enumerate(self.nodes) for name in _reads(node)}
        self.last_use[graph.output] = len(self.nodes)

    def of(self, numbers: Sequence[int], depth: int) -> list[_Step]:
        steps: list[_Step] = []
        for call, group in groupby(numbers, lambda at: self.nodes[at]["within"][depth : depth + 1]):
            inside = list(group)
            steps += self._call(call[0][0], inside, depth) if call else map(self._node, inside)
        return steps

    def _node(self, at: int, run: _Step | None = None) -> _Step:
        node, compute = self.nodes[at], compiled(self.nodes[at])
        spent = {name for name in _reads(node) if self.last_use[name] == at}
        counts = any(self.graph.sources.get(n, "").endswith(_COUNTER) for n in _reads(node))
        if counts and node["target"] == "torch.ops.aten.add_.Tensor":
            return lambda _, now: compute(now) if now.training else None

        def step(program: nn.Module, now: Pass) -> None:
            if run:
                run(program, now)
            else:
                compute(now)
            for name in spent:
                del now.values[name]

        return step

    def _call(self, path: str, inside: list[int], depth: int) -> list[_Step]:
        nodes = [self.nodes[at] for at in inside]
        made = [name for node in nodes for name in _tensors(node)]
        module = _module_at(self.program, path)
        if isinstance(module, nn.Linear):
            return [
                self._node(
                    at,
                    _linear(path, node) if node["target"].endswith("aten.linear.default") else None,
                )
                for at, node in zip(inside, nodes, strict=True)
            ]
        steps = self.of(inside, depth + 1)
        outside = {*made, *self.graph.sources}
        given = [
            a["arg"]["as_tensor"]["name"]
            for n in nodes
            for a in n["inputs"]
            if "as_tensor" in a["arg"]
        ]
        first = next((name for name in given if name not in outside), "")
        results = [name for name in made if self.last_use.get(name, -1) > inside[-1]] or made
        last = results[-1] if results else ""

        def step(program: nn.Module, now: Pass) -> None:
            def run() -> Any:
                for inner in steps:
                    inner(program, now)
                return now.values.get(last)

            program.get_submodule(path)(now.values.get(first), run)

        return [step]


def _linear(path: str, node: Json) -> _Step:
    """The layer is called, so that an adapter around it takes part."""
    (given,), (made,) = names_in(_arguments(node)["input"]), _tensors(node)

    def run(program: nn.Module, now: Pass) -> None:
        now.values[made] = program.get_submodule(path)(now.values[str(given)])

    return run


def _arguments(node: Json) -> dict[str, Json]:
    return {given["name"]: given["arg"] for given in node["inputs"]}


def _reads(node: Json) -> list[str]:
    return [name for given in node["inputs"] for name in names_in(given["arg"]) if name]


def _tensors(node: Json) -> list[str]:
    outputs = [output for output in node["outputs"] if output.keys() & {"as_tensor", "as_tensors"}]
    return [str(name) for output in outputs for name in names_in(output)]


def _module_at(root: nn.Module, path: str) -> nn.Module:
    """Return a module, and make it and those around it if need be."""
    for name in path.split(".") if path else ():
        if not hasattr(root, name):
            root.add_module(name, Holder())
        root = root.get_submodule(name)
    return root


def _add_state(program: nn.Module, graph: Graph) -> list[str]:
    """Give the program its tensors, and return the names of those that no layer has drawn."""
    drawn = _add_layers(program, graph)
    tensors: dict[str, Tensor] = {}
    # Of a tied tensor's names, one in a layer says how it is drawn.
    for key in [*drawn, *graph.held]:
        held = graph.held[key]
        if held.tied_to not in tensors:
            dtype = graph.dtypes.get(DTYPES[held.dtype], DTYPES[held.dtype])
            values = drawn[key].to(dtype) if key in drawn else torch.zeros(held.shape, dtype=dtype)
            is_buffer = held.role == "buffer"
            tensors[held.tied_to] = (
                values if is_buffer else nn.Parameter(values, held.role == "parameter")
            )
        path, _, name = key.rpartition(".")
        module = _module_at(program, path)
        register: Any = (
            module.register_buffer if held.role == "buffer" else module.register_parameter
        )
        register(name, tensors[held.tied_to])
    are_drawn = {graph.held[key].tied_to for key in drawn}
    return [key for key in tensors if key not in are_drawn]


def _add_layers(program: nn.Module, graph: Graph) -> dict[str, Tensor]:
    """Make PyTorch's own layers in the order of their tensors, as a constructor would."""
    drawn: dict[str, Tensor] = {}
    for path in dict.fromkeys(key.rpartition(".")[0] for key in graph.held):
        prefix = f"{path}." if path else ""
        keys = [key for key in graph.held if key.startswith(prefix)]
        shapes = {key.removeprefix(prefix): graph.held[key].shape for key in keys}
        layer = None if keys[0] in drawn else drawn_layer(graph.classes.get(path, ""), shapes)
        if layer is None:
            continue
        drawn |= layer.state_dict(prefix=prefix)
        if path:
            parent, _, name = path.rpartition(".")
            _module_at(program, parent).add_module(name, layer)
    for node in nodes_in({"nodes": graph.nodes}):
        arguments = _arguments(node)
        if (
            ".embedding." in node["target"]
            and arguments.get("padding_idx", {}).get("as_int", -1) >= 0
        ):
            key = graph.sources.get(arguments["weight"]["as_tensor"]["name"])
            if key in drawn:
                drawn[key][arguments["padding_idx"]["as_int"]] = 0
    return drawn
