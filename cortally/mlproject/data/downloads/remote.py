"""A file on a host, and how it gets here whole."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

import requests

from cortally.base.errors import CortallyError

TIMEOUT = (15, 120)
# The digest is the one that S3 sends with the file, which only some files have.
FROM_ETAG = "etag"
_ATTEMPTS = 3
_CHUNK = 2**16
_UNSAFE = re.compile(r"(^|/)(\.{0,2} *|\.cortally[^/]*)(/|$)|[\\:\x00-\x1f]", re.IGNORECASE)


class RemoteFile(NamedTuple):
    """``checksum`` is ``md5:``, ``sha256:`` or ``git:`` and a digest, ``FROM_ETAG``, or empty."""

    name: str
    url: str
    size: int
    checksum: str = ""

    @property
    def is_archive(self) -> bool:
        """Whether it is unpacked and then deleted."""
        return self.name.lower().endswith(".zip")


def inside(folder: Path, name: str) -> Path:
    """Return the path of a name that a host or an archive gave, unless it could lead elsewhere."""
    if _UNSAFE.search(name):
        raise CortallyError(
            f"The host lists the file {name!r}, which is no plain path inside {folder}, so it "
            "was refused. Check the dataset's address, or fetch the dataset by hand."
        )
    return folder / name


def part_of(file: RemoteFile, folder: Path) -> Path:
    """Return the hidden file that grows into it. Another version of it has another."""
    version = hashlib.sha256(f"{file.name} {file.size} {file.checksum}".encode()).hexdigest()
    return inside(folder, file.name).with_name(f".cortally-{version[:24]}.part")


def fetch(session: requests.Session, file: RemoteFile, folder: Path) -> Path:
    """Complete the file's hidden part, check it, and return its path."""
    part = part_of(file, folder)
    part.parent.mkdir(parents=True, exist_ok=True)
    n_failures = 0
    while True:
        part.touch()
        before = part.stat().st_size
        try:
            checksum = _extend(session, file, part)
            if part.stat().st_size < file.size:
                raise OSError(f"{file.name} is shorter than the host's list says")
            if not _agrees(part, checksum):
                part.unlink()
                raise OSError(f"{file.name} does not have the checksum that the host gives")
            return part
        except OSError:
            # A poor connection may break many times, as long as each try adds something.
            n_failures += not part.exists() or part.stat().st_size <= before
            if n_failures == _ATTEMPTS:
                raise


def _extend(session: requests.Session, file: RemoteFile, part: Path) -> str:
    """Append what the host sends, and return the checksum that the whole must have."""
    # The last byte is fetched again, so that the range is never empty.
    start = max(min(part.stat().st_size, file.size) - 1, 0)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with session.get(file.url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if not response.ok:
            raise OSError(f"the host answers {response.status_code} for {file.name}")
        if response.status_code != requests.codes.partial_content:
            start = 0
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
            part.unlink()
            raise OSError(f"the host sent another part of {file.name} than was asked for")
        with part.open("r+b") as stream:
            stream.seek(start)
            for chunk in response.iter_content(_CHUNK):
                stream.write(chunk)
                if stream.tell() > file.size:
                    break
            too_long = stream.tell() > file.size
        if too_long:
            part.unlink()
            raise OSError(f"{file.name} is longer than the host's list says")
        tag = response.headers.get("ETag", "").strip('"')
    return md5_of_etag(tag) if file.checksum == FROM_ETAG else file.checksum


def md5_of_etag(tag: str) -> str:
    """S3's tag is an MD5 unless the file was uploaded in parts."""
    return f"md5:{tag}" if re.fullmatch("[0-9a-f]{32}", tag) else ""


def _agrees(path: Path, checksum: str) -> bool:
    if not checksum:
        return True
    algorithm, _, expected = checksum.lower().partition(":")
    header = b"blob %d\0" % path.stat().st_size if algorithm == "git" else b""
    start = hashlib.new("sha1" if header else algorithm, header, usedforsecurity=False)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: start).hexdigest() == expected
