"""What an exported program computes, without its weights and without where it was exported."""

import re
from typing import Literal, NamedTuple

import torch
from pydantic import BaseModel
from torch import Tensor

from cortally.base.phrases import counted
from cortally.mlproject.models.stored import CannotRunError
from cortally.mlproject.models.stored.archives import DTYPES, Archive
from cortally.mlproject.models.stored.operators import Json, names_in, nodes_in
from cortally.mlproject.models.stored.sizes import InputSizes

_NUMBERS = {dtype: number for number, dtype in DTYPES.items()}
_HALVES = (torch.float16, torch.bfloat16)


class Held(NamedTuple):
    """A tensor of the state. ``tied_to`` is the name under which it first appears."""

    role: Literal["parameter", "frozen", "buffer"]
    shape: list[int]
    dtype: int
    tied_to: str


class Graph(BaseModel):
    """An exported program's architecture.

    Attributes
    ----------
    nodes : list
        As in the archive. ``within`` are the calls of modules that a node is part of.
    held : dict
        The tensors of the state that serve its output, by their names in the module.
    sources : dict
        For each input of the graph but the windows, the name of its tensor or constant.
    classes : dict
        The class of each module that is called, if it is PyTorch's own.
    unused : list of str
        The other tensors of the state, such as those of a decoder.
    is_double : bool
        Whether it was exported in float64.
    """

    input: str
    output: str
    sizes: InputSizes
    nodes: list[Json]
    held: dict[str, Held]
    sources: dict[str, str]
    classes: dict[str, str]
    unused: list[str]
    is_double: bool

    @property
    def dtypes(self) -> dict[torch.dtype, torch.dtype]:
        """The types that give way to float32, in which every network is kept."""
        doubles = {torch.float64: torch.float32, torch.complex128: torch.complex64}
        return dict.fromkeys(_HALVES, torch.float32) | (doubles if self.is_double else {})


def graph_of(archive: Archive) -> tuple[Graph, dict[str, Tensor]]:
    """Return an archive's architecture, and the constants that are part of it."""
    module = archive.program["graph_module"]
    graph, specs = module["graph"], module["signature"]["input_specs"]
    window, output = _ends(module)
    sources = {
        about["arg"]["name"]: about[f"{kind}_name"]
        for spec in specs
        for kind, about in spec.items()
        if kind in ("parameter", "buffer", "tensor_constant")
    }
    read = {name for node in graph["nodes"] for i in node["inputs"] for name in names_in(i["arg"])}
    wanted = {key for name, key in sources.items() if name in read}
    classes = {path: kind for node in nodes_in(graph) for _, path, kind in _calls(node)}
    own = {path: kind for path, kind in classes.items() if kind.startswith("torch.nn.modules.")}
    held = _held(archive, [*sources.values()], wanted, own, specs)
    about = graph["tensor_values"][window]
    is_double = torch.float64 in (
        DTYPES[about["dtype"]],
        *(archive.state[key].dtype for key, one in held.items() if one.role != "buffer"),
    )
    architecture = Graph(
        input=window,
        output=output,
        sizes=InputSizes.of(about["sizes"], archive.program),
        nodes=_with_attention_dropout(_stripped(graph)["nodes"], own),
        held=held,
        sources={name: key for name, key in sources.items() if name in read},
        classes=own,
        unused=sorted(archive.state.keys() - held.keys()),
        is_double=is_double,
    )
    return architecture, {key: archive.constants[key] for key in sorted(wanted - held.keys())}


def _ends(module: Json) -> tuple[str, str]:
    """Return the names of the one input and the one output."""
    tensors, signature = module["graph"]["tensor_values"], module["signature"]
    inputs = [
        spec["user_input"]["arg"] for spec in signature["input_specs"] if "user_input" in spec
    ]
    names = [name for argument in inputs for name in names_in(argument)]
    window = tensors.get(names[0]) if len(names) == 1 else None
    if not (window and len(window["sizes"]) == 3 and DTYPES[window["dtype"]].is_floating_point):
        takes = (
            f"a tensor of {len(window['sizes'])} axes" if window else counted(len(names), "input")
        )
        raise CannotRunError(
            f"takes {takes}, and is given one tensor of floats of shape (batch, channels, "
            "samples). Log a module that takes only that."
        )
    outputs = signature["output_specs"]
    if len(outputs) != 1 or "as_tensor" not in outputs[0].get("user_output", {}).get("arg", {}):
        raise CannotRunError(
            f"gives {counted(len(outputs), 'value')}. Log a module that returns one tensor, such "
            "as its tokens."
        )
    return str(names[0]), outputs[0]["user_output"]["arg"]["as_tensor"]["name"]


