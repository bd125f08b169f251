"""The device on which PyTorch computes. The whole product asks :func:`current_device`.

The choice is kept in the environment, so that the processes which a command starts inherit it.
"""

import os
import socket
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any

from cortally.base.errors import InputError
from cortally.base.phrases import counted

if TYPE_CHECKING:
    import torch

_VARIABLE = "CORTALLY_DEVICE"
_is_remote = ContextVar("is_remote", default=False)


def named_device() -> str | None:
    """Return the name that the user gave, if any. It may be a device of another machine."""
    return os.environ.get(_VARIABLE) or None


@contextmanager
def on_device(name: Any, *, is_remote: bool = False) -> Iterator[None]:
    """Let the block compute on a ``torch.device`` or its name. None leaves the choice as it is.

    A device that cannot be used is refused at once. One that ``is_remote`` is meant for workers
    on other machines, so this process uses its CPU if it has no such device.
    """
    before, token = named_device(), _is_remote.set(is_remote)
    try:
        if name not in (None, ""):
            os.environ[_VARIABLE] = str(name)
        if named_device():
            current_device()
        yield
    finally:
        _is_remote.reset(token)
        os.environ.pop(_VARIABLE, None)
        if before:
            os.environ[_VARIABLE] = before


def current_device() -> "torch.device":
    """Return the named device. The default is CUDA if it is present, and else the CPU."""
    import torch

    name = named_device()
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = _parsed(name)
    try:
        _try_out(device)
    except Exception as error:  # Each backend has its own kinds.
        if _is_remote.get():
            return torch.device("cpu")
        cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise InputError(
            f"The device {name} cannot be used on {socket.gethostname()}: {cause}. Name another "
            f"with `device` or {_VARIABLE}, or use a machine and a build of PyTorch that have it."
        ) from error
    return device


def made_current(device: "torch.device") -> AbstractContextManager[object]:
    """Return a context in which calls that name no device, such as for seeds, mean this one."""
    backend = backend_of(device)
    has_several = device.index is not None and hasattr(backend, "device")
    return backend.device(device) if has_several else nullcontext()


def backend_of(device: "torch.device") -> Any:
    """Return the module of this kind of device, such as ``torch.cuda``, or else None."""
    import torch

    return getattr(torch, device.type, None)


def has_float64(device: "torch.device") -> bool:
    """Whether that is certain. Apple's GPUs and some of Intel's lack it."""
    return device.type in ("cpu", "cuda")


def _parsed(name: str) -> "torch.device":
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            device = torch.device(name)
    except RuntimeError:
        device = None
    # PyTorch keeps the number in one byte, and so may read cuda:256 as cuda:0.
    if device is None or str(device) != name:
        raise InputError(
            f"PyTorch knows no device {name!r}. Give `device` or {_VARIABLE} a name such as cpu, "
            "cuda, cuda:1, mps or xpu."
        )
    return torch.device("cpu") if device.type == "cpu" else device


@cache
def _try_out(device: "torch.device") -> None:
    import torch

    backend = backend_of(device)
    count = backend.device_count() if hasattr(backend, "device_count") else None
    if count is not None and count <= (device.index or 0):
        numbered = ", numbered from 0" if count else ""
        raise LookupError(f"PyTorch finds {counted(count, f'{device.type} device')}{numbered}")
    torch.ones(1, device=device).cpu()
