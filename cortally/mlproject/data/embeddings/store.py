"""The encoders' part of the cache."""

from pathlib import Path

from cortally.base.folders import cache_folder, make_folder
from cortally.mlproject.data.cache import writing_cache

# Raise it when the same weights and stimulus would give another vector.
_FORMAT = "v1"


def embeddings_folder(name: str) -> Path:
    """Return a folder of the cache, creating it if need be."""
    with writing_cache():
        return make_folder(cache_folder() / "embeddings" / _FORMAT / name)
