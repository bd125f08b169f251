"""Runs a neuralfetch study's own download, with clients that can be stopped and continued."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

from requests.adapters import HTTPAdapter

from cortally.base.errors import InputError
from cortally.catalog import DataSpec
from cortally.catalog.sources.hosted import Download, PublishedSource
from cortally.mlproject.data.downloads.connection import RETRY, lending_session, open_session
from cortally.mlproject.data.downloads.copies import Copy
from cortally.mlproject.data.downloads.hosts import list_files
from cortally.mlproject.data.downloads.remote import fetch, inside
from cortally.mlproject.data.sources.listings import check_listing
from cortally.mlproject.data.sources.studies import known, wraps_moabb


def check_folder(study: Any) -> None:
    """Refuse a folder that the study's download would misread."""
    if known(study).uses_shell and shlex.quote(str(study.path)) != str(study.path):
        raise InputError(
            f"neuralfetch gives the name {str(study.path)!r} to a shell without quotes. With "
            "--data, name a folder of only plain letters, digits, '-', '_' and '.', or a link "
            "of such a name."
        )


def download_study(study: Any, spec: DataSpec) -> None:
    """Fetch what the study lacks."""
    with ExitStack() as stack:
        for replacement in _replacements(study, spec):
            stack.enter_context(replacement)
        if wraps_moabb(study) and not _is_whole(study):
            # Such a study lists the subjects that arrived, and would never ask for the others.
            study.download(overwrite=True)
        else:
            study.download()


def _is_whole(study: Any) -> bool:
    try:
        return bool(study.branches(None))
    except (OSError, RuntimeError):
        return False


def _replacements(study: Any, spec: DataSpec) -> Iterator[Any]:
    from neuralfetch import download  # type: ignore[import-not-found]

    own = known(study)
    yield redirect_stdout(sys.stderr)
    yield lending_session()
    # neuralfetch would let every user of the machine write to the files.
    yield patch("neuralset.events.study._set_dir_permissions")
    # The studies read MOABB's files where the authors' hosts put them, and not from its mirror.
    yield patch.dict(os.environ, MOABB_DOWNLOAD_PROVIDER="upstream")
    yield patch.object(download.Zenodo, "_download", _from_zenodo)
    if find_spec("osfclient"):
        yield _careful_osf()
    if own.requirements is not None:
        yield patch.object(type(study), "requirements", own.requirements)
    if own.origin:
        client = getattr(download, own.origin.host.capitalize())
        yield patch.object(client, "_download", _pinned(own.origin, spec))
    if type(study).__name__ == "Gifford2022Large":
        # It brings its own pictures, and would stop for the password of all THINGS pictures.
        yield patch(f"{type(study).__module__}.download_things_images")


def _pinned(origin: Download, spec: DataSpec) -> Callable[..., None]:
    """Return cortally's own download, to stand in for a client that takes the latest version."""
    source = PublishedSource(kind="published", pattern=origin.include[0], download=origin)
    check = partial(check_listing, source, spec)

    def complete(client: Any, overwrite: bool = False) -> None:
        copy = Copy(origin, client._dl_dir, lambda name: True, spec.dataset.licence, check)
        copy.complete(asked=True, is_empty=True)

    return complete


def _from_zenodo(client: Any, overwrite: bool = False) -> None:
    """Give each archive a folder of its name, as neuralfetch does, but only once it is whole."""
    from neuralfetch.download import extract_zip  # type: ignore[import-not-found]

    with open_session() as session:
        for file in list(list_files(session, "zenodo", client.record_id, None)):
            target = inside(client._dl_dir, file.name[:-4] if file.is_archive else file.name)
            if client._selects(file.name) and not target.exists():
                part = fetch(session, file, client._dl_dir)
                if file.is_archive:
                    draft = part.with_suffix(".unpacked")
                    shutil.rmtree(draft, ignore_errors=True)
                    part = extract_zip(part, draft, strip_root=True)
                part.rename(target)


@contextmanager
def _careful_osf() -> Iterator[None]:
    """neuralfetch takes a file of OSF for whole as soon as it exists."""
    from osfclient.models import File  # type: ignore[import-not-found]
    from osfclient.models.session import OSFSession  # type: ignore[import-not-found]

    write_to = File.write_to

    def write_whole(file: Any, stream: Any) -> None:
        path = Path(stream.name)
        draft = path.replace(path.with_name(".cortally-osf.part"))
        write_to(file, stream)
        stream.flush()
        if file.size not in (None, draft.stat().st_size):
            raise OSError(f"{path.name} does not have the size that the host gives")
        draft.replace(path)

    with (
        patch.object(File, "write_to", write_whole),
        patch.object(OSFSession, "get_adapter", return_value=HTTPAdapter(max_retries=RETRY)),
    ):
        yield
