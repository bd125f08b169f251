"""The encoders' part of the cache, in which a file is either whole or absent."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cortally.base.errors import CortallyError
from cortally.base.folders import cache_folder

# Raise it when the same weights and stimulus would give another vector.
_FORMAT = "v1"


def embeddings_folder(name: str) -> Path:
    """Return a folder of the cache, creating it if need be."""
    folder = cache_folder() / "embeddings" / _FORMAT / name
    with _writing():
        folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of ``path`` once it is written."""
    draft = path.with_name(f"{uuid.uuid4().hex}.part")
    with _writing():
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CortallyError(
            f"Cannot write the cache in {cache_folder()}: {error.strerror}. Free some space, or "
            "set CORTALLY_CACHE to another folder."
        ) from error
