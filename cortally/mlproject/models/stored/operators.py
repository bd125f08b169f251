"""Runs the nodes of an exported graph, with PyTorch's own tensor operators and no others.

A graph has the mode, the device and the precision of its export written into it. Those of the run
take their place.
"""

import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch

from cortally.mlproject.models.stored import CannotRunError
from cortally.mlproject.models.stored.archives import DTYPES

Json = Any

_ON_SIZES: dict[str, Callable[..., Any]] = {
    f"_operator.{name}": getattr(operator, name)
    for name in "add sub mul truediv floordiv mod neg pos eq ne lt le gt ge and_ or_".split()  # noqa: SIM905
} | {
    "_operator.pow": lambda base, power: base**power if abs(power) < 64 else math.pow(base, power),
    "math.trunc": math.trunc,
    "torch.sym_not": operator.not_,
    "torch.sym_int": int,
    "torch.sym_float": float,
    "torch.sym_max": max,
    "torch.sym_min": min,
    "torch.sym_ite": torch.sym_ite,
    "torch._sym_sqrt": math.sqrt,
}
_NO_GRAD = "torch.ops.higher_order.wrap_with_set_grad_enabled"
_AUTOCAST = "torch.ops.higher_order.wrap_with_autocast"
_ATEN = re.compile(r"torch\.ops\.aten\.(\w+)\.(\w+)")
# These read files, point a tensor at other memory, skip checks of bounds, or serve only one device.
_DENIED = re.compile(
    r"^_(?!_\w+__$)|file|^set(_|$)|shallow_copy|resize|segment_reduce|sparse|quantize"
    r"|cudnn|miopen|mkldnn|fbgemm|backward|stream"
)
_INTERNAL_BUT_PLAIN = {
    *("_assert_async", "_assert_scalar", "_assert_tensor_metadata", "_local_scalar_dense"),
    *("_log_softmax", "_softmax", "_to_copy", "_weight_norm", "_convolution_mode", "_conj"),
}
# Whether a view is possible depends on strides, which differ between devices.
_REPLACED: dict[str, Callable[..., Any]] = {
    "torch.ops.aten.view.default": lambda self, size: self.reshape(size),
    "torch.ops.aten._unsafe_view.default": lambda self, size: self.reshape(size),
    "torch.ops.aten._assert_tensor_metadata.default": lambda **_: None,
}
_MODES = ("train", "training", "use_input_stats")
_MEMORY_FORMATS = {
    1: torch.contiguous_format,
    2: torch.channels_last,
    3: torch.channels_last_3d,
    4: torch.preserve_format,
}
_LITERALS: dict[str, Callable[[Json], Any]] = {
    "as_none": lambda _: None,
    "as_int": int,
    "as_float": float,
    "as_bool": bool,
    "as_string": str,
    "as_complex": lambda parts: complex(float(parts["real"]), float(parts["imag"])),
    "as_ints": lambda numbers: [*map(int, numbers)],
    "as_floats": lambda numbers: [*map(float, numbers)],
    "as_bools": lambda flags: [*map(bool, flags)],
    "as_memory_format": _MEMORY_FORMATS.__getitem__,
    "as_layout": {7: torch.strided}.__getitem__,
}
_WRAPPED = ("as_sym_int", "as_sym_float", "as_sym_bool", "as_optional_tensor")
_LISTS = ("as_sym_ints", "as_sym_floats", "as_sym_bools", "as_optional_tensors")


@dataclass
class Pass:
    """One forward pass: its values by name, and what replaces the settings of the export."""

    values: dict[str, Any]
    training: bool
    device: torch.device
    dtypes: Mapping[torch.dtype, torch.dtype]


Getter = Callable[[Pass], Any]


def names_in(argument: Json) -> Iterator[str | None]:
    """Yield the name of each value in an argument or output, and None for each literal."""
    ((kind, content),) = argument.items()
    if kind in ("as_tensor", "as_name"):
        yield content if kind == "as_name" else content["name"]
    elif kind == "as_tensors":
        yield from (tensor["name"] for tensor in content)
    elif kind in _WRAPPED or kind in _LISTS:
        for item in content if kind in _LISTS else [content]:
            yield from names_in(item)
    else:
        yield None


def nodes_in(graph: Json) -> Iterator[Json]:
    """Yield the nodes of a graph, and of the graphs within it."""
    for node in graph["nodes"]:
        yield node
        for given in node["inputs"]:
            if "as_graph" in given["arg"]:
                yield from nodes_in(given["arg"]["as_graph"]["graph"])


