"""Finds checkpoints on disk, on the Hugging Face Hub and in MLflow, and names them."""

from dataclasses import replace

from cortally.base.errors import InputError, redacted
from cortally.catalog.pretrained import HUB, LOGGED
from cortally.mlproject.checkpoints.files import FoundCheckpoint, find_files
from cortally.mlproject.checkpoints.saved_models import needs_trust

__all__ = ["FoundCheckpoint", "find"]


def find(
    source: str, tracking_uri: str | None, *, trust_code: bool = False
) -> list[FoundCheckpoint]:
    """Return the checkpoints that a path, a glob or a URI stands for."""
    matches = _find(source, tracking_uri)
    if trust_code:
        return [replace(m, checkpoint=replace(m.checkpoint, is_trusted=True)) for m in matches]
    pickled = [match.source for match in matches if match.is_pickled]
    if pickled:
        raise needs_trust(pickled[0])
    return matches


def _find(source: str, tracking_uri: str | None) -> list[FoundCheckpoint]:
    if source.startswith(HUB):
        from cortally.mlproject.checkpoints.hub import find_on_hub

        return [find_on_hub(source)]
    if source.startswith(LOGGED):
        from cortally.mlproject.checkpoints.logged import find_logged

        return find_logged(source, tracking_uri)
    if "://" in source:
        raise InputError(
            f"Cannot take weights from {redacted(source)}. Download the file, or give "
            "hf://ORG/REPO[/FILE][@REVISION], runs:/RUN/PATH or models:/NAME/VERSION."
        )
    return find_files(source)
