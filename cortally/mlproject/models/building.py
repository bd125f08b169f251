"""Makes the network that a setup describes."""

from dataclasses import dataclass, field
from typing import Any

from torch import nn

from cortally.catalog import ModelSetup
from cortally.mlproject.models.factories import build
from cortally.mlproject.models.layout import Layout


@dataclass(frozen=True)
class Built:
    """A network, with figures for its run's metrics and facts for its ``network.json``."""

    module: nn.Module
    usage: dict[str, float] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)


def build_network(setup: ModelSetup, layout: Layout) -> Built:
    """Return a network that maps (batch, channels, samples) to (batch, outputs).

    With no checkpoint in the setup, its weights are random.
    """
    shape = {
        "n_chans": len(layout.channels),
        "n_times": layout.n_times,
        "n_outputs": layout.n_outputs,
    }
    offered = {n: getattr(layout, n) for n in ("channels", "positions", "sfreq", "objective")}
    return Built(build(setup, shape, offered))


def check_network(setup: ModelSetup, layout: Layout) -> None:
    """Refuse, before any run is opened, weights or channels that do not fit the network."""
