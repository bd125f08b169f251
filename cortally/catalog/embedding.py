"""How a stimulus becomes the vector that a model is to predict."""

from pathlib import PureWindowsPath
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cortally.catalog.settings import Name, Spec, as_list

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
