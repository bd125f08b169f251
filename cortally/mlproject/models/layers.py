"""A network's layers by name: which ones some words mean, and their outputs in a forward pass.

``cortally score`` and the probes of decoding tasks both take their ``layers`` from here.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from torch import Tensor, nn

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.catalog.pretrained import ALL_LAYERS, is_glob

MAX_LAYERS = 100
# A stack with less of the parameters is a detail, such as a few layers within an embedding.
_LEAST_SHARE = 0.05


class Tap(NamedTuple):
    """A place in a forward pass: a module's output, or else its input."""

    module: str
    is_input: bool = False


def with_layers(model: str, layers: Sequence[str]) -> str:
    """Return a model's name with the layers that are read of it."""
    return f"{model}[{'+'.join(layers)}]" if layers else model


def first_tensor(value: Any) -> Tensor | None:
    """Return a tensor itself, or the first within tuples, lists and mappings."""
    if isinstance(value, Tensor):
        return value
    items = value.values() if isinstance(value, Mapping) else value
    tensors = map(first_tensor, items if isinstance(value, Mapping | list | tuple) else ())
    return next((tensor for tensor in tensors if tensor is not None), None)


@contextmanager
def tapped(
    network: nn.Module, taps: Iterable[Tap], receive: Callable[[Tap, Tensor | None], object]
) -> Iterator[None]:
    """Within the block, give ``receive`` each tensor that passes one of the taps.

    A later layer may change that tensor in place.
    """

    def before(tap: Tap, _: nn.Module, *given: Any) -> None:
        receive(tap, first_tensor(given))

    def after(tap: Tap, _: nn.Module, __: Any, output: Any) -> None:
        receive(tap, first_tensor(output))

    with ExitStack() as hooks:
        for tap in dict.fromkeys(taps):
            module = network.get_submodule(tap.module)
            hooks.enter_context(
                module.register_forward_pre_hook(partial(before, tap), with_kwargs=True)
                if tap.is_input
                else module.register_forward_hook(partial(after, tap))
            )
        yield


def check_names(network: nn.Module, names: Iterable[str], model: str) -> None:
    """Refuse a name that is none of the network's modules."""
    known = dict(network.named_modules()).keys() - {""}
    for name in names:
        if name not in known:
            raise InputError(f"In {model}: {unknown('layer', name, known)}")