def compiled(node: Json) -> Callable[[Pass], None]:
    """Return a function that adds the node's outputs to a pass, or refuse the node."""
    compute = _computation(node)
    outputs = [name for output in node["outputs"] for name in names_in(output)]

    def step(now: Pass) -> None:
        result = compute(now)
        results = result if isinstance(result, list | tuple) else [result]
        flat = [one for part in results for one in (part if isinstance(part, list) else [part])]
        now.values.update((name, one) for name, one in zip(outputs, flat, strict=False) if name)

    return step


def _computation(node: Json) -> Getter:
    target, arguments = node["target"], [given["arg"] for given in node["inputs"]]
    if target == _NO_GRAD:
        wanted = bool(arguments[0]["as_bool"])
        return _within(
            lambda _: torch.set_grad_enabled(wanted and torch.is_grad_enabled()), *arguments[1:]
        )
    if target == _AUTOCAST:
        return _within(lambda now: torch.autocast(now.device.type, enabled=False), *arguments[4:])
    getters = [_getter(argument) for argument in arguments]
    if target in _ON_SIZES:
        return lambda now: _ON_SIZES[target](*(get(now) for get in getters))
    function = _operator(target)
    named = {given["name"]: get for given, get in zip(node["inputs"], getters, strict=True)}
    literal = {given["name"]: given["arg"] for given in node["inputs"]}
    # Without running statistics, a normalisation uses the input's in either mode.
    if "as_none" not in literal.get("running_mean", {}):
        named |= {key: lambda now: now.training for key in _MODES if key in named}
    if "dropout_p" in named:
        rate = named["dropout_p"]
        named["dropout_p"] = lambda now: rate(now) if now.training else 0.0
    return lambda now: function(**{key: get(now) for key, get in named.items()})


def _within(
    context: Callable[[Pass], AbstractContextManager[Any]], block: Json, *given: Json
) -> Getter:
    graph = block["as_graph"]["graph"]
    inputs = [name for argument in graph["inputs"] for name in names_in(argument)]
    arguments, outputs = [*map(_getter, given)], [*map(_getter, graph["outputs"])]
    steps = [*map(compiled, graph["nodes"])]

    def run(now: Pass) -> list[Any]:
        values = {str(name): get(now) for name, get in zip(inputs, arguments, strict=True)}
        inner = Pass(values, now.training, now.device, now.dtypes)
        with context(now):
            for step in steps:
                step(inner)
        return [get(inner) for get in outputs]

    return run


@cache
def _operator(target: str) -> Callable[..., Any]:
    if target in _REPLACED:
        return _REPLACED[target]
    match = _ATEN.fullmatch(target)
    name, overload = match.groups() if match else ("", "")
    full = f"aten::{name}" + ("" if overload == "default" else f".{overload}")
    is_allowed = match and (name in _INTERNAL_BUT_PLAIN or not _DENIED.search(name))
    # TorchScript's own functions, such as aten::save, have no kernel.
    if not (is_allowed and torch._C._dispatch_has_kernel(full)):
        raise CannotRunError(
            f"calls {target[:100]!r}, and only PyTorch's plain tensor operators are run of an "
            'archive. Log it with serialization_format="pickle", and add `trust_code=True`.'
        )
    function = getattr(getattr(torch.ops.aten, name), overload)
    has_mode = any(given.name in (*_MODES, "dropout_p") for given in function._schema.arguments)
    if torch.Tag.nondeterministic_seeded in function.tags and not has_mode:
        raise CannotRunError(
            f"draws random numbers ({name}), and would do so at test time too. Call model.eval() "
            "before you log it."
        )
    return function


def _getter(argument: Json) -> Getter:
    ((kind, content),) = argument.items()
    if kind in _LITERALS:
        value = _LITERALS[kind](content)
        return lambda _: value
    if kind in ("as_tensor", "as_name"):
        (name,) = names_in(argument)
        return lambda now: now.values[str(name)]
    if kind in _WRAPPED:
        return _getter(content)
    if kind == "as_tensors" or kind in _LISTS:
        getters = [_getter(item if kind in _LISTS else {"as_tensor": item}) for item in content]
        return lambda now: [get(now) for get in getters]
    if kind == "as_device":
        return lambda now: now.device
    if kind == "as_scalar_type":
        dtype = DTYPES[content]
        return lambda now: now.dtypes.get(dtype, dtype)
    raise CannotRunError(
        "has control flow or an object in its graph. Log it with "
        'serialization_format="pickle", and add `trust_code=True`.'
    )
