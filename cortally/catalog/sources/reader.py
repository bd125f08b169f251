"""A source that is one function, which the task file names."""

from typing import Literal

from pydantic import Field, JsonValue

from cortally.catalog.settings import Name, Reference, Spec


class ReaderSource(Spec):
    """``reader(folder, **arguments)`` lists the recordings. It is imported when they are sought."""

    kind: Literal["reader"] = "reader"
    reader: Reference
    root: str | None = None
    arguments: dict[Name, JsonValue] = Field(default_factory=dict)
