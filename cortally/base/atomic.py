"""Writes files and folders beside their place and then renames them, so none is seen half made."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cortally.base.folders import make_folder, restrict


@contextmanager
def drafted(path: Path, *, draft: Path | None = None, durable: bool = False) -> Iterator[Path]:
    """Yield a free path for a file or folder, which becomes ``path`` if the block succeeds.

    The block makes the draft, and so chooses its permissions. No draft is left behind.

    Parameters
    ----------
    path : Path
        A file there is replaced. A folder there must be empty.
    draft : Path, optional
        A path on the same disk, in place of a hidden and unique name beside ``path``. What a
        killed process left there is removed first, so only one writer at a time may use it.
    durable : bool, default False
        Whether to wait until the file is on the disk, where it outlasts a loss of power.
    """
    draft = draft or path.with_name(f".{uuid.uuid4().hex}.part")
    _remove(draft)
    try:
        yield draft
        if durable:
            sync(draft)
        draft.replace(path)
    finally:
        _remove(draft)
    if durable:
        sync(path.parent)


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[BinaryIO]:
    """Yield an open, restricted file, which takes the place of ``path`` if the block succeeds."""
    make_folder(path.parent)
    with drafted(path, durable=durable) as draft:
        draft.touch(mode=0o600)
        restrict(draft)
        with draft.open("wb") as file:
            yield file


def replace_together(files: Mapping[Path, bytes]) -> None:
    """Write every file before any is replaced, so that a full disk leaves them as they were.

    They are written and replaced in the order given, with the permissions of any new file.
    """
    with ExitStack() as stack:  # It unwinds from its end.
        drafts = {path: stack.enter_context(drafted(path)) for path in reversed(list(files))}
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path].write_bytes(content)


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    if path.is_dir():
        with suppress(OSError):  # Not every system can sync a folder.
            _sync(path)
    else:
        _sync(path)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _remove(draft: Path) -> None:
    with suppress(OSError):  # It is absent, or the error that stopped the writing says more.
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink()
