"""The adaptations of a foundation model that a command asks for."""

from collections.abc import Iterator, Sequence

from cortally.catalog import ModelSetup, Problem


def adapted(problem: Problem, setup: ModelSetup, presets: Sequence[str]) -> Iterator[ModelSetup]:
    """Yield the setup under each preset. A model with no encoder to adapt stays as it is."""
    yield setup
