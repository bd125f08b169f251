"""Margins that are set in advance: a layout engine would draw each figure several times."""

from matplotlib.figure import Figure

_TOP = 0.4


def framed(size: tuple[float, float], left: float, right: float, bottom: float) -> Figure:
    """Return an empty figure whose subplots keep these margins. All lengths are in inches."""
    width, height = size
    figure = Figure(size)
    figure.subplots_adjust(
        left / width, bottom / height, 1 - right / width, 1 - _TOP / height, 0.06
    )
    return figure
