"""Finds which axes of a layer's output are windows and features, and makes tokens of it.

Shapes cannot tell: 64 tokens of width 64 look like 64 filters at 64 times. So the axis of the
windows is the one that grows with the batch, and the axes of the features are those along which the
output draws on different units of the last linear map, convolution or normalisation before it.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cortally.base.errors import InputError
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


def tap_of(layer: Layer) -> Tap:
    """Return the place at which the layer's output passes."""
    return Tap(layer.tap, layer.is_input)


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
    noise = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    encoder.eval()
    with torch.no_grad():
        walk = ForwardPass(encoder, lambda: encoder(noise[:1].clone()), model)
    taps = {name: walk.tap(name) for name in walk.chosen(words)}
    three, two = (_outputs(encoder, taps, noise[rows], model) for rows in ([0, 1, 2], [0, 2]))
    windows = {name: _window_axis(three[name], two[name], name, model) for name in taps}
    features: dict[str, tuple[int, ...]] = {}

    def look(tap: Tap, output: Tensor) -> None:
        for name in (name for name in taps if taps[name] == tap):
            features[name] = units.feature_axes(_by_window(output, *windows[name], n_windows=2))

    with torch.enable_grad(), _Units() as units, tapped(encoder, taps.values(), look):  # type: ignore[arg-type]
        encoder(noise[:2].clone())
    for name in taps:
        if not features[name]:
            raise _unreadable(three[name], name, model, "features")
    return [
        Layer(
            name=name,
            depth=walk.order.index(name),
            tap=tap.module,
            is_input=tap.is_input,
            window_axis=windows[name][0],
            is_interleaved=windows[name][1],
            feature_axes=features[name],
        )
        for name, tap in taps.items()
    ]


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


def _window_axis(three: Tensor, two: Tensor, name: str, model: str) -> tuple[int, bool]:
    """Return the axis, and whether windows take turns on it. ``two`` lacks the second window."""
    grown = [axis for axis, size in enumerate(two.shape[: three.ndim]) if size != three.shape[axis]]
    if len(grown) == 1 and 2 * three.shape[grown[0]] == 3 * two.shape[grown[0]]:
        if two.shape[grown[0]] == 2:
            return grown[0], False
        for is_interleaved in (False, True):
            kept = _by_window(three, grown[0], is_interleaved, 3)[::2]
            gap = kept - _by_window(two, grown[0], is_interleaved, 2)
            if gap.abs().max() <= 1e-2 * (kept[0] - kept[1]).abs().max():
                return grown[0], is_interleaved
    raise _unreadable(three, name, model, "windows")


def _unreadable(three: Tensor, name: str, model: str, axis: str) -> InputError:
    return InputError(
        f"In {model}, the layer {name} gives {tuple(three.shape)} for three windows, and no axis "
        f"of that is clearly the {axis}'. Name other `layers`."
    )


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
