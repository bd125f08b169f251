"""The local copy of a dataset that a host offers.

The host's list of files is stored before any is fetched, and a file gets its name only when it
is whole. So whether a copy is finished can be told without the network.
"""

import json
import re
import shutil
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import ParseError

import requests
from filelock import FileLock
from pydantic import BaseModel
from rich.filesize import decimal

from cortally.base.atomic import drafted
from cortally.base.errors import CortallyError, RecordingError, describe, redacted
from cortally.base.hashing import hash_json
from cortally.base.keywords import IN_REPORTS, as_flags
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.base.shortages import raise_if_shortage
from cortally.base.terminal import progress_bar, say
from cortally.catalog.sources import Download
from cortally.mlproject.data.downloads.hosts import address, list_files
from cortally.mlproject.data.downloads.transfer import (
    RemoteFile,
    agrees,
    check_permitted,
    fetch,
    inside,
    open_session,
    part_of,
)
from cortally.mlproject.data.io.patterns import compile_pattern

MAX_UNASKED = 10**9
DESCRIPTION = "dataset_description.json"
_OPENNEURO_DOI = re.compile(rb'"DatasetDOI"\s*:\s*"[^"]*openneuro\.(ds\d+)\.v([\d.]+)"')


class StoredList(BaseModel, frozen=True):
    """The host's files when the download began, and by ``id`` the versions that are known."""

    files: list[RemoteFile]
    versions: dict[str, str]


class _UnlistedError(CortallyError):
    """The host did not give its list of files."""


def _refuse_link(path: Path) -> None:
    """A link that leads nowhere looks like a missing file, but it is the user's."""
    if path.is_symlink():
        raise RecordingError(
            f"{path} is a link to a file that is not there, and a download would replace it. Get "
            "that file, as with 'datalad get', or choose another folder with `data`."
        )


