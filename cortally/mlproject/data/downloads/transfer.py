"""Gets a file from a host whole, with patience when the host is busy or the connection breaks."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import InvalidHeader, MaxRetryError, ProtocolError

from cortally.base.errors import CortallyError, RecordingError
from cortally.base.terminal import say
from cortally.base.version import VERSION

TIMEOUT = (15, 120)
USER_AGENT = f"cortally/{VERSION}"
_LONGEST_WAIT_S = 3600
_CHUNK = 2**16
_UNSAFE = re.compile(r"(^|/)(\.{0,2} *|\.cortally[^/]*)(/|$)|[\\:\x00-\x1f]", re.IGNORECASE)
_forbidden = ContextVar("downloads_forbidden", default=False)


class _SpokenRetry(Retry):
    """A host may ask for an hour's wait, which would look like a hang."""

    def parse_retry_after(self, retry_after: str) -> float:
        try:
            return min(super().parse_retry_after(retry_after), _LONGEST_WAIT_S)
        except InvalidHeader:  # The usual schedule applies, where urllib3 would give up.
            return 0

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        if response is not None:
            seconds = self.get_retry_after(response) or self.get_backoff_time()
            say(f"The host is busy (HTTP {response.status}). Trying again in {seconds:.0f} s.")
        super().sleep(response)


# The waits are 0, 2, 4, 8, 16, 32, 60 and 60 s, unless the host names its own. A computer that is
# offline gives up after the first three. The only POST is OpenNeuro's query, which changes nothing.
RETRY: Retry = _SpokenRetry(
    total=8,
    connect=3,
    read=3,
    other=1,
    backoff_factor=1,
    backoff_max=60,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=("GET", "HEAD", "POST"),
    raise_on_status=False,
)


def open_session() -> requests.Session:
    """Return a session that backs off, and obeys ``Retry-After``."""
    session = requests.Session()
    session.headers["User-Agent"] = USER_AGENT
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=RETRY))
    return session


@contextmanager
def lending_session() -> Iterator[None]:
    """Within the block, ``requests.get`` and its like go through :func:`open_session`.

    MNE, MOABB and pooch call those functions, and accept no session.
    """
    with patch("requests.api.request", _request), patch("requests.request", _request):
        yield


def _request(method: str, url: str, **options: Any) -> requests.Response:
    options.setdefault("timeout", TIMEOUT)
    # MOABB turns the check of certificates off, has no checksums, and unpickles some of its files.
    options["verify"] = options.get("verify") or True
    is_repeatable = method.upper() in ("GET", "HEAD")
    try:
        with open_session() if is_repeatable else requests.Session() as session:
            return session.request(method, url, **options)
    except requests.exceptions.SSLError as error:
        raise CortallyError(
            f"Cannot verify the TLS connection to {urlsplit(url).hostname}. If your network has "
            "its own certificate authority, set REQUESTS_CA_BUNDLE to its file. Otherwise try "
            "again later, or fetch the dataset by hand and give its folder with `data`."
        ) from error


class RemoteFile(NamedTuple):
    """``checksum`` is ``md5:``, ``sha256:`` or ``git:`` and a digest, or empty."""

    name: str
    url: str
    size: int
    checksum: str = ""

    @property
    def is_archive(self) -> bool:
        """Whether it is unpacked and then deleted."""
        return self.name.lower().endswith(".zip")

    def differs_from(self, other: "RemoteFile") -> bool:
        """Whether two entries are known to describe different contents."""
        (algorithm, _, digest), (others, _, rival) = (
            file.checksum.lower().partition(":") for file in (self, other)
        )
        return self.size != other.size or (algorithm == others and digest != rival)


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
    part.touch()
    # The session retries a request, but not a transfer that breaks after the host has answered.
    retry = RETRY
    while True:
        n_before = part.stat().st_size
        try:
            _extend(session, file, part)
            break
        except ConnectionError as error:
            if part.stat().st_size > n_before:  # It may break any number of times, if it advances.
                retry = RETRY
            try:
                retry = retry.increment("GET", error=ProtocolError())
            except MaxRetryError:
                raise error from None
            retry.sleep()
    if not agrees(part, file.checksum):
        part.unlink()
        raise OSError(f"{file.name} does not have the checksum that the host gives")
    return part


def _extend(session: requests.Session, file: RemoteFile, part: Path) -> None:
    """Append what the host sends, and raise ``ConnectionError`` if that is not all."""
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
            for chunk in _chunks(response, file):
                stream.write(chunk)
                if stream.tell() > file.size:
                    break
            too_long = stream.tell() > file.size
        if too_long:
            part.unlink()
            raise OSError(f"{file.name} is longer than the host's list says")
    if part.stat().st_size < file.size:
        raise ConnectionError(f"{file.name} is shorter than the host's list says")


def _chunks(response: requests.Response, file: RemoteFile) -> Iterator[bytes]:
    try:
        yield from response.iter_content(_CHUNK)
    except requests.RequestException as error:
        raise ConnectionError(f"the connection broke during {file.name}") from error


def agrees(path: Path, checksum: str) -> bool:
    """Whether the file has the checksum, if there is one."""
    if not checksum:
        return True
    algorithm, _, expected = checksum.lower().partition(":")
    header = b"blob %d\0" % path.stat().st_size if algorithm == "git" else b""
    start = hashlib.new("sha1" if header else algorithm, header, usedforsecurity=False)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: start).hexdigest() == expected


@contextmanager
def downloads_forbidden() -> Iterator[None]:
    """Within the block, recordings that would have to be fetched are an error."""
    token = _forbidden.set(True)
    try:
        yield
    finally:
        _forbidden.reset(token)


def check_permitted(folder: Path) -> None:
    """Call this before asking a host for anything."""
    if _forbidden.get():
        raise RecordingError(f"{folder} lacks recordings. Fetch them with `download=True`.")
