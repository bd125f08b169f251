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
from cortally.base.phrases import counted
from cortally.base.terminal import say
from cortally.tracking.contact import contact_with, seconds_setting
from cortally.tracking.delivery import Delivery
from cortally.tracking.failures import StoreAwayError, address
from cortally.tracking.heartbeat import beat_interval, close_dead, stale_runs
from cortally.tracking.outbox import Parcel, Record, parcels
from cortally.tracking.schema import Tag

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
    contact = contact_with(uri)
    # A login that can only read leaves this to the next one that can write.
    with suppress(StoreError), contact.attempt("mark dead runs"):
        stale = stale_runs(client, experiment_id, contact.now())
        if n_dead := sum(close_dead(client, run_id) for run_id in stale):
            say(f"Marked {counted(n_dead, 'run')} as failed, whose heartbeat had stopped.")


def deliver_kept(
    client: MlflowClient, uri: str, *, wait: bool = True
) -> list[tuple[Record, CortallyError]]:
    """Deliver this store's runs from the outbox. Return the results that stay, each with why.

    Whoever will read results must ``wait`` for those that another process is delivering.
    """
    left: list[tuple[Record, CortallyError]] = []
    # Each experiment has its own place for artifacts, which may be away alone.
    away: dict[str, StoreAwayError] = {}
    n_delivered = 0
    for parcel in parcels():
        record = _due(parcel, uri)
        if record is None:
            continue
        try:
            if record.experiment in away:
                raise away[record.experiment]
            n_delivered += _deliver(client, uri, parcel, wait=wait and record.status == "FINISHED")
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
    while errors := [e for r, e in deliver_kept(client, uri) if r.tags.get(Tag.KEY) in keys]:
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


def _due(parcel: Parcel, uri: str) -> Record | None:
    """Return the record, if it is for this store and its writer may be done or dead."""
    try:
        record = parcel.read()
    except StoreError as error:
        _say_once(str(error))
        return None
    if (record is None or record.status != "FINISHED") and parcel.age_s() > _ABANDONED_S:
        with parcel.held() as free:
            if free:
                parcel.discard()
        return None
    if record is None:
        return None
    if record.store not in (address(uri), address(os.environ.get("CORTALLY_FORMER_URI", ""))):
        if record.status == "FINISHED":
            _say_once(
                f"Results for another store wait in {parcel.folder.parent}. To deliver them, run: "
                f"cortally runs --tracking-uri {shlex.quote(record.store)} --experiment "
                f"{shlex.quote(record.experiment)}\nIf that store has moved to this address, set "
                "CORTALLY_FORMER_URI to the old one."
            )
        return None
    # A lock on a shared disk may not show that a process on another host is alive.
    return None if record.status == "RUNNING" and record.host != socket.gethostname() else record


def _deliver(client: MlflowClient, uri: str, parcel: Parcel, *, wait: bool) -> bool:
    """Return whether this delivered a result."""
    with parcel.held(_LOCK_WAIT_S if wait else 0) as free:
        record = parcel.read()
        if record is None or not (free or wait):
            return False
        if not free:
            raise StoreAwayError(f"Another process is still delivering {record.name}.")
        try:
            if record.status != "RUNNING":
                Delivery(client, uri, parcel, record).finish()
            elif record.run_id:
                with contact_with(uri).attempt("mark a dead run"):
                    close_dead(client, record.run_id)
        except CortallyError as error:
            if record.status == "FINISHED" or isinstance(error, StoreAwayError):
                raise
        parcel.discard()
        return record.status == "FINISHED"


@cache
def _say_once(message: str) -> None:
    say(message)
