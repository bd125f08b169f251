"""A stored network without its weights, which serves as the factory of a model.

An architecture is hashed as a user's code is, travels to workers, and is saved with a logged
model. It holds no trained parameter, so all versions of one network share it.
"""

import copy
import io
import json
import pickle
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cloudpickle
import safetensors.torch
import torch
from torch import Tensor, nn

from cortally.base.errors import InputError, describe
from cortally.base.shortages import raise_if_shortage
from cortally.mlproject.checkpoints.saved_models import GRAPH, PICKLED_ARCHITECTURE
from cortally.mlproject.models.stored import CannotRunError
from cortally.mlproject.models.stored.archives import MAX_JSON_BYTES, Archive
from cortally.mlproject.models.stored.graph import Graph, graph_of
from cortally.mlproject.models.stored.program import Program

_GRAPH_KEY = "graph as JSON"


@dataclass(frozen=True)
class Exported:
    """A graph as JSON, and its constants in the format of safetensors."""

    graph: bytes
    constants: bytes

    @classmethod
    def of(cls, archive: Archive) -> Self:
        """Take the architecture out of an archive."""
        with _understood():
            graph, constants = graph_of(archive)
        dense = {
            k: t.detach().clone(memory_format=torch.contiguous_format) for k, t in constants.items()
        }
        return cls(json.dumps(graph.model_dump()).encode(), safetensors.torch.save(dense))

    def __call__(self, n_chans: int | None = None, n_times: int | None = None) -> Program:
        with _understood():
            graph = Graph.model_validate(json.loads(self.graph))
            program = Program(graph, safetensors.torch.load(self.constants))
        if n_chans and n_times:
            program.check_windows(n_chans, n_times)
        return program

    def undrawn(self) -> list[str]:
        """Return the tensors of the state whose initial values are not known."""
        return self().undrawn

    def constant_names(self) -> list[str]:
        """Return the tensors of floats that are no part of the state, and so are never drawn."""
        return _of_floats(safetensors.torch.load(self.constants))

    def save_architecture(self, folder: Path) -> None:
        """Put it into a logged model's folder."""
        text = torch.frombuffer(bytearray(self.graph), dtype=torch.uint8)
        tensors = safetensors.torch.load(self.constants) | {_GRAPH_KEY: text}
        safetensors.torch.save_file(tensors, folder / GRAPH)


@dataclass(frozen=True)
class Pickled:
    """A module whose state is zero, or such a module as the bytes of TorchScript."""

    blank: nn.Module | bytes

    @classmethod
    def of(cls, module: nn.Module) -> Self:
        """Take the architecture of a module, whose own weights are lost."""
        floats = [weights for weights in module.parameters() if weights.is_floating_point()]
        # A module that was frozen as a whole, as a teacher is, can still be fine-tuned.
        thaws = not any(weights.requires_grad for weights in floats)
        for weights in floats:
            weights.requires_grad_(thaws or weights.requires_grad).grad = None
        if any(weights.dtype != torch.float32 for weights in floats):
            module.float()
        _fill(module.train(), 0)
        if not isinstance(module, torch.jit.ScriptModule):
            return cls(module)
        file = io.BytesIO()
        with _without_notices():
            torch.jit.save(module, file)
        return cls(file.getvalue())

    @property
    def is_script(self) -> bool:
        """Whether it is TorchScript."""
        return isinstance(self.blank, bytes)

    def __call__(self) -> nn.Module:
        return _redrawn(self._copy())

    def undrawn(self) -> list[str]:
        """Return the tensors of the state of which some value outlasts the layers' resetting."""
        states = []
        for value in (0, 1):
            with torch.random.fork_rng(devices=[]):
                states.append(_redrawn(_fill(self._copy(), value)).state_dict())
        tensors = {key: t for key, t in states[0].items() if isinstance(t, Tensor)}
        return [key for key, tensor in tensors.items() if not torch.equal(tensor, states[1][key])]

    def constant_names(self) -> list[str]:
        """Return the tensors of floats that are no part of the state, and so are never drawn."""
        module = self._copy()
        tensors = dict(module.named_buffers()) | {
            f"{path}.{name}".lstrip("."): value
            for path, part in module.named_modules()
            for name, value in vars(part).items()
            if isinstance(value, Tensor)
        }
        state = module.state_dict()
        return _of_floats({key: tensor for key, tensor in tensors.items() if key not in state})

    def save_architecture(self, folder: Path) -> None:
        """Put it into a logged model's folder."""
        (folder / PICKLED_ARCHITECTURE).write_bytes(cloudpickle.dumps(self))

    def _copy(self) -> nn.Module:
        if isinstance(self.blank, nn.Module):
            return copy.deepcopy(self.blank)
        with _without_notices():
            return torch.jit.load(io.BytesIO(self.blank), "cpu")


Architecture = Exported | Pickled


def read_architecture(folder: Path) -> Architecture | None:
    """Return the one that a logged model holds, if any. A pickled one runs its code."""
    if (folder / GRAPH).is_file():
        with _understood():
            tensors = safetensors.torch.load_file(folder / GRAPH)
            text = tensors.pop(_GRAPH_KEY)[:MAX_JSON_BYTES].numpy().tobytes()
        return Exported(text, safetensors.torch.save(tensors))
    if (folder / PICKLED_ARCHITECTURE).is_file():
        return pickle.loads((folder / PICKLED_ARCHITECTURE).read_bytes())
    return None


@torch.no_grad()
def _fill(module: nn.Module, value: int) -> nn.Module:
    for tensor in module.state_dict().values():
        if isinstance(tensor, Tensor):
            tensor.fill_(value)
    return module


def _redrawn(module: nn.Module) -> nn.Module:
    """Inner layers come first, as they do in a constructor."""

    def reset(layer: nn.Module) -> None:
        method = getattr(layer, "reset_parameters", getattr(layer, "_reset_parameters", None))
        if method:
            method()

    return module.apply(reset)


def _of_floats(tensors: dict[str, Tensor]) -> list[str]:
    """A mask or a single number holds nothing that was learnt."""
    return [key for key, t in tensors.items() if t.is_floating_point() and t.unique().numel() > 2]


@contextmanager
def _without_notices() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r".*torch\.jit")
        yield


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Any part of a damaged graph can be of the wrong type.
        raise_if_shortage(error, "build an exported program")
        raise CannotRunError(
            f"has a graph that cannot be read ({describe(error)[:200]}). Log it again."
        ) from error
