"""The encoders' part of the cache, in which a file is either whole or absent."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cortally.base.folders import cache_folder
from cortally.mlproject.data.cache import writing_cache

# Raise it when the same weights and stimulus would give another vector.
_FORMAT = "v1"


def embeddings_folder(name: str) -> Path:
    """Return a folder of the cache, creating it if need be."""
    folder = cache_folder() / "embeddings" / _FORMAT / name
    with writing_cache():
        folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of ``path`` once it is written."""
    draft = path.with_name(f"{uuid.uuid4().hex}.part")
    with writing_cache():
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
