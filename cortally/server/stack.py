"""Brings a stack up and down, and reports on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.shortages import shortages_named
from cortally.server import ports, programs
from cortally.server.bucket import Bucket
from cortally.server.database import Database, create_databases, runs_database
from cortally.server.errors import NoRoomError, ServerError
from cortally.server.options import StackOptions, is_loopback, resolve
from cortally.server.postgres import Postgres
from cortally.server.seaweed import Seaweed
from cortally.server.service import Service
from cortally.server.state import State, claim, has_stack, load, locked
from cortally.server.tracking_server import TrackingServer
from cortally.server.users import Accounts, write_admin_login


@dataclass(frozen=True)
class Health:
    """One line of ``status``. The process is None for a service that is not the stack's own."""

    service: str
    state: str
    address: str
    process: int | None


def services(state: State) -> list[Service]:
    """Return the services that the stack runs itself, in the order in which they start."""
    return [*_storage(state), TrackingServer(state)]


def up(folder: Path, options: StackOptions) -> State:
    """Start what is not running, and restart what the options change."""
    with configured(folder, options) as state:
        start_storage(state)
        start_tracking(state)
    return state


def down(folder: Path) -> None:
    """Stop every service, and keep the data."""
    state = load(folder)
    with locked(folder):
        for service in reversed(services(state)):
            service.stop()


def status(folder: Path) -> list[Health]:
    """Try each service."""
    state = load(folder)
    database, bucket = runs_database(state), Bucket(state)
    addresses = {
        Postgres.name: str(database),
        Seaweed.name: str(bucket),
        TrackingServer.name: state.settings.url,
    }
    parts: dict[str, Service | Database | Bucket] = {Postgres.name: database, Seaweed.name: bucket}
    parts |= {service.name: service for service in services(state)}
    lines = []
    for name, part in parts.items():
        leader = part.leader() if isinstance(part, Service) else None
        process = leader.pid if leader else None
        lines.append(Health(name, _condition(part), addresses[name], process))
    return lines


def _condition(tried: Service | Database | Bucket) -> str:
    try:
        if isinstance(tried, Service):
            tried.check_room()
            if not tried.leader():
                return "down"
            tried.check_data()
        tried.check()
    except ServerError as error:
        warn(str(error))
        return "disk full" if isinstance(error, NoRoomError) else "not answering"
    return "up"


@contextmanager
def configured(folder: Path, options: StackOptions, *, restoring: bool = False) -> Iterator[State]:
    """Hold a stack's lock, with the options saved. Options that cannot work change nothing."""
    if has_stack(folder):
        load(folder)  # Another program's settings are refused before a lock is made beside them.
    else:
        _require_programs(resolve(folder, options))
        claim(folder)
    with locked(folder):
        state = resolve(folder, options)
        if not restoring:
            check_data(state)
        _require_programs(state)
        _check_address(state)
        _check_existing_storage(state)
        with shortages_named(f"write in {folder}", "move that folder to another disk"):
            state.save()
        yield state


def check_data(state: State) -> None:
    """Refuse a stack that holds only a part of its data."""
    if state.settings.restore and state.settings.restore.stage != "start":
        raise InputError(
            f"The restore into {state.folder} did not finish. Run 'cortally server restore' again "
            "with the same file, or use a new --dir."
        )
    for service in services(state):
        service.check_data()


def start_storage(state: State) -> None:
    """Leave the databases and the bucket ready."""
    for service in _storage(state):
        service.ensure()
    create_databases(state)


def start_tracking(state: State) -> None:
    """Leave MLflow ready."""
    TrackingServer(state).ensure()
    state.settings.in_use, state.settings.restore = True, None
    state.save()
    write_admin_login(state)
    try:
        Accounts.of(state).update_roles()
    except ServerError as error:  # The server is up, even if the admin's password was changed.
        warn(f"The roles were not brought up to date. {error}")
    if not is_loopback(state.settings.host):
        warn(
            "MLflow listens beyond this machine, and without TLS passwords cross the network as "
            "plain text. Outside a trusted network, keep it on loopback behind an HTTPS proxy."
        )


def _storage(state: State) -> list[Service]:
    existing = {Postgres: state.settings.database_url, Seaweed: state.settings.bucket}
    return [kind(state) for kind in (Postgres, Seaweed) if not existing[kind]]


def _require_programs(state: State) -> None:
    names = [name for service in services(state) for name in service.programs]
    programs.require(names, state.settings.programs)


def _check_address(state: State) -> None:
    settings = state.settings
    ours = TrackingServer(state).processes() and load(state.folder).settings.port == settings.port
    ports.check_available(settings.host, 0 if ours else settings.port)


def _check_existing_storage(state: State) -> None:
    if state.settings.database_url:
        with _remedy("It must exist. Check --database-url and the password in PGPASSWORD."):
            runs_database(state).check()
    if state.settings.bucket:
        with _remedy(
            "It must exist. Check --bucket, --s3-endpoint-url, AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY."
        ):
            Bucket(state).check()


@contextmanager
def _remedy(text: str) -> Iterator[None]:
    try:
        yield
    except ServerError as error:
        raise ServerError(f"{error} {text}") from error
