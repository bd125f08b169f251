"""What travels to a worker and back. A worker refuses what would not give the planned run."""

import os
import pickle
import socket
import time
import traceback
from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cloudpickle

from cortally.analyses.result import Result
from cortally.base.errors import CortallyError, InputError, StoreError, TrainingError, describe
from cortally.base.folders import cache_folder
from cortally.base.notes import collect_notes
from cortally.base.terminal import collect_lines
from cortally.catalog.own.importing import importing_from
from cortally.catalog.own.models import has_its_code
from cortally.mlproject.batches import Batch, Orders, attempt
from cortally.mlproject.cluster.compute import embedded_store_error
from cortally.mlproject.data.cache import ArrayFile, Entry
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.devices import named_device, on_device
from cortally.mlproject.models.estimates import check_memory
from cortally.mlproject.training import Measured, Outcome
from cortally.tracking.connection import sqlite_file
from cortally.tracking.failures import StoreAwayError
from cortally.tracking.outbox.entries import waiting_entries
from cortally.tracking.outbox.recovery import delivery_wait
from cortally.tracking.schema import Tag
from cortally.tracking.store import Store, open_store

_POLL_S = 2

Ask = Callable[[Path, int], bytes]
"""Returns a piece of one of the command's files from an offset on, and nothing at its end."""


class UnsendableError(InputError):
    """A user's model cannot be had as it is in another process."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause.rstrip("."))


@dataclass(frozen=True)
class Shipment:
    """A pickled batch, and all else that its runs need. Their samples stay in the cache."""

    batch: bytes
    cache: Path
    samples: Path | None
    code_folder: Path | None
    uri: str
    experiment: str
    replaced: dict[str, Sequence[str]]
    orders: Orders
    is_local: bool
    host: str = field(default_factory=socket.gethostname)
    device: str | None = field(default_factory=named_device)


@dataclass(frozen=True)
class Receipt:
    """A result for each job, and what was said and warned of. Outcomes lack their jobs.

    ``is_kept`` says that the store was away, so that a result is still on the worker's machine.
    """

    results: list[Any]
    lines: list[str]
    notes: list[str]
    is_kept: bool

    def of(self, batch: Batch) -> list[Result]:
        """Return the results with their jobs put back."""
        pairs = zip(batch.jobs, self.results, strict=True)
        return [Outcome(job, **own) if isinstance(own, dict) else own for job, own in pairs]


def pack(batch: Batch, store: Store, orders: Orders, *, is_local: bool) -> bytes:
    """Return a shipment as bytes, which the scheduler passes on without reading."""
    own = batch.setup.spec.own
    folder = own.imported_from if own else None
    try:
        with importing_from(folder):
            pickled = cloudpickle.dumps(batch)
    except Exception as error:  # A user's object can raise anything.
        raise UnsendableError(describe(error)) from error
    replaced = {job.key: store.replaced.get(job.key, ()) for job in batch.jobs}
    cache, samples = cache_folder().absolute(), samples_file(batch)
    return pickle.dumps(
        Shipment(
            pickled, cache, samples, folder, store.uri, store.experiment, replaced, orders, is_local
        )
    )


def samples_file(batch: Batch) -> Path | None:
    """Return the file of the batch's windows, unless they are in memory."""
    samples = batch.windows.samples
    return samples.path if isinstance(samples, ArrayFile) else None


def fulfil(packed: bytes, own_cache: Path, ask: Ask) -> bytes:
    """Try the shipment's jobs in this process, and return a receipt.

    A machine that does not share the command's cache keeps a copy of the windows in its own.
    """
    shipment: Shipment = pickle.loads(packed)
    if sqlite_file(shipment.uri) and shipment.host != socket.gethostname():
        raise embedded_store_error()
    is_shared = os.access(shipment.samples or shipment.cache, os.R_OK)
    os.environ["CORTALLY_CACHE"] = str(shipment.cache if is_shared else own_cache)
    batch = _unpack(shipment)
    if shipment.samples and not is_shared:
        batch = replace(batch, windows=_copied(batch.windows, shipment.samples, ask))
    fits: dict[Hashable, Measured] = {}
    results: list[Result]
    is_estimator = batch.setup.spec.kind == "estimator"  # Its worker may see no GPU.
    device = nullcontext() if is_estimator else on_device(shipment.device)
    with device, collect_lines() as lines, collect_notes(quiet=True) as notes:
        store = replace(_await_store(shipment), replaced=shipment.replaced)
        try:
            if not shipment.is_local:
                check_memory(batch.setup, batch.windows)
        except MemoryError as error:
            results = [error] * len(batch.jobs)
        else:
            results = [
                attempt(job, batch.windows, store, shipment.orders, fits, put_off=batch.put_off)
                for job in batch.jobs
            ]
    portable = [_portable(result) for result in results]
    return pickle.dumps(Receipt(portable, lines, notes, _is_kept(batch)))


def _await_store(shipment: Shipment) -> Store:
    """A worker that starts in an outage has not seen the store yet."""
    deadline = time.monotonic() + delivery_wait()
    while True:
        try:
            return open_store(shipment.experiment, shipment.uri, only_to_write=True)
        except StoreAwayError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(_POLL_S)


def _unpack(shipment: Shipment) -> Batch:
    try:
        with importing_from(shipment.code_folder, afresh=True):
            batch: Batch = pickle.loads(shipment.batch)
            same = has_its_code(batch.setup.spec)
    except Exception as error:
        raise UnsendableError(describe(error)) from error
    if not same:
        raise UnsendableError("its code or settings are not those that the runs were planned with")
    return batch


def _copied(windows: Windows, source: Path, ask: Ask) -> Windows:
    def write(path: Path) -> dict[str, Any]:
        with path.open("wb") as file:
            while piece := ask(source, file.tell()):
                file.write(piece)
        return {}

    samples, _ = Entry.of("copies", [source.parent.name, windows.identity], write).load()
    return replace(windows, samples=samples)


def _is_kept(batch: Batch) -> bool:
    keys = {job.key for job in batch.jobs}
    for parcel in waiting_entries():
        with suppress(StoreError):  # Another run's, which cannot be read.
            record = parcel.read()
            if record and record.status == "FINISHED" and record.tags.get(Tag.KEY) in keys:
                return True
    return False


def _portable(result: Result) -> Any:
    """A user's exception may not survive pickling, so only its text and traceback travel."""
    if isinstance(result, Outcome):
        return {name: value for name, value in vars(result).items() if name != "job"}
    if not isinstance(result, Exception):
        return result
    error: Exception = TrainingError(describe(result))
    with suppress(Exception):
        error = pickle.loads(pickle.dumps(result)) if isinstance(result, CortallyError) else error
    error.add_note("On the worker:\n" + "".join(traceback.format_exception(result)))
    return error