@dataclass(frozen=True)
class Copy:
    """A dataset's folder, and the download that fills it.

    ``needs`` tells by its name whether the task at hand needs a file. ``check`` is given the
    host's file names before anything is fetched, and raises if the download would be of no use.
    """

    origin: Download
    folder: Path
    needs: Callable[[str], bool]
    licence: str = ""
    check: Callable[["Copy", list[str]], None] = lambda copy, names: None

    @property
    def label(self) -> str:
        """What messages call the dataset, such as ``ds004504 1.0.8``."""
        names = (
            f"{name} {version or ''}".strip() for name, version in self.origin.versions.items()
        )
        return listing(names, limit=3)

    def prefix(self, dataset: str) -> str:
        """Return what precedes the names of one ``id``'s files."""
        return f"{dataset}/" if len(self.origin.id) > 1 else ""

    def bare(self, name: str) -> str:
        """Return a file's name as the host has it."""
        prefixes = (
            prefix for prefix in map(self.prefix, self.origin.id) if name.startswith(prefix)
        )
        return name.removeprefix(next(prefixes, ""))

    def includes(self, name: str) -> bool:
        """Whether ``include`` admits the file."""
        bare = self.bare(name)
        return not self._included or any(pattern.fullmatch(bare) for pattern in self._included)

    def wants(self, name: str) -> bool:
        """Whether the file is to be fetched."""
        return self.includes(name) and self.needs(name)

    def is_unfinished(self) -> bool:
        """Whether a download into the folder has begun, and has not brought all that is needed."""
        files = self._stored.files
        return bool(self._missing(files)) and self._has_begun(files)

    def listed(self) -> list[str]:
        """Name the files that the host had when the download began."""
        return [file.name for file in self._stored.files]

    def refuse_other_version(self) -> None:
        """Raise if the folder was downloaded as another version than the task names."""
        other = mismatch(self.origin, self._stored.versions)
        if other and self._has_begun(self._stored.files):
            raise RecordingError(
                f"{self.folder} holds {other}. Choose another folder with `data`, or name the "
                "folder's 'version'. If that version only adds files, `download=True` fetches them."
            )

    def complete(self, *, asked: bool, is_empty: bool) -> None:
        """Fetch what is missing. ``is_empty`` says that no recording was found in the folder."""
        stored = self._stored
        is_whole = bool(stored.files) and not self._missing(stored.files)
        if is_whole and pinned(self.origin).items() <= stored.versions.items():
            return
        check_permitted(self.folder)
        with open_session() as session:
            try:
                files = self._listed(session)
            except _UnlistedError:
                if not is_whole or mismatch(self.origin, stored.versions):
                    raise
                warn(f"{self._host} gave no list of files, so {self.folder} is used as it is.")
                return
            if not is_empty and not self._has_begun(stored.files + files):
                say(f"{self.folder} holds a copy in another layout, so nothing is downloaded.")
                return
            self._refuse_mixing(files)
            is_same = self._compare(files)
            missing = self._missing(files)
            if missing or is_empty:
                self.check(self, [file.name for file in files])
            if missing:
                self._announce(missing, asked)
            if missing or stored.files:
                known = pinned(self.origin) if is_same else {}
                self._fetch(session, StoredList(files=files, versions=known))

    @cached_property
    def _stored(self) -> StoredList:
        """The list as it was before this object fetched anything."""
        return read_list(self.origin, self.folder)

    @cached_property
    def _included(self) -> list[re.Pattern[str]]:
        return [compile_pattern(pattern) for pattern in self.origin.include]

    def _listed(self, session: requests.Session) -> list[RemoteFile]:
        origin, files = self.origin, []
        for dataset, version in origin.versions.items():
            try:
                offered = list(list_files(session, origin.host, dataset, version))
                if not offered:
                    raise OSError("the list is empty")
            except CortallyError:
                raise
            except (OSError, ValueError, LookupError, TypeError, ParseError) as error:
                unfinished = f"The download into {self.folder} is unfinished. "
                state = unfinished if self.is_unfinished() else ""
                raise _UnlistedError(
                    f"{state}Cannot get the list of {dataset}'s files from {self._host} "
                    f"({describe(error)}). Try again with a connection, or put a whole copy of "
                    f"the dataset in {self.folder}."
                ) from error
            files += [file._replace(name=self.prefix(dataset) + file.name) for file in offered]
        return files

    @property
    def _host(self) -> str:
        return redacted(address(self.origin.host))

    def _wanted(self, files: list[RemoteFile]) -> list[RemoteFile]:
        return [file for file in files if self.wants(file.name)]

    def _sign(self, file: RemoteFile) -> Path:
        """Return what exists once the file is here: itself, or of an archive a hidden marker."""
        path = inside(self.folder, file.name)
        return path.with_name(f".cortally-unpacked-{path.name}") if file.is_archive else path

    def _missing(self, files: list[RemoteFile]) -> list[RemoteFile]:
        return [file for file in self._wanted(files) if not self._sign(file).exists()]

    def _has_begun(self, files: list[RemoteFile]) -> bool:
        return any(self._sign(f).exists() or self._n_held(f) for f in self._wanted(files))

    def _n_held(self, file: RemoteFile) -> int:
        part = part_of(file, self.folder)
        return part.stat().st_size if part.exists() else 0

    def _refuse_mixing(self, files: list[RemoteFile]) -> None:
        """Raise if the folder has files of another version, to which the host's would be added."""
        offered = {file.name: file for file in files}
        foreign = [
            old.name
            for old in self._stored.files
            if (old.name not in offered or old.differs_from(offered[old.name]))
            and self._sign(old).exists()
        ]
        for dataset in self.origin.id:
            root = self.folder / self.prefix(dataset)
            description = offered.get(self.prefix(dataset) + DESCRIPTION)
            # Authors may have left an older version's DOI in this one.
            if (
                description
                and mismatch(self.origin, stated_version(root))
                and not agrees(root / DESCRIPTION, description.checksum)
            ):
                foreign.append(description.name)
        if foreign:
            raise RecordingError(
                f"{self.folder} holds another version than the host's {self.label}: it differs in "
                f"{listing(sorted(set(foreign)), limit=3)}. Nothing was downloaded, so as not to "
                "mix them. Choose another folder with `data`, or name the folder's 'version'."
            )

    def _compare(self, files: list[RemoteFile]) -> bool:
        """Warn of files that are not the host's, and return whether all are."""
        sizes = {self._sign(f): f.size for f in self._wanted(files) if not f.is_archive}
        other = [p.name for p, size in sizes.items() if p.exists() and p.stat().st_size != size]
        if other:
            warn(
                f"In {self.folder}, these files differ in size from the host's, and are kept: "
                f"{listing(other, limit=5)}. Delete one to have it downloaded again."
            )
        return not other

    def _announce(self, missing: list[RemoteFile], asked: bool) -> None:
        size = sum(file.size - self._n_held(file) for file in missing)
        licence = f" (licence {self.licence})" if self.licence else ""
        what = f"{counted(len(missing), 'file')}, {decimal(size)}, from {self._host}{licence}"
        if size > MAX_UNASKED and not asked:
            raise RecordingError(
                f"{self.folder} lacks {what}. Fetch them with `download=True`, or give the "
                "folder of a whole copy with `data`."
            )
        needed = size + sum(file.size for file in missing if file.is_archive)
        nearest = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        free = shutil.disk_usage(nearest).free
        if needed > free:
            raise CortallyError(
                f"The download needs {decimal(needed)} in {self.folder}, which has "
                f"{decimal(free)} free. Make room, or choose another disk with `data`."
            )
        say(f"Downloading {what} into {self.folder}.")

    def _fetch(self, session: requests.Session, stored: StoredList) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".cortally-download.lock"):
                write_list(self.origin, self.folder, stored)
                missing = self._missing(stored.files)
                self._discard_stale_parts(missing)
                with progress_bar("Downloading", len(missing)) as advance:
                    for file in missing:
                        self._place(file, fetch(session, file, self.folder))
                        advance()
        except CortallyError:
            raise
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            raise_if_shortage(error, f"download into {self.folder}", "point `data` at another disk")
            raise CortallyError(
                f"The download into {self.folder} stopped ({describe(error)}). Run the command "
                "again to continue it."
            ) from error

    def _discard_stale_parts(self, missing: list[RemoteFile]) -> None:
        """The beginning of a file that has changed on the host will never be continued."""
        current = {part_of(file, self.folder) for file in missing}
        for file in self._missing(self._stored.files):
            part = part_of(file, self.folder)
            if part not in current:
                part.unlink(missing_ok=True)

    def _place(self, file: RemoteFile, part: Path) -> None:
        if not file.is_archive:
            _refuse_link(self._sign(file))
            part.replace(self._sign(file))
            return
        with zipfile.ZipFile(part) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            paths = [inside(part.parent, member.filename) for member in members]
            for member, path in zip(members, paths, strict=True):
                if not path.exists():
                    _refuse_link(path)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with (
                        drafted(path, draft=part.with_suffix(".member")) as draft,
                        archive.open(member) as packed,
                        draft.open("wb") as plain,
                    ):
                        shutil.copyfileobj(packed, plain)
        self._sign(file).touch()
        part.unlink()


