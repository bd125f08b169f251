"""Checks what the user asks of a stack, and merges it with what the stack remembers."""

import os
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.server import environment, programs
from cortally.server.state import Secrets, Settings, State, has_stack, load, new_secret

DATABASE_VARIABLE = "CORTALLY_DATABASE_URL"
_STORAGE = ("database_url", "bucket")


@dataclass(frozen=True)
class StackOptions:
    """The flags of ``up``. What is not given stays as it was."""

    host: str | None = None
    port: int | None = None
    public_urls: list[str] | None = None
    workers: int | None = None
    database_url: str | None = None
    bucket: str | None = None
    s3_endpoint_url: str | None = None


def resolve(folder: Path, options: StackOptions) -> State:
    """Return the state that the options ask for, without saving it."""
    database_url, password = _database(options.database_url)
    given = {
        "host": options.host,
        "port": _within("--port", options.port, 65_535),
        "workers": _within("--workers", options.workers, 64),
        "public_urls": options.public_urls and [_origin(url) for url in options.public_urls],
        "database_url": database_url,
        "bucket": _bucket(options.bucket),
        "s3_endpoint_url": _endpoint(options.s3_endpoint_url),
    }
    given = {name: value for name, value in given.items() if value}
    old = load(folder) if has_stack(folder) else None
    if options.bucket and not old:
        given.setdefault("s3_endpoint_url", _endpoint(os.environ.get(environment.ENDPOINT)) or None)
    settings = (old.settings if old else Settings()).model_copy(update=given, deep=True)
    if old:
        _refuse_other_storage(old, settings)
    if settings.s3_endpoint_url and not settings.bucket:
        raise InputError("--s3-endpoint-url is the address of an existing bucket. Add --bucket.")
    if options.host and not settings.public_urls and settings.host in ("0.0.0.0", "::"):
        settings.public_urls = [settings.url_of(socket.gethostname().lower())]
    if old and not options.public_urls:
        _follow_address(old.settings, settings)
    settings.programs = programs.folders_of_all(settings.programs)
    _take_variables(settings, of_database=bool(database_url), of_bucket=bool(options.bucket))

    secrets = old.secrets.model_copy() if old else _new_secrets(settings)
    secrets.database_password = password or secrets.database_password
    # Temporary keys are not kept; they, profiles and machine roles are boto3's to find.
    if options.bucket and not os.environ.get("AWS_SESSION_TOKEN"):
        pair = os.environ.get("AWS_ACCESS_KEY_ID"), os.environ.get("AWS_SECRET_ACCESS_KEY")
        if all(pair):
            secrets.s3_access_key, secrets.s3_secret_key = pair
    return State(folder, settings, secrets)


def is_loopback(host: str) -> bool:
    """Whether only this machine can connect to ``host``."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _refuse_other_storage(old: State, settings: Settings) -> None:
    for name in _STORAGE:
        if getattr(old.settings, name) != getattr(settings, name):
            raise InputError(
                f"The server in {old.folder} has its runs in another {name.removesuffix('_url')}. "
                "To move them, make a backup and restore it into a new --dir."
            )


def _take_variables(settings: Settings, *, of_database: bool, of_bucket: bool) -> None:
    """Save the shell's settings for the storage that was named just now, and warn of the others."""
    if of_database:
        shell = environment.database_settings()
        settings.database_variables = _merged(settings.database_variables, shell)
    elif settings.database_url:
        shell = environment.database_settings()
        _warn_of_unused(settings.database_variables, shell, "--database-url")
    if of_bucket:
        shell = environment.bucket_settings()
        settings.bucket_variables = _merged(settings.bucket_variables, shell)
    elif settings.bucket:
        # Many shells have AWS_ variables for other work. MLflow's are likely meant for the server.
        shell = {k: v for k, v in environment.bucket_settings().items() if k.startswith("MLFLOW_")}
        _warn_of_unused(settings.bucket_variables, shell, "--bucket")


def _merged(saved: dict[str, str], shell: dict[str, str]) -> dict[str, str]:
    """A variable is forgotten by giving it empty, and never by leaving it out."""
    return {name: value for name, value in (saved | shell).items() if value}


def _warn_of_unused(saved: dict[str, str], shell: dict[str, str], flag: str) -> None:
    names = listing(name for name in shell if shell[name] != saved.get(name, ""))
    if names:
        warn(f"The server ignores this shell's {names}. To save them, give {flag} again.")


def _follow_address(old: Settings, new: Settings) -> None:
    """The address that was made from the machine's name follows --host and --port."""
    name = socket.gethostname().lower()
    if old.public_urls == [old.url_of(name)]:
        new.public_urls = [] if is_loopback(new.host) else [new.url_of(name)]


def _new_secrets(settings: Settings) -> Secrets:
    return Secrets(
        admin_password=new_secret(),
        session_key=new_secret(),
        database_password=None if settings.database_url else new_secret(),
        s3_access_key=None if settings.bucket else new_secret(),
        s3_secret_key=None if settings.bucket else new_secret(),
    )


def _database(flag: str | None) -> tuple[str | None, str | None]:
    """Split a URL from its password. Messages never quote it."""
    text = flag or os.environ.get(DATABASE_VARIABLE)
    if not text:
        return None, None
    try:
        url = make_url(text.strip())
    except (ArgumentError, ValueError):
        url = None
    if not url or url.get_backend_name() not in ("postgresql", "postgres") or not url.database:
        raise InputError("The database's URL must have the form postgresql://USER@HOST:PORT/NAME.")
    if "@" in (url.host or ""):
        raise InputError("Write an @ in the database's password as %40, or put it in PGPASSWORD.")
    password = url.password or next(iter(url.normalized_query.get("password", ())), None)
    if flag and password:
        raise InputError(
            "Other users can read a command line, so --database-url takes no password. Put the "
            f"password in PGPASSWORD, or the whole URL in {DATABASE_VARIABLE}."
        )
    bare = url._replace(drivername="postgresql", password=None).difference_update_query(
        ["password"]
    )
    return bare.render_as_string(), password or os.environ.get("PGPASSWORD")


def _bucket(text: str | None) -> str | None:
    if text is None:
        return None
    path = text.strip().removeprefix("s3://").strip("/")
    if not path or ":" in path.partition("/")[0]:
        raise InputError(
            "--bucket takes s3://NAME or s3://NAME/PREFIX. The address of a store other than "
            "AWS goes in --s3-endpoint-url."
        )
    return f"s3://{path}"


def _endpoint(text: str | None) -> str | None:
    return text and _origin(text, "--s3-endpoint-url")


def _origin(text: str, flag: str = "--public-url") -> str:
    """Return an address as a browser writes it, which is how MLflow compares it."""
    try:
        parts = urlsplit(text.strip().lower())
        default_port = {"http": 80, "https": 443}[parts.scheme]
        valid = parts.port != 0 and parts.hostname and not parts.path.strip("/")
    except (KeyError, ValueError):
        valid = False
    if not valid or any(character in text.strip() for character in "@,*?# "):
        raise InputError(f"{flag} takes http://HOST:PORT or https://HOST, with no path or login.")
    return f"{parts.scheme}://{parts.netloc.removesuffix(f':{default_port}')}"


def _within(flag: str, value: int | None, highest: int) -> int | None:
    if value is not None and not 1 <= value <= highest:
        raise InputError(f"{flag} must be from 1 to {highest}; got {value}.")
    return value
