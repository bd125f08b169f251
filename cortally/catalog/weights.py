"""Where a model's pretrained weights are, and the checkpoint that a run starts from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from cortally.catalog.settings import Name, Spec


class Weights(Spec):
    """A model's own weights. ``source`` is written as the value of ``-c`` is."""

    source: Name


@dataclass(frozen=True)
class Checkpoint:
    """One file of weights. ``fetch`` returns its path, downloading it if need be."""

    sha256: str
    fetch: Callable[[], Path] = field(compare=False)
    origin: str = ""
    revision: str | None = None
    family: str | None = None
    step: int | None = None
