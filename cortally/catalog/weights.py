"""Where a model's pretrained weights are, and the checkpoint that a run starts from."""

import glob
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from cortally.catalog.settings import Name, Spec

HUB = "hf://"
LOGGED = ("runs:/", "models:/")


class Weights(Spec):
    """A model's own weights. ``source`` is written as the value of ``-c`` is.

    With a ``family``, a ``step`` or a glob, they are checkpoints, and are named as those of
    ``-c`` are.
    """

    source: Annotated[str, Field(min_length=1, max_length=4096)]
    family: Name | None = None
    step: Annotated[int, Field(ge=0, lt=10**15)] | None = None

    def relative_to(self, folder: Path) -> Self:
        """Return these weights, with a relative path counted from ``folder``."""
        if "://" in self.source or self.source.startswith((*LOGGED, "~")):
            return self
        root = folder.absolute()
        if not (root / self.source).exists() and is_glob(self.source):
            root = Path(glob.escape(str(root)))
        return self.model_copy(update={"source": str(root / self.source)})


@dataclass(frozen=True)
class Checkpoint:
    """One file of weights. ``fetch`` returns its path, downloading it if need be.

    Attributes
    ----------
    origin : str
        Its URI, or ``file``. It is logged, so it is never a path.
    family : str, optional
        The pretraining that it belongs to. A model's own weights have none.
    datasets : tuple of str, optional
        What it was pretrained on, where that replaces what its model declares.
    trained_on : str, optional
        The dataset of the cortally run that made it.
    """

    sha256: str
    fetch: Callable[[], Path] = field(compare=False)
    origin: str = ""
    revision: str | None = None
    family: str | None = None
    step: int | None = None
    datasets: tuple[str, ...] | None = None
    trained_on: str | None = None


def is_glob(text: str) -> bool:
    """Whether a path has a wildcard."""
    return any(mark in text for mark in "*?[")
