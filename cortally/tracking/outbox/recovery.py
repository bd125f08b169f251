"""Completes what earlier processes left undone: undelivered results, and runs that died."""

import os
import shlex
import socket
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cache

from mlflow import MlflowClient

from cortally.base.errors import CortallyError, StoreError
from cortally.base.folders import state_folder
from cortally.base.phrases import counted, listing
from cortally.base.terminal import say
from cortally.tracking.connection import (
    check_experiment,
    find_run,
    health_of,
    identity,
    sqlite_file,
)
from cortally.tracking.failures import StoreAwayError, address
from cortally.tracking.heartbeat import beat_interval, close_dead, seconds_setting, stale_runs
from cortally.tracking.mlflow_private import supports_workspaces
from cortally.tracking.outbox.delivery import Delivery
from cortally.tracking.outbox.entries import OutboxEntry, RunRecord, waiting_entries
from cortally.tracking.schema import Tag
from cortally.tracking.workspaces import (
    DEFAULT_WORKSPACE,
    WorkspaceClient,
    named_workspace,
    split_workspace,
    with_workspace,
)

_LOCK_WAIT_S = 120
_ABANDONED_S = 7 * 24 * 3600
_POLL_S = 2

_last_check: dict[tuple[str, str], float] = {}


def recover(client: MlflowClient, uri: str, experiment_id: str, *, wait: bool) -> None:
    """Deliver what is kept for this store, then mark the experiment's dead runs as failed."""
    for record, error in deliver_kept(client, uri, wait=wait):
        _say_once(f"The result of {record.name} is still kept in {state_folder('outbox')}. {error}")
    last = _last_check.get((uri, experiment_id))
    if last is not None and time.monotonic() - last < beat_interval():
        return
    _last_check[uri, experiment_id] = time.monotonic()
    health = health_of(uri)
    # A login that can only read leaves this to the next one that can write.
    with suppress(StoreError), health.attempt("mark dead runs"):
        stale = stale_runs(client, experiment_id, health.now())
        n_dead = sum(close_dead(client, run_id) for run_id in stale)
        if n_dead:
            say(f"Marked {counted(n_dead, 'run')} as failed, whose heartbeat had stopped.")


def deliver_kept(
    client: MlflowClient, uri: str, *, wait: bool = True
) -> list[tuple[RunRecord, CortallyError]]:
    """Deliver this store's runs from the outbox. Return the results that stay, each with why.

    Whoever will read results must ``wait`` for those that another process is delivering.
    """
    left: list[tuple[RunRecord, CortallyError]] = []
    # Each experiment has its own place for artifacts, which may be away alone.
    away: dict[str, StoreAwayError] = {}
    n_delivered = 0
    for entry in waiting_entries():
        record = _due(entry)
        if record is None:
            continue
        try:
            home = _home(client, uri, record)
            if home != identity(uri):
                _say_elsewhere(record, home, uri)
                continue
            if record.experiment in away:
                raise away[record.experiment]
            n_delivered += _deliver(client, uri, entry, wait=wait and record.status == "FINISHED")
        except CortallyError as error:
            if isinstance(error, StoreAwayError):
                away[record.experiment] = error
            if record.status == "FINISHED":
                left.append((record, error))
    if n_delivered:
        say(f"Delivered {counted(n_delivered, 'result')} that had been kept on disk.")
    return left


def await_delivery(client: MlflowClient, uri: str, keys: Collection[str]) -> None:
    """Wait a while for a store that is away, until it holds the results of these keys."""
    wait_s = delivery_wait()
    deadline, announced = time.monotonic() + wait_s, False
    while True:
        kept = deliver_kept(client, uri)
        errors = [error for record, error in kept if record.tags.get(Tag.KEY) in keys]
        if not errors:
            return
        if time.monotonic() >= deadline or not isinstance(errors[0], StoreAwayError):
            raise StoreError(f"{errors[0]}\n{kept_notice(len(errors))}") from errors[0]
        if not announced:
            say(f"Waiting up to {wait_s:g} s for the store. Stopping now loses no result.")
            announced = True
        time.sleep(_POLL_S)


def delivery_wait() -> float:
    """Return how many seconds a command that has trained waits for its store."""
    return seconds_setting("CORTALLY_WAIT_S", 300, least=0)


def kept_notice(n_results: int) -> str:
    """Say where results are, and how they get to the store."""
    return (
        f"Kept {counted(n_results, 'result')} in {state_folder('outbox')}, for the next command "
        "that opens this store to deliver."
    )


