"""Finds which axes of a layer's output are windows and features, and makes tokens of it.

Shapes cannot tell: 64 tokens of width 64 look like 64 filters at 64 times. So the axis of the
windows is the one on which changing a window changes only that window's place. The axes of the
features are those along which the output draws on different units of the last linear map,
convolution or normalisation before it.
"""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cortally.base.errors import InputError
from cortally.base.phrases import counted
from cortally.catalog.pretrained import Layer
from cortally.mlproject.models.layers import ForwardPass, Tap, first_tensor, tapped

_UNITS_LAST = ("linear", "layer_norm", "rms_norm", "multi_head_attention_forward", "lstm", "gru")
_UNITS_FIRST = (
    *("conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"),
    *("batch_norm", "group_norm", "instance_norm"),
)
_UNIT_AXES = dict.fromkeys((*_UNITS_LAST, "rnn_tanh", "rnn_relu"), -1)
_UNIT_AXES |= dict.fromkeys(_UNITS_FIRST, 1)
_N_REMEMBERED = 16
# The cosine between two parts' use of the units, below which they use different ones.
_APART = 0.05
_ROUNDING = 1e-3


class UnclearAxesError(InputError):
    """Nothing shows which axes of a layer's output are its windows, or its features."""


def tap_of(layer: Layer) -> Tap:
    """Return the place at which the layer's output passes."""
    return Tap(layer.tap, layer.is_input)


def windows_at_once(encoder: nn.Module, x: Tensor) -> int:
    """Return how many windows the encoder's layers see in a call, when it is given these."""
    return int(getattr(encoder, "windows_at_once", len)(x))


def as_tokens(output: Tensor, layer: Layer, n_windows: int) -> Tensor:
    """Return a layer's output with the shape (n_windows, n_tokens, width)."""
    output = _by_window(output, layer.window_axis, layer.is_interleaved, n_windows)
    n_axes = len(layer.feature_axes)
    output = output.movedim(layer.feature_axes, tuple(range(-n_axes, 0))).flatten(-n_axes)
    return output.reshape(n_windows, -1, output.shape[-1])


def find_layers(
    encoder: nn.Module, words: Sequence[str], shape: tuple[int, int], model: str
) -> list[Layer]:
    """Return the layers that the words mean, for windows of (n_channels, n_times)."""
    size = windows_at_once(encoder.eval(), torch.empty(3, *shape))
    noise = torch.randn(size + 1, *shape, generator=torch.Generator().manual_seed(0))
    batch, changed = list(range(size)), [size, *range(1, size)]
    with torch.no_grad():
        walk = ForwardPass(encoder, lambda: encoder(noise[batch]), model)
    taps = {name: walk.tap(name) for name in walk.chosen(words)}
    before, after = (_outputs(encoder, taps, noise[rows], model) for rows in (batch, changed))
    windows = {name: _window_axis(before[name], after[name], size) for name in taps}
    features: dict[str, tuple[int, ...]] = {}

    def look(tap: Tap, output: Tensor | None) -> None:
        for name, axis in windows.items():
            if taps[name] == tap and axis and output is not None:
                features[name] = units.feature_axes(_by_window(output, *axis, n_windows=size))

    with torch.enable_grad(), _Units() as units, tapped(encoder, taps.values(), look):
        encoder(noise[batch])
    layers = []
    for name, tap in taps.items():
        axis = windows[name]
        if not (axis and features[name]):
            raise UnclearAxesError(
                f"In {model}, the layer {name} gives {tuple(before[name].shape)} for "
                f"{counted(size, 'window')}, and no axis of that is clearly the "
                f"{'features' if axis else 'windows'}'. Name other `layers`."
            )
        layers.append(
            Layer(
                name=name,
                depth=walk.order.index(name),
                tap=tap.module,
                is_input=tap.is_input,
                window_axis=axis[0],
                is_interleaved=axis[1],
                feature_axes=features[name],
            )
        )
    return layers