def list_path(origin: Download, folder: Path) -> Path:
    """Return where the host's list of the dataset's files is stored."""
    return folder / f".cortally-files-{hash_json([origin.host, origin.id])[:8]}.json"


def read_list(origin: Download, folder: Path) -> StoredList:
    """Return the stored list, which is empty if nothing was ever downloaded into the folder."""
    path = list_path(origin, folder)
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if isinstance(stored, list):  # The first release stored no versions.
            stored = {"files": stored, "versions": {}}
        return StoredList.model_validate(stored)
    except (FileNotFoundError, NotADirectoryError):
        return StoredList(files=[], versions={})
    except (OSError, ValueError) as error:
        raise RecordingError(
            f"Cannot read the list of downloaded files {path}. Delete it, and run the "
            "command with `download=True`."
        ) from error


def write_list(origin: Download, folder: Path, stored: StoredList) -> None:
    """Store the list without its addresses, which may be signed."""
    rows = [file._replace(url="") for file in stored.files]
    with drafted(list_path(origin, folder), draft=folder / ".cortally-files.part") as draft:
        draft.write_text(json.dumps({"versions": stored.versions, "files": rows}), encoding="utf-8")


def pinned(origin: Download) -> dict[str, str]:
    """Return the versions that the task names, by ``id``. ``v1.0`` and ``1.0`` are one."""
    return {
        dataset: re.sub(r"^v(?=\d)", "", version)
        for dataset, version in origin.versions.items()
        if version
    }


def stated_version(root: Path) -> dict[str, str]:
    """Return the ``id`` and version that a folder from OpenNeuro states, however it got here."""
    try:
        match = _OPENNEURO_DOI.search((root / DESCRIPTION).read_bytes())
    except OSError:
        return {}
    return {match[1].decode(): match[2].decode()} if match else {}


def mismatch(origin: Download, held: dict[str, str]) -> str | None:
    """Describe the first dataset that is ``held`` in another version than the task names."""
    for dataset, version in pinned(origin).items():
        if held.get(dataset, version) != version:
            return f"version {held[dataset]} of {dataset}, and the task names {version}"
    return None


def version_caveat(origin: Download, roots: Iterable[Path]) -> str | None:
    """Say if the folders of the recordings are, or may be, of another version than the task's."""
    roots = sorted(roots)
    held: dict[str, str] = {}
    for root in roots:
        held |= stated_version(root)
    above = (folder for root in roots for folder in (root, *root.parents))
    home = next((folder for folder in above if list_path(origin, folder).exists()), None)
    if home:
        held |= read_list(origin, home).versions
    other = mismatch(origin, held)
    if other:
        return f"this copy is {other}"
    if home and pinned(origin).keys() - held.keys():
        caveat = (
            "this copy is not known to be the version that the task names (`download=True` "
            "compares it with the host's)"
        )
        return as_flags(caveat, IN_REPORTS)  # It is stored with the runs.
    return None
