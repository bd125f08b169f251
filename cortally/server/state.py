"""What a stack remembers in its folder: its settings and its secrets, in private files."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Literal, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cortally.base.atomic import drafted
from cortally.base.errors import InputError
from cortally.base.terminal import say
from cortally.server.errors import ServerError

LOOPBACK = "127.0.0.1"
ADMIN = "admin"
_SETTINGS, _SECRETS, _LOCK = "settings.json", "secrets.json", "lock"
_Model = TypeVar("_Model", bound=BaseModel)


def new_secret() -> str:
    """Return 192 random bits, in characters that no shell, URL or file format treats specially."""
    return secrets.token_hex(24)


class Restore(BaseModel):
    """How far a restore has come, so that it can be run again."""

    backup: str
    stage: Literal["artifacts", "databases", "start"] = "artifacts"


class Settings(BaseModel):
    """How the stack is laid out. None of it is secret."""

    model_config = ConfigDict(extra="forbid")

    identity: str = Field(default_factory=new_secret)
    host: str = LOOPBACK
    port: int = 5000
    public_urls: list[str] = []
    workers: int = 2
    database_url: str | None = None
    bucket: str | None = None
    s3_endpoint_url: str | None = None
    database_variables: dict[str, str] = {}
    bucket_variables: dict[str, str] = {}
    internal_ports: dict[str, int] = {}
    programs: dict[str, list[str]] = {}
    in_use: bool | None = None
    restore: Restore | None = None

    @property
    def local_url(self) -> str:
        """The address of MLflow from this machine."""
        return self.url_of({"0.0.0.0": LOOPBACK, "::": "::1"}.get(self.host, self.host))

    @property
    def url(self) -> str:
        """The address to give to the team."""
        return self.public_urls[0] if self.public_urls else self.local_url

    def url_of(self, host: str) -> str:
        """Return MLflow's address under the name ``host``."""
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


class Secrets(BaseModel):
    """Passwords and keys. Those of an existing database or bucket may be absent."""

    model_config = ConfigDict(extra="forbid")

    admin_password: str = Field(repr=False)
    session_key: str = Field(repr=False)
    database_password: str | None = Field(repr=False)
    s3_access_key: str | None = Field(repr=False)
    s3_secret_key: str | None = Field(repr=False)


@dataclass(frozen=True)
class State:
    """A stack's folder, and what is written in it."""

    folder: Path
    settings: Settings
    secrets: Secrets

    @property
    def in_use(self) -> bool:
        """Whether MLflow has ever answered, after which missing data are lost data."""
        known = self.settings.in_use
        return (self.folder / "logins").exists() if known is None else known

    def has_moved_from(self, folder: Path) -> bool:
        """Whether this is the stack that was in ``folder``, and not a copy of one still there."""
        try:
            there = _read(folder / _SETTINGS, Settings)
        except ServerError:
            return not os.path.exists(folder / _SETTINGS)  # noqa: PTH110
        return there.identity != self.settings.identity or folder.samefile(self.folder)

    def save(self) -> None:
        """Write both files. The settings mark the folder as a stack's, so they go last."""
        for name, model in ((_SECRETS, self.secrets), (_SETTINGS, self.settings)):
            write_private(self.folder / name, model.model_dump_json(indent=2) + "\n")

    def without_secrets(self, text: str) -> str:
        """Return another program's output in a form that may be printed."""
        for secret in filter(None, self.secrets.model_dump().values()):
            text = text.replace(secret, "***")
        return text


def has_stack(folder: Path) -> bool:
    """Whether ``up`` has been run on this folder."""
    try:
        return (folder / _SETTINGS).is_file()
    except PermissionError:
        raise InputError(f"{folder} belongs to another user. Run this as that user.") from None


def load(folder: Path) -> State:
    """Read a stack's folder."""
    if not has_stack(folder):
        raise InputError(
            f"There is no server in {folder}. Make one with 'cortally server up', or name its "
            "folder with --dir."
        )
    return State(folder, _read(folder / _SETTINGS, Settings), _read(folder / _SECRETS, Secrets))


def claim(folder: Path) -> None:
    """Make a folder for a new stack, or take an empty one."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not all(map(_is_leftover, folder.iterdir())):
            raise InputError(f"{folder} holds other files. Name a new or empty folder with --dir.")
        folder.chmod(0o700)
    except OSError as error:
        raise InputError(
            f"Cannot use the folder {folder}: {error.strerror}. Name another with --dir."
        ) from error


def _is_leftover(path: Path) -> bool:
    """Whether an interrupted first start, or the file system, left this in a stack's folder."""
    if path.name == _LOCK:
        return path.is_file() and not path.stat().st_size
    if path.name == _SECRETS:
        try:
            _read(path, Secrets)
        except (ServerError, UnicodeError):
            return False
        return True
    return path.name == "lost+found" or path.match("*.json.*.partial")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Let one command at a time work on a stack."""
    lock = FileLock(folder / _LOCK, mode=0o600)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say(f"Waiting for another 'cortally server' command on {folder}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _read(path: Path, model: type[_Model]) -> _Model:
    try:
        return model.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        cause = str(error.strerror)
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
    # Not chained, because pydantic's own message quotes the file.
    raise ServerError(
        f"Cannot read {path}: {cause}. Correct the file, or restore a backup into a new folder."
    )


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that only its owner can read, and that replaces ``path`` if the block succeeds.

    The draft is named after it, so that what a killed process leaves can be recognised.
    """
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.partial")
    with (
        drafted(path, draft=draft, durable=True),
        open(draft, "xb", opener=partial(os.open, mode=0o600)) as file,
    ):
        yield file


def write_private(path: Path, text: str) -> None:
    """Write ``text`` as a private file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with private_file(path) as file:
        file.write(text.encode())
