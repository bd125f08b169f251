"""How a stimulus becomes the vector that a model is to predict."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cortally.catalog.settings import Name, Spec, as_list

Depth = Annotated[float, Field(ge=0, le=1)]


class Embedding(Spec):
    """A user's own ``file`` of vectors, or a pretrained ``model`` of the kind ``encoder``.

    ``depth`` picks hidden states, from the embedding output (0) to the last (1), whose mean is
    taken. ``parts`` joins the means of that many equal stretches of a sound.
    """

    file: str | None = None
    encoder: Literal["image", "text", "word", "audio", "video"] | None = None
    model: Name | None = None
    revision: Name | None = None
    depth: Annotated[tuple[Depth, ...], BeforeValidator(as_list), Field(min_length=1)] = (1.0,)
    image_size: Annotated[int, Field(ge=8, le=4096)] | None = None
    parts: Annotated[int, Field(ge=1, le=1000)] = 1

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        if bool(self.file) == bool(self.encoder) or bool(self.encoder) != bool(self.model):
            raise ValueError("give either 'file', or 'encoder' and 'model'")
        return self
