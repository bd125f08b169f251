"""Reads what ``torch.export.save`` writes, as JSON and raw bytes.

``torch.export.load`` is never called. It unpickles objects, evaluates an archive's expressions and
guards as Python, and loads its compiled libraries.
"""

import io
import json
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cortally.base.errors import InputError, describe
from cortally.base.shortages import raise_if_shortage

MAX_JSON_BYTES = 2**26
MAX_TENSOR_BYTES = 2**34
# The numbers of the archive's schema.
DTYPES = {
    1: torch.uint8,
    2: torch.int8,
    3: torch.int16,
    4: torch.int32,
    5: torch.int64,
    6: torch.float16,
    7: torch.float32,
    8: torch.float64,
    10: torch.complex64,
    11: torch.complex128,
    12: torch.bool,
    13: torch.bfloat16,
    28: torch.uint16,
    29: torch.float8_e4m3fn,
    30: torch.float8_e5m2,
    34: torch.uint32,
    35: torch.uint64,
}
_MARK, _GRAPH = "archive_format", "models/model.json"
_FIRST_GRAPH = "serialized_exported_program.json"
# Up to PyTorch 2.8, all tensors of a kind are one file of ``torch.save``.
_EARLIER = {
    "weights": ("data/weights/model.pt", "serialized_state_dict.pt", "serialized_state_dict.json"),
    "constants": (
        "data/constants/model.pt",
        "serialized_constants.pt",
        "serialized_constants.json",
    ),
}


@dataclass(frozen=True)
class Archive:
    """An exported program.

    Attributes
    ----------
    program : dict
        Its graph and signature, as they are written.
    state : dict
        The module's ``state_dict``. Tied tensors are one object.
    constants : dict
        The non-persistent buffers and plain tensors that its graph reads.
    """

    program: dict[str, Any]
    state: dict[str, Tensor]
    constants: dict[str, Tensor]


def is_archive(path: Path) -> bool:
    """Whether the file is an exported program, whatever it is called."""
    try:
        with zipfile.ZipFile(path) as file:
            return _root(file) is not None
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


def read_archive(path: Path, what: str) -> Archive:
    """Return an archive's graph and its tensors, which are put on the CPU."""
    with _explained(what), zipfile.ZipFile(path) as file:
        records = _Records(file)
        graph = records.first(_GRAPH, _FIRST_GRAPH)
        if not graph:
            raise ValueError("it has no exported program called 'model', as if it were compiled")
        return Archive(
            records.json(graph), records.tensors("weights"), records.tensors("constants")
        )


def read_constants(path: Path, what: str) -> dict[str, Tensor]:
    """Return only the tensors that are no part of an archive's state."""
    with _explained(what), zipfile.ZipFile(path) as file:
        return _Records(file).tensors("constants")


class _Records:
    """The files in an archive, by their names below its one folder."""

    def __init__(self, file: zipfile.ZipFile) -> None:
        root = _root(file) or ""
        self.file = file
        self.infos = {info.filename.removeprefix(root): info for info in file.infolist()}
        self.n_bytes = 0
        _check_size(sum(info.file_size for info in file.infolist()))
        order = self.read("byteorder")[:6].decode() if "byteorder" in self.infos else sys.byteorder
        if order != sys.byteorder:
            raise ValueError("it was written with another byte order")

    def first(self, *names: str) -> str | None:
        return next((name for name in names if name in self.infos), None)

    def read(self, name: str) -> bytes:
        if name not in self.infos:
            raise ValueError(f"it lacks {name}")
        return self.file.read(self.infos[name])

    def json(self, name: str) -> Any:
        if name in self.infos and self.infos[name].file_size > MAX_JSON_BYTES:
            raise ValueError(f"its {name} is over the limit of {MAX_JSON_BYTES >> 20} MiB")
        return json.loads(self.read(name))

    def tensors(self, kind: str) -> dict[str, Tensor]:
        earlier = self.first(*_EARLIER[kind])
        if earlier:
            saved = self._unpickled(earlier) if self.infos[earlier].file_size else {}
            return {name: value for name, value in saved.items() if isinstance(value, Tensor)}
        storages: dict[str, Tensor] = {}
        views: dict[str, Tensor] = {}
        tensors = {}
        for name, entry in self.json(f"data/{kind}/model_{kind}_config.json")["config"].items():
            record, about = f"data/{kind}/{entry['path_name']}", entry["tensor_meta"]
            if about is None:  # An object that is no tensor.
                continue
            if entry["use_pickle"]:
                tensors[name] = self._unpickled(record)
                continue
            if record not in storages:
                raw = bytearray(self.read(record))
                empty = torch.empty(0, dtype=torch.uint8)
                storages[record] = torch.frombuffer(raw, dtype=torch.uint8) if raw else empty
            place = json.dumps([record, about])
            if place not in views:
                views[place] = self._view(storages[record], about, name)
            tensors[name] = views[place]
        return tensors

    def _view(self, storage: Tensor, about: dict[str, Any], name: str) -> Tensor:
        sizes, strides = ([n["as_int"] for n in about[key]] for key in ("sizes", "strides"))
        if about["dtype"] not in DTYPES:
            raise ValueError(f"the numbers of {name} are of an unknown type")
        dtype = DTYPES[about["dtype"]]
        if 0 in sizes:
            return torch.empty(sizes, dtype=dtype)
        if not storage.numel():
            raise ValueError(f"it has no values for {name}, as if exported on the meta device")
        tensor = storage.view(dtype).as_strided(sizes, strides, about["storage_offset"]["as_int"])
        self.n_bytes += tensor.numel() * tensor.element_size()
        _check_size(self.n_bytes)
        return tensor.requires_grad_(about["requires_grad"])

    def _unpickled(self, name: str) -> Any:
        try:
            return torch.load(io.BytesIO(self.read(name)), "cpu", weights_only=True)
        except Exception as error:  # PyTorch's own message advises running the file's code.
            raise_if_shortage(error, f"read {name}")
            raise ValueError(f"its {name} holds more than plain tensors") from error


def _root(file: zipfile.ZipFile) -> str | None:
    marks = (name for name in file.namelist() if name.rpartition("/")[2] in (_MARK, _FIRST_GRAPH))
    mark = min(marks, key=len, default=None)
    return None if mark is None else mark[: mark.rfind("/") + 1]


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_TENSOR_BYTES:
        raise ValueError(f"its tensors are over the limit of {MAX_TENSOR_BYTES >> 30} GiB")


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Any part of a damaged archive can be of the wrong type.
        raise_if_shortage(error, f"read {what}")
        cause = str(error) if type(error) is ValueError else describe(error).split(". ")[0]
        raise InputError(
            f"Cannot read {what}: {cause.rstrip('.')}. If it is damaged, fetch it again. Else "
            "export the model again, or save its weights: torch.save(model.state_dict(), path)."
        ) from error