def _due(entry: OutboxEntry) -> RunRecord | None:
    """Return the record, if its writer may be done or dead."""
    try:
        record = entry.read()
    except StoreError as error:
        _say_once(str(error))
        return None
    if (record is None or record.status != "FINISHED") and entry.age_s() > _ABANDONED_S:
        with entry.held() as free:
            if free:
                entry.discard()
        return None
    if record is None:
        return None
    # A lock on a shared disk may not show that a process on another host is alive.
    return None if record.status == "RUNNING" and record.host != socket.gethostname() else record


def _home(client: MlflowClient, uri: str, record: RunRecord) -> str:
    """Return the identity that the record's store has now, as far as the store ``uri`` can tell."""
    kept_for, workspace = split_workspace(identity(record.store))
    former = os.environ.get("CORTALLY_FORMER_URI", "")
    here = address(uri)
    if kept_for not in (here, address(identity(former))):
        old_file = sqlite_file(kept_for)
        if not (old_file and sqlite_file(uri)) or old_file.exists():
            return record.store
        with health_of(uri).attempt("look for a kept result's run"):
            has_moved = _holds_its_experiment(client, record) or _holds_its_run(client, record)
        return identity(uri) if has_moved else record.store
    if record.format == 1:
        workspace = split_workspace(former)[1] or _workspace_of(client, uri, record)
    return identity(with_workspace(here, workspace))


def _workspace_of(client: MlflowClient, uri: str, record: RunRecord) -> str | None:
    """Find the workspace of a record that names none: by its run, or else by its experiment."""
    with health_of(uri).attempt("find the workspace of a kept result"):
        if not supports_workspaces(client):
            return None
        names = [workspace.name for workspace in client.list_workspaces()]
        server = split_workspace(uri)[0]
        clients = {name: WorkspaceClient(with_workspace(server, name)) for name in names}
        homes = [name for name in names if _holds_its_run(clients[name], record)]
        if not homes:
            homes = [n for n in names if clients[n].get_experiment_by_name(record.experiment)]
    if len(homes) != 1:
        raise StoreError(
            "cortally 0.1.0 did not record its workspace, which could be any of "
            f"{listing(homes or names)}. Work in the right one, with CORTALLY_FORMER_URI set to "
            f"{shlex.quote(with_workspace(record.store, 'NAME'))}."
        )
    return homes[0]


def _holds_its_experiment(client: MlflowClient, record: RunRecord) -> bool:
    """Whether the store has the very experiment of the record, and not just one of that name."""
    if not record.experiment_created:
        return False
    experiment = client.get_experiment_by_name(record.experiment)
    return experiment is not None and experiment.creation_time == record.experiment_created


def _holds_its_run(client: MlflowClient, record: RunRecord) -> bool:
    """Whether the store has the record's run, or that run's parent."""
    run_ids = filter(None, [record.run_id, record.tags.get(Tag.PARENT)])
    return any(find_run(client, run_id, or_hidden=True) for run_id in run_ids)


def _say_elsewhere(record: RunRecord, home: str, uri: str) -> None:
    if record.status != "FINISHED":
        return
    if address(home) == address(uri):
        where, moved = "workspace", ""
        home = with_workspace(address(home), named_workspace(home) or DEFAULT_WORKSPACE)
    else:
        where = "store"
        moved = "\nIf that store has moved to this address, set CORTALLY_FORMER_URI to the old one."
    _say_once(
        f"Results for another {where} wait in {state_folder('outbox')}. To deliver them, run: "
        f"cortally runs --tracking-uri {shlex.quote(home)} --experiment "
        f"{shlex.quote(record.experiment)}{moved}"
    )


def _deliver(client: MlflowClient, uri: str, entry: OutboxEntry, *, wait: bool) -> bool:
    """Return whether this delivered a result."""
    with entry.held(_LOCK_WAIT_S if wait else 0) as free:
        record = entry.read()
        if record is None or not (free or wait):
            return False
        if not free:
            raise StoreAwayError(f"Another process is still delivering {record.name}.")
        try:
            with health_of(uri).attempt(f"open the experiment {record.experiment!r}"):
                experiment = client.get_experiment_by_name(record.experiment)
                if experiment:
                    check_experiment(client, experiment.experiment_id)
            if record.status != "RUNNING":
                Delivery(client, uri, entry, record).finish()
            elif record.run_id:
                with health_of(uri).attempt("mark a dead run"):
                    close_dead(client, record.run_id)
        except CortallyError as error:
            if record.status == "FINISHED" or isinstance(error, StoreAwayError):
                raise
        entry.discard()
        return record.status == "FINISHED"


@cache
def _say_once(message: str) -> None:
    say(message)
