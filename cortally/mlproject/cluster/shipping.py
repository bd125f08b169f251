"""What travels to a worker and back. A worker refuses what would not give the planned run."""

import os
import pickle
import socket
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from cortally.base.atomic import drafted
from cortally.base.errors import CortallyError, InputError, StoreError, TrainingError, describe
from cortally.base.folders import cache_folder, file_lock, make_folder, restrict
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes
from cortally.base.terminal import collect_lines
from cortally.catalog.own.importing import importing_from
from cortally.mlproject.batches import Batch, attempt
from cortally.mlproject.cluster.resources import embedded_store_error
from cortally.mlproject.data.cache import writing_cache
from cortally.mlproject.devices import named_device, on_device
from cortally.mlproject.jobs import Context, Outcome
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
    """A pickled batch, and all else that its runs need.

    ``files`` has the size and time of each file that its work may fetch, and ``context`` the
    fields of the command's :class:`Context` besides its store.
    """

    batch: bytes
    cache: Path
    files: Mapping[Path, tuple[int, int]]
    code_folders: Sequence[Path]
    uri: str
    experiment: str
    replaced: Mapping[str, Sequence[str]]
    context: Mapping[str, Any]
    is_local: bool
    host: str = field(default_factory=socket.gethostname)
    device: str | None = field(default_factory=named_device)


@dataclass(frozen=True)
class Receipt:
    """A result for each of a batch's keys, and what was said and warned of.

    Outcomes lack their jobs. ``is_kept`` says that the store was away, so that a result is still
    on the worker's machine.
    """

    results: dict[str, Any]
    lines: list[str]
    notes: list[str]
    is_kept: bool


def pack(batch: Batch, context: Context, *, is_local: bool) -> bytes:
    """Return a shipment as bytes, which the scheduler passes on without reading."""
    work, store = batch.work, context.store
    try:
        with _importing_from(work.code_folders):
            pickled = cloudpickle.dumps(batch)
    except Exception as error:  # A user's object can raise anything.
        raise UnsendableError(describe(error)) from error
    shipment = Shipment(
        batch=pickled,
        cache=cache_folder().absolute(),
        files={path: _stamp(path) for path in work.files},
        code_folders=work.code_folders,
        uri=store.uri,
        experiment=store.experiment,
        replaced={job.key: store.replaced.get(job.key, ()) for job in batch.jobs},
        context={name: value for name, value in vars(context).items() if name != "store"},
        is_local=is_local,
    )
    return pickle.dumps(shipment)


def fulfil(packed: bytes, own_cache: Path, ask: Ask) -> bytes:
    """Try the shipment's batch in this process, and return a receipt."""
    shipment: Shipment = pickle.loads(packed)
    if sqlite_file(shipment.uri) and shipment.host != socket.gethostname():
        raise embedded_store_error()
    cached = [path for path in shipment.files if path.is_relative_to(shipment.cache)]
    is_shared = all(os.access(path, os.R_OK) for path in cached or [shipment.cache])
    os.environ["CORTALLY_CACHE"] = str(shipment.cache if is_shared else own_cache)
    batch = _unpack(shipment)
    batch.work.arrive(partial(_fetch, stamps=shipment.files, ask=ask))
    device = on_device(shipment.device) if batch.work.uses_device else nullcontext()
    with device, collect_lines() as lines, collect_notes(quiet=True) as notes:
        store = replace(_await_store(shipment), replaced=shipment.replaced)
        try:
            if not shipment.is_local:
                batch.work.check_memory()
        except MemoryError as error:
            results = dict.fromkeys(batch.keys, error)
        else:
            results = dict(attempt(batch, Context(store, **shipment.context)))
    portable = {key: _portable(result) for key, result in results.items()}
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


@contextmanager
def _importing_from(folders: Sequence[Path], *, afresh: bool = False) -> Iterator[None]:
    with ExitStack() as stack:
        for folder in folders:
            stack.enter_context(importing_from(folder, afresh=afresh))
        yield


def _unpack(shipment: Shipment) -> Batch:
    try:
        with _importing_from(shipment.code_folders, afresh=True):
            batch: Batch = pickle.loads(shipment.batch)
            is_as_planned = batch.work.has_its_code()
    except Exception as error:
        raise UnsendableError(describe(error)) from error
    if not is_as_planned:
        raise UnsendableError("its code or settings are not those that the runs were planned with")
    return batch


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _fetch(path: Path, stamps: Mapping[Path, tuple[int, int]], ask: Ask) -> Path:
    """A worker that does not see the command's very file keeps a copy in its cache."""
    if os.access(path, os.R_OK) and _stamp(path) == stamps[path]:
        return path
    folder = cache_folder().absolute() / "copies" / hash_json([str(path), *stamps[path]])
    copy = folder / path.name
    with writing_cache(), file_lock(folder.with_suffix(".lock")):
        if not copy.exists() or copy.stat().st_size != stamps[path][0]:
            make_folder(folder)
            draft = folder.with_suffix(".part")
            with drafted(copy, draft=draft, durable=True), draft.open("wb") as file:
                restrict(draft)
                while piece := ask(path, file.tell()):
                    file.write(piece)
    return copy


def _is_kept(batch: Batch) -> bool:
    for entry in waiting_entries():
        with suppress(StoreError):  # Another run's, which cannot be read.
            record = entry.read()
            if record and record.status == "FINISHED" and record.tags.get(Tag.KEY) in batch.keys:
                return True
    return False


def _portable(result: Any) -> Any:
    """A user's exception may not survive pickling, so only its text and traceback travel."""
    if isinstance(result, Outcome):
        return replace(result, job=None)
    if not isinstance(result, Exception):
        return result
    error: Exception = TrainingError(describe(result))
    with suppress(Exception):
        error = pickle.loads(pickle.dumps(result)) if isinstance(result, CortallyError) else error
    error.add_note("On the worker:\n" + "".join(traceback.format_exception(result)))
    return error
