"""The weights that each model starts from."""

from collections.abc import Sequence

from cortally.catalog import ModelSpec
from cortally.catalog.model import Start
from cortally.mlproject.choices import Choices


def starts(specs: Sequence[ModelSpec], choices: Choices) -> dict[str, list[Start]]:
    """Return, by model name, a start for each row that the model has in the leaderboard."""
    return {spec.name: [Start(spec.name)] for spec in specs}