def _by_window(output: Tensor, axis: int, is_interleaved: bool, n_windows: int) -> Tensor:
    """Return (n_windows, rows of each window on that axis, the other axes)."""
    output = output.movedim(axis, 0)
    if is_interleaved:
        return output.unflatten(0, (-1, n_windows)).transpose(0, 1)
    return output.unflatten(0, (n_windows, -1))


@torch.no_grad()
def _outputs(
    encoder: nn.Module, taps: dict[str, Tap], windows: Tensor, model: str
) -> dict[str, Tensor]:
    seen: dict[Tap, Tensor] = {}

    def keep(tap: Tap, output: Tensor | None) -> None:
        if output is not None and output.is_floating_point() and not output.is_nested:
            seen[tap] = output.clone()

    with tapped(encoder, taps.values(), keep):
        encoder(windows)
    for name, tap in taps.items():
        if tap not in seen:
            raise InputError(
                f"In {model}, the layer {name} gives no plain tensor of real numbers. Name other "
                "`layers`."
            )
    return {name: seen[tap] for name, tap in taps.items()}


def _window_axis(before: Tensor, after: Tensor, n_windows: int) -> tuple[int, bool] | None:
    """Return the axis, and whether windows take turns on it. Only the first window was changed."""
    if before.shape != after.shape or not before.ndim or torch.equal(before, after):
        return None
    if n_windows == 1:
        return 0, False
    changes, ways = (before - after).nan_to_num().abs(), dict[int, bool]()
    for axis, is_interleaved in product(range(before.ndim), (False, True)):
        if before.shape[axis] % n_windows == 0:
            others = _by_window(changes, axis, is_interleaved, n_windows)[1:]
            if others.max() <= _ROUNDING * changes.max():
                ways.setdefault(axis, is_interleaved)
    return ways.popitem() if len(ways) == 1 else None


class _Units(TorchFunctionMode):
    """Keeps the results of the latest functions that have units, as leaves of the graph."""

    def __init__(self) -> None:
        super().__init__()
        self._results: deque[tuple[Tensor, int]] = deque(maxlen=_N_REMEMBERED)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        # An exported program calls them by names such as linear.default.
        axis = _UNIT_AXES.get(getattr(func, "__name__", "").partition(".")[0])
        values = first_tensor(result) if axis is not None else None
        if axis is None or values is None or not values.is_floating_point():
            return result
        leaf = values.detach().requires_grad_()
        self._results.append((leaf, axis))
        return leaf.clone() if values is result else (leaf.clone(), *result[1:])

    def feature_axes(self, output: Tensor) -> tuple[int, ...]:
        """Return those of an output that is laid out by window, or none if nothing shows them."""
        axes = tuple(axis for axis in range(1, output.ndim) if output.shape[axis] > 1)
        if len(axes) < 2:
            return axes or (1,)
        for result, unit_axis in reversed(self._results) if output.requires_grad else ():
            apart = tuple(a for a in axes if _divides_units(output, a, result, unit_axis))
            if apart:
                return apart
        return ()


def _divides_units(output: Tensor, axis: int, result: Tensor, unit_axis: int) -> bool:
    """Whether the halves of an axis, or its even and odd places, use different units."""
    places = torch.arange(output.shape[axis])
    signs = torch.randn(output.shape, generator=torch.Generator().manual_seed(0)).to(output)

    def use_by(is_in: Tensor) -> Tensor:
        weights = (signs.movedim(axis, -1) * is_in).movedim(-1, axis)
        (slopes,) = torch.autograd.grad(
            output, result, weights, retain_graph=True, materialize_grads=True
        )
        use = slopes.double().square().movedim(unit_axis, 0).flatten(1).sum(dim=1)
        return use / use.norm()

    parts = (places < len(places) // 2, places % 2 == 0)
    return any(use_by(is_in) @ use_by(~is_in) < _APART for is_in in parts)
