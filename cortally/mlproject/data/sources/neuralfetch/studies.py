"""What cortally must know of single neuralfetch studies, and how their downloads are run."""

import os
import shlex
import sys
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any
from unittest.mock import patch

from requests.adapters import HTTPAdapter

from cortally.base.atomic import drafted
from cortally.base.errors import InputError
from cortally.catalog import DataSpec
from cortally.catalog.sources import Download, PublishedSource
from cortally.mlproject.data.downloads.copies import Copy
from cortally.mlproject.data.downloads.hosts import list_files
from cortally.mlproject.data.downloads.transfer import (
    RETRY,
    fetch,
    inside,
    lending_session,
    open_session,
)
from cortally.mlproject.data.sources.hosted import check_listing


@dataclass(frozen=True, kw_only=True)
class StudyFacts:
    """The facts about one study.

    Attributes
    ----------
    origin : Download, optional
        The version and files to fetch, where the study would fetch all of the latest. The first
        pattern of its ``include`` is that of the recordings.
    requirements : tuple of str, optional
        The packages that its download and reader use, where it names others.
    uses_shell : bool
        Whether its download gives the folder's name to a shell, without quotes.
    shared_folders : tuple of str
        What it reads beside its own folder.
    arrange : callable
        Puts downloaded files where its reader looks for them, given the study's folder.
    people : mapping
        For a subject who was recorded again under another name, the first name.
    is_queried : bool
        Whether NeuralBench chooses its timelines with a query, which sorts the subjects as text.
    """

    origin: Download | None = None
    requirements: tuple[str, ...] | None = None
    uses_shell: bool = False
    shared_folders: tuple[str, ...] = ()
    arrange: Callable[[Path], None] = lambda folder: None
    people: Mapping[str, str] = field(default_factory=dict)
    is_queried: bool = False


def facts_of(study: Any) -> StudyFacts:
    """Return the facts about an opened study."""
    return KNOWN.get(type(study).__name__, StudyFacts())


def wraps_moabb(study: Any) -> bool:
    """Whether MOABB reads the study's files."""
    return any(name.startswith("moabb") for name in study.requirements)


def _arrange_sites(folder: Path) -> None:
    """Nieuwland's reader expects York's recordings and Birmingham's logs in ``prepare``."""
    sites = folder / "download" / "Raw and Processed data" / "Raw data"
    _gather(sites / "YORK", (".vhdr", ".vmrk", ".eeg"), folder / "prepare" / "YORK")
    _gather(sites / "BIRM", (".edat2",), folder / "prepare" / "BIRM" / "EPrime Output")


def _gather(source: Path, suffixes: tuple[str, ...], target: Path) -> None:
    """Link or unpack the files of these kinds into one folder. What is there already is kept."""

    def absent(names: list[str]) -> Iterator[tuple[str, Path]]:
        for name in names:
            place = target / PurePosixPath(name).name
            if place.suffix in suffixes and place.name[0] != "." and not place.exists():
                target.mkdir(parents=True, exist_ok=True)
                yield name, place

    for name, place in absent(sorted(path.as_posix() for path in source.rglob("*"))):
        os.link(name, place)
    for path in sorted(source.rglob("[!.]*.zip")):
        with zipfile.ZipFile(path) as archive:
            for name, place in absent(archive.namelist()):
                with drafted(place) as draft:
                    draft.write_bytes(archive.read(name))


def _typing(*patterns: str) -> Download:
    """The two typing studies share one release, of which each reads its own half."""
    return Download(
        host="huggingface",
        id=("bcbl190626/SpanishBCBL",),
        version="88f9096c6ce3a3fb17cc7b8e3131ff7f96da5684",
        include=patterns,
    )


KNOWN = {
    "Albrecht2019Increased": StudyFacts(
        origin=Download(
            host="huggingface",
            id=("jalauer/Albrecht2019",),
            version="53b7c8732740f56325687eca673ae2eed8a2c5f6",
            include=("data/*.mat", "MMN_ElectrodeCoords_MA2.ced"),
        )
    ),
    "Allen2022MassiveRaw": StudyFacts(
        requirements=("awscli", "h5py"), uses_shell=True, shared_folders=("../nsd_common",)
    ),
    "Ghassemi2018You": StudyFacts(requirements=("wfdb",)),
    "Gifford2022Large": StudyFacts(
        origin=Download(
            host="figshare",
            id=("18470912",),
            version="4",
            include=("sub-*.zip",),
            requires=tuple(f"sub-{number:02}.zip" for number in range(1, 11)),
        ),
        requirements=("osfclient", "pyunpack"),
    ),
    "Levy2026NoninvasiveEeg": StudyFacts(
        origin=_typing("EEG/EEG/**/*", "EEG/logs/**/*.mat"), requirements=()
    ),
    "Levy2026NoninvasiveMeg": StudyFacts(
        origin=_typing("MEG/FIF/**/*", "MEG/logs/**/*.mat"),
        requirements=(),
        # As in the authors' own analysis, facebookresearch/brain2qwerty.
        people={"S18": "S1", "S14": "S4", "S10": "S5", "S21": "S5"},
    ),
    "Nieuwland2018Large": StudyFacts(arrange=_arrange_sites, is_queried=True),
}


def check_folder(study: Any) -> None:
    """Refuse a folder that the study's download would misread."""
    if facts_of(study).uses_shell and shlex.quote(str(study.path)) != str(study.path):
        raise InputError(
            f"neuralfetch gives the name {str(study.path)!r} to a shell without quotes. With "
            "`data`, name a folder of only plain letters, digits, '-', '_' and '.', or a link "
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

    facts = facts_of(study)
    yield redirect_stdout(sys.stderr)
    yield lending_session()
    # neuralfetch would let every user of the machine write to the files.
    yield patch("neuralset.events.study._set_dir_permissions")
    # The studies read MOABB's files where the authors' hosts put them, and not from its mirror.
    yield patch.dict(os.environ, MOABB_DOWNLOAD_PROVIDER="upstream")
    yield patch.object(download.Zenodo, "_download", _from_zenodo)
    if find_spec("osfclient"):
        yield _careful_osf()
    if facts.requirements is not None:
        yield patch.object(type(study), "requirements", facts.requirements)
    if facts.origin:
        client = getattr(download, facts.origin.host.capitalize())
        yield patch.object(client, "_download", _pinned(facts.origin, spec))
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
                    with drafted(target, draft=part.with_suffix(".unpacked")) as draft:
                        extract_zip(part, draft, strip_root=True)
                else:
                    part.rename(target)


@contextmanager
def _careful_osf() -> Iterator[None]:
    """neuralfetch takes a file of OSF for whole as soon as it exists."""
    from osfclient.models import File  # type: ignore[import-not-found]
    from osfclient.models.session import OSFSession  # type: ignore[import-not-found]

    write_to = File.write_to

    def write_whole(file: Any, stream: Any) -> None:
        path = Path(stream.name)
        with drafted(path, draft=path.with_name(".cortally-osf.part")) as draft:
            path.replace(draft)  # The stream goes on writing to it.
            write_to(file, stream)
            stream.flush()
            if file.size not in (None, draft.stat().st_size):
                raise OSError(f"{path.name} does not have the size that the host gives")

    with (
        patch.object(File, "write_to", write_whole),
        patch.object(OSFSession, "get_adapter", return_value=HTTPAdapter(max_retries=RETRY)),
    ):
        yield