def _held(
    archive: Archive, keys: list[str], wanted: set[str], classes: dict[str, str], specs: Json
) -> dict[str, Held]:
    """A layer keeps all its tensors, though in evaluation mode it reads only some."""
    state = archive.state
    read = {id(state[key]) for key in wanted & state.keys()}
    kept = [
        key
        for key in dict.fromkeys([*keys, *state])
        if key in state
        if id(state[key]) in read or key.rpartition(".")[0] in classes
    ]
    parameters = {spec["parameter"]["parameter_name"] for spec in specs if "parameter" in spec}
    is_parameter = {id(state[key]) for key in parameters}
    # A module that was frozen as a whole, as a teacher is, can still be fine-tuned.
    all_frozen = not any(state[key].requires_grad for key in kept)
    firsts: dict[int, str] = {}
    held = {}
    for key in kept:
        tensor = state[key]
        learns = tensor.requires_grad or (all_frozen and tensor.is_floating_point())
        role = "buffer" if id(tensor) not in is_parameter else "parameter" if learns else "frozen"
        first = firsts.setdefault(id(tensor), key)
        held[key] = Held(role, list(tensor.shape), _NUMBERS[tensor.dtype], first)  # type: ignore[arg-type]
    return held


def _calls(node: Json) -> list[tuple[str, str, str]]:
    """Return the key, path and class of each module that a node lies in, outermost first."""
    stack = node.get("metadata", {}).get("nn_module_stack", "")
    calls = [item.split(",") for item in stack.split(";")]
    return [(call[0], call[1], call[2]) for call in calls if len(call) == 3 and _is_path(call[1])]


def _is_path(path: str) -> bool:
    return not path or bool(re.fullmatch(r"[\w-]+(\.[\w-]+)*", path))


def _stripped(graph: Json) -> Json:
    """Leave out the stack traces, which name the files of the machine that exported it."""
    nodes, within = [], list[list[str]]()
    for node in graph["nodes"]:
        # A node that only computes a size may have been moved out of its module.
        if any(output.keys() & {"as_tensor", "as_tensors"} for output in node["outputs"]):
            within = [[path, key.partition("@")[2]] for key, path, _ in _calls(node) if path]
        inputs = [{"name": given["name"], "arg": _plain(given["arg"])} for given in node["inputs"]]
        outputs = node["outputs"]
        nodes.append(
            {"target": node["target"], "inputs": inputs, "outputs": outputs, "within": within}
        )
    return {"inputs": graph["inputs"], "outputs": graph["outputs"], "nodes": nodes}


def _with_attention_dropout(nodes: list[Json], classes: dict[str, str]) -> list[Json]:
    """Evaluation mode omits it. In PyTorch's transformer layer, all dropouts have one rate."""
    rates = {}
    for node in nodes:
        given = {one["name"]: one["arg"] for one in node["inputs"]}
        if node["within"] and given.get("train") == {"as_bool": False} and "p" in given:
            rates[node["within"][-1][0]] = given["p"]
    for node in nodes:
        if node["within"] and ".scaled_dot_product_attention." in node["target"]:
            layer = node["within"][-1][0].rpartition(".")[0]
            rate = rates.get(f"{layer}.dropout1".lstrip("."))
            if rate and classes.get(layer, "").endswith(".TransformerEncoderLayer"):
                others = [one for one in node["inputs"] if one["name"] != "dropout_p"]
                node["inputs"] = [*others, {"name": "dropout_p", "arg": rate}]
    return nodes


def _plain(argument: Json) -> Json:
    if "as_graph" in argument:
        return {"as_graph": {"graph": _stripped(argument["as_graph"]["graph"])}}
    return {"as_device": None} if "as_device" in argument else argument
