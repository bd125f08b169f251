"""Keeps the state of a training on disk. The file is always one whole epoch's.

No lock is needed: processes that share a key train alike, and each replaces the file in one step.
"""

import inspect
import os
import time
import uuid
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from cortally.base.errors import describe
from cortally.base.folders import make_folder, restrict
from cortally.base.hashing import hash_file, hash_json
from cortally.base.notes import warn
from cortally.base.shortages import raise_if_shortage
from cortally.base.version import VERSION
from cortally.catalog import ModelSetup

_FORMAT = 3
_FILE = "state.pt"
# Saving may take this long, and beyond that this share of the time spent training.
_FREE_SECONDS, _SHARE = 0.25, 0.1
# Less work than this is not worth waiting for the disk.
_SECONDS_WORTH_A_SYNC = 10


def conditions(
    setup: ModelSetup, module: nn.Module, device: torch.device, precision: str
) -> dict[str, Any]:
    """Return what two halves of one training must share. A run's key holds little of it."""
    files = set()
    for kind in {base for part in module.modules() for base in type(part).__mro__}:
        if not kind.__module__.startswith("torch."):
            with suppress(TypeError, OSError):  # Built in, or typed at a prompt.
                files.add(Path(inspect.getfile(kind)))
    return {
        "version of cortally": [VERSION, _FORMAT],
        "configuration": hash_json(setup.identity()),
        "version of PyTorch": str(torch.__version__),
        "kind of device": device.type,
        "precision": precision,
        "version of the network's code": sorted(hash_file(f) for f in files if f.is_file()),
    }


@dataclass
class Snapshots:
    """One run's folder. ``seconds`` is the time that saving has taken."""

    folder: Path
    conditions: dict[str, Any]
    seconds: float = 0

    def __post_init__(self) -> None:
        self._opened = self._last_saved = time.perf_counter()
        self._warned = False

    def read(self) -> dict[str, Any] | None:
        """Return the saved state, unless there is none that this process can go on from."""
        try:
            with (self.folder / _FILE).open("rb") as file:
                # PyTorch writes checksums, but does not check them.
                if zipfile.ZipFile(file).testzip():
                    raise zipfile.BadZipFile
                file.seek(0)
                saved = torch.load(file, map_location="cpu", weights_only=True)
            changed = [k for k, v in self.conditions.items() if saved["conditions"].get(k) != v]
            state = saved["state"]
        except (FileNotFoundError, NotADirectoryError):
            return None
        except Exception as error:  # Damage shows as many kinds.
            raise_if_shortage(error, "resume an interrupted run")
            self.refuse("is damaged")
            return None
        if changed:
            self.refuse(f"was made with another {changed[0]}")
        return None if changed else state

    def refuse(self, reason: str) -> None:
        """Drop the saved state, and say why."""
        warn(f"The snapshot of an interrupted run {reason}, so its training starts again.")
        with suppress(OSError):
            (self.folder / _FILE).unlink()

    def save(self, state: Callable[[], dict[str, Any]]) -> None:
        """Replace the saved state, unless saving has had its share of the time."""
        start = time.perf_counter()
        if self.seconds > _FREE_SECONDS + _SHARE * (start - self._opened - self.seconds):
            return
        draft = self.folder / f"{uuid.uuid4().hex}.draft"
        try:
            make_folder(self.folder)
            with draft.open("wb") as file:
                torch.save({"conditions": self.conditions, "state": state()}, file)
                if start - self._last_saved > _SECONDS_WORTH_A_SYNC:
                    file.flush()
                    os.fsync(file.fileno())
            restrict(draft)
            draft.replace(self.folder / _FILE)
        except FileNotFoundError:
            pass  # Another process has finished this key, and removed the folder.
        except (OSError, RuntimeError) as error:  # PyTorch reports a full disk as the second.
            if not self._warned:
                warn(
                    f"Cannot save a snapshot in {self.folder}, so this run may not resume if it is "
                    f"killed. Free some space, or set CORTALLY_CACHE. {describe(error)}"
                )
            self._warned = True
        finally:
            with suppress(OSError):
                draft.unlink()
        self._last_saved = time.perf_counter()
        self.seconds += self._last_saved - start