class ForwardPass:
    """The order in which a network's modules begin and end while ``run`` calls it.

    Attributes
    ----------
    order : list of str
        The modules that took part, as they ended. A list of modules ends with its last member.
    """

    def __init__(self, network: nn.Module, run: Callable[[], object], model: str) -> None:
        self.network, self.model = network, model
        self._modules = {
            name: module
            for name, module in network.named_modules()
            if "parametrizations" not in name.split(".")
        }
        self._events: list[tuple[Tap, tuple[int, ...] | None]] = []
        taps = [Tap(name, is_input) for name in self._modules for is_input in (True, False)]
        with tapped(network, taps, self._note):
            run()
        self._n_calls = Counter(tap.module for tap, _ in self._events if not tap.is_input)
        self._ends: dict[str, int] = {}
        for number, (tap, _) in enumerate(self._events):
            parts = tap.module.split(".")
            self._ends |= {".".join(parts[:n]): number for n in range(1, len(parts) + 1)}
        self._ends.pop("", None)
        took_part = self._ends.keys() & self._modules.keys()
        self.order = sorted(took_part, key=lambda name: (self._ends[name], -len(name)))

    def chosen(self, words: Sequence[str]) -> list[str]:
        """Return the layers that names, patterns and ``all`` mean, in the order of the pass.

        A wildcard does not reach across a dot, so ``blocks.*`` is the blocks without their parts.
        """
        names: set[str] = set()
        for word in words:
            if word == ALL_LAYERS:
                names.update(self._blocks())
            elif is_glob(word):
                names.update(self._matching(word))
            else:
                check_names(self.network, [word], self.model)
                if word not in self.order:
                    raise self._unreadable(word, "is never called")
                names.add(word)
        if len(names) > MAX_LAYERS:
            raise InputError(
                f"`layers` means {len(names):,} layers of {self.model}, and the limit is "
                f"{MAX_LAYERS}. Name fewer."
            )
        return [name for name in self.order if name in names]

    def tap(self, name: str) -> Tap:
        """Return the place at which a layer's output passes, once.

        Some blocks are only lists of modules, whose outputs the loop around them adds up. The
        output of such a block is what the next module is given, or what the enclosing one returns.
        """
        tap = Tap(name)
        if not self._n_calls[name]:
            (_, shape), (tap, next_shape) = self._events[self._ends[name] : self._ends[name] + 2]
            counts = [self._n_calls[child] for child in self._children(name)]
            if shape != next_shape or max(counts, default=0) > 1:
                raise self._unreadable(name, "only holds other modules, and has no output")
        if self._n_calls[tap.module] > 1:
            raise self._unreadable(
                name, f"has {self._n_calls[tap.module]} outputs, since it is called again"
            )
        return tap

    def _note(self, tap: Tap, tensor: Tensor | None) -> None:
        has_shape = tensor is not None and not tensor.is_nested
        self._events.append(
            (tap, tuple(tensor.shape) if tensor is not None and has_shape else None)
        )

    def _unreadable(self, name: str, fault: str) -> InputError:
        return InputError(
            f"In {self.model}, the layer {name} {fault}. Name other `layers`, such as a module "
            "that contains it."
        )

    def _matching(self, pattern: str) -> list[str]:
        parts = pattern.split(".")
        names = [
            name
            for name in self.order
            if name.count(".") + 1 == len(parts) and all(map(fnmatchcase, name.split("."), parts))
        ]
        if not names:
            example = f", such as {self._blocks()[0]}" if self.order else ""
            raise InputError(
                f"No layer of {self.model} matches {pattern!r}. A pattern covers a whole "
                f"name{example}, and its wildcards stop at dots."
            )
        return names

    def _blocks(self) -> list[str]:
        least = _LEAST_SHARE * self._size("")
        blocks = self._stacked("", least) or self._stages("")
        if not blocks:
            raise InputError(f"{self.model} calls no layers of its own. Leave out `layers`.")
        return blocks

    def _stacked(self, parent: str, least: float) -> list[str]:
        """Return the outermost modules that are numbered alike, and have parts and weights."""
        stacks: dict[str, list[str]] = {}
        for child in self._children(parent):
            if self._size(child) and self._children(child):
                stacks.setdefault(re.sub(r"\d+", "#", child.rpartition(".")[2]), []).append(child)
        blocks = []
        for label, members in stacks.items():
            size = sum(map(self._size, members))
            is_stack = (len(members) > 1 or label == "#") and size >= least
            for member in members:
                # In a Sequential of an embedding and a transformer, the latter is no one block.
                is_most = self._n_calls[member] and self._size(member) > size / 2
                inner = self._stacked(member, least) if is_most or not is_stack else []
                blocks += inner or ([member] if is_stack else [])
        return blocks

    def _stages(self, parent: str) -> list[str]:
        """Without a stack, a block is a layer with weights and what follows it up to the next."""
        steps = [name for name in self._steps(parent) if self._n_calls[name] <= 1]
        if len(steps) == 1 and self._children(steps[0]):
            return self._stages(steps[0]) or steps
        starts = [
            number
            for number, name in enumerate(steps)
            if any(weights.ndim > 1 for weights in self._modules[name].parameters())
        ]
        return [steps[end - 1] for _, end in pairwise([*starts, len(steps)])]

    def _steps(self, parent: str) -> Iterator[str]:
        for child in self._children(parent):
            parts = self._children(child)
            if parts and all(part.rpartition(".")[2].isdecimal() for part in parts):
                yield from self._steps(child)
            else:
                yield child

    def _children(self, parent: str) -> list[str]:
        return [name for name in self.order if name.rpartition(".")[0] == parent]

    def _size(self, name: str) -> int:
        return sum(weights.numel() for weights in self._modules[name].parameters())
