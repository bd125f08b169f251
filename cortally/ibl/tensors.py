"""One safetensors file, read with NumPy alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, deserialize, safe_open

from cortally.base.errors import InputError
from cortally.base.phrases import listing

MAX_BYTES = 2 * 2**30
_TYPES = {"BOOL": "?", "BF16": "<u2", "F16": "<f2", "F32": "<f4", "F64": "<f8"} | {
    f"{kind.upper()}{8 * size}": f"<{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)
}


@dataclass(frozen=True)
class Tensors:
    """A file's header and tensors. Errors call the file ``name``."""

    name: str
    header: dict[str, str]
    stored: dict[str, dict[str, Any]]

    def __getitem__(self, key: str) -> np.ndarray:
        if key not in self.stored:
            names = listing(repr(name[:40]) for name in sorted(self.stored)) or "none"
            raise InputError(f"{self.name} has no tensor {key!r}, only {names}. Add it.")
        tensor = self.stored[key]
        kind = tensor["dtype"]
        if kind not in _TYPES:
            raise InputError(f"{self.name} stores {key!r} as {kind}. Save it as float32.")
        array = np.frombuffer(tensor["data"], _TYPES[kind]).reshape(tensor["shape"])
        # NumPy has no bfloat16, which is the upper half of a float32.
        return (array.astype("<u4") << 16).view("<f4") if kind == "BF16" else array


def read_header(path: Path, name: str) -> dict[str, str]:
    """Return a file's metadata, having checked that the file is whole."""
    with _explained(name):
        size = path.stat().st_size
        if size > MAX_BYTES:
            raise InputError(
                f"{name} has {size / 2**30:.1f} GiB, and the limit is {MAX_BYTES / 2**30:g}. "
                "Check that it is the right file, or save it as float16."
            )
        if not path.is_file():
            raise InputError(f"{name} is not a regular file. Put the file itself there.")
        path.open("rb").close()  # safetensors reports any refusal as an absent file.
        with safe_open(path, framework="np") as file:
            return file.metadata() or {}


def read_tensors(path: Path, name: str) -> Tensors:
    """Read a whole file."""
    header = read_header(path, name)
    with _explained(name):
        return Tensors(name, header, dict(deserialize(path.read_bytes())))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the path.") from error
    except SafetensorError as error:
        cause = str(error).removeprefix("Error while deserializing header: ")[:100]
        raise InputError(
            f"{name} is damaged, or is not safetensors ({cause}). Write or copy it again."
        ) from error
