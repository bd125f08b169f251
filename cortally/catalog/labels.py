"""Where in a recording windows are cut, and what the target of each is."""

from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cortally.base.options import as_list
from cortally.catalog.conditions import Column
from cortally.catalog.settings import Name, Names, Positive, Spec

Depth = Annotated[float, Field(ge=0, le=1)]
_APPLIES_TO = {
    "revision": ("image", "text", "word", "audio", "video"),
    "depth": ("image", "text", "audio", "video"),
    "image_size": ("image",),
    "parts": ("audio",),
}


class Embedding(Spec):
    """A user's own ``file`` of vectors, or a pretrained ``model`` of the kind ``encoder``.

    Attributes
    ----------
    model : str
        A name on the Hugging Face Hub, for words a spaCy package, or a folder such as ``./vit``.
    revision : str
        The Hub's commit, branch or tag, or the package's version.
    depth : list of float
        Hidden states, from the embedding output (0) to the last (1), whose mean is taken.
    image_size : int
        The shorter side of an image, before the model's own processor resizes it again.
    parts : int
        Join the means of this many equal stretches of a sound.
    """

    file: str | None = None
    encoder: Literal["image", "text", "word", "audio", "video"] | None = None
    model: Name | None = None
    revision: Name | None = None
    depth: Annotated[tuple[Depth, ...], BeforeValidator(as_list), Field(min_length=1)] = (1.0,)
    image_size: Annotated[int, Field(ge=8, le=4096)] | None = None
    parts: Annotated[int, Field(ge=1, le=1000)] = 1

    @property
    def in_folder(self) -> bool:
        """Whether ``model`` is a path rather than a name."""
        model = self.model or ""
        return model.startswith((".", "~")) or bool(PureWindowsPath(model).anchor)

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        if bool(self.file) == bool(self.encoder) or bool(self.encoder) != bool(self.model):
            raise ValueError("give either 'file', or 'encoder' and 'model'")
        for key in sorted(self.identity().keys() & _APPLIES_TO):
            if self.encoder not in _APPLIES_TO[key]:
                raise ValueError(f"{key!r} applies only to encoders: {', '.join(_APPLIES_TO[key])}")
        if self.revision and self.in_folder:
            raise ValueError("a model in a folder has no 'revision'")
        return self


Objective = Literal["binary", "multiclass", "multilabel", "regression", "retrieval"]
ONE_CLASS: tuple[Objective, ...] = ("binary", "multiclass")
"""The objectives in which each window has exactly one class."""


def _as_mapping(value: Any) -> Any:
    return {item: item for item in map(str, value)} if isinstance(value, list) else value


def _as_codes(value: Any) -> Any:
    return value if isinstance(value, dict | Spec) else {"codes": value}


Classes = Annotated[dict[Name, Name], BeforeValidator(_as_mapping)]


class Edges(Spec):
    """Keeps ``seconds`` of these events before the first and after the last other event."""

    codes: Names
    seconds: Positive


class Events(Spec):
    """The events along which windows are cut. Without ``codes`` it is the whole recording.

    ``span`` keeps that stretch of the recording, in seconds, and ``last`` the end of each event.
    """

    codes: Names = ()
    span: tuple[Annotated[float, Field(ge=0)], float | None] | None = None
    last: Positive | None = None
    edges: Edges | None = None


class TimeTo(Spec):
    """The seconds from a window's end to the first event of ``codes``, at most ``cap``.

    Windows are cut along the ``span`` seconds before that event, or all the time before it.
    """

    codes: Names
    cap: Positive
    span: Positive | None = None


class Labels(Spec):
    """A window's target. Give one of ``events``, ``files``, ``column``, ``overlap``, ``time_to``.

    Attributes
    ----------
    events, files : mapping
        The class of each event code, or of each recording's ``label``.
    column : str
        A column of the events or of the recordings. Its values are mapped by ``classes``, read
        as numbers, or looked up in ``embedding``.
    overlap : mapping
        The label of each event code. A window has the labels of all events that it overlaps;
        where it needs exactly one, ``otherwise`` is the class of a window with none.
    positive : str
        The class that sensitivity refers to.
    standardize : bool
        Z-score each dimension of the targets with the training part's statistics.
    """

    events: Classes | None = None
    files: Classes | None = None
    column: Column | None = None
    classes: Classes | None = None
    overlap: Classes | None = None
    otherwise: Name | None = None
    time_to: TimeTo | None = None
    embedding: Embedding | None = None
    positive: Name | None = None
    standardize: bool = False

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        ways = (self.events, self.files, self.column, self.overlap, self.time_to)
        if sum(way is not None for way in ways) != 1:
            raise ValueError("give one of 'events', 'files', 'column', 'overlap' and 'time_to'")
        if (self.classes or self.embedding) and not self.column:
            raise ValueError("'classes' and 'embedding' go with 'column'")
        if self.classes and self.embedding:
            raise ValueError("give either 'classes' or 'embedding'")
        if self.otherwise and not self.overlap:
            raise ValueError("'otherwise' goes with 'overlap'")
        if self.positive and (self.positive not in self.names or len(self.names) != 2):
            raise ValueError("'positive' must be one of exactly two classes")
        if self.standardize and self.names:
            raise ValueError("'standardize' applies to numbers and embeddings, not to classes")
        return self

    @property
    def codes(self) -> dict[str, str]:
        """The class of each code or value; empty where targets are numbers or vectors."""
        return self.events or self.files or self.classes or self.overlap or {}

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the classes or labels in index order, which is alphabetical."""
        return tuple(sorted({*self.codes.values(), *filter(None, [self.otherwise])}))

    @property
    def read_from(self) -> str | None:
        """The column that holds the target, if one does."""
        return "code" if self.events else "label" if self.files else self.column

    def misfit(self, objective: Objective) -> str | None:
        """Say why these labels cannot serve the objective, if they cannot."""
        if objective == "retrieval":
            return None if self.embedding else "retrieval needs 'column' and 'embedding'"
        if objective == "regression":
            return "regression needs 'column' without classes, or 'time_to'" if self.names else None
        if objective == "multilabel":
            fits = self.overlap and not self.otherwise
            return None if fits else "multilabel needs 'overlap', without 'otherwise'"
        if self.overlap and not self.otherwise:
            return "name the class 'otherwise', or set 'objective: multilabel'"
        if not self.names:
            return "list the 'classes', or set 'objective' to regression or retrieval"
        if len(self.names) < 2:
            return "name at least two classes"
        return "binary needs two classes" if objective == "binary" and len(self.names) > 2 else None


EventsOrCodes = Annotated[Events, BeforeValidator(_as_codes)]
