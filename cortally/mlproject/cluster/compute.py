"""Where a sweep's runs are trained."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from cortally.base.errors import InputError
from cortally.catalog.settings import Spec, as_list
from cortally.catalog.yaml_files import read_spec
from cortally.tracking.connection import sqlite_file

MAX_WORKERS = 1000
_WORKERS = "CORTALLY_WORKERS"
_ADDRESS = re.compile(r"((tcp|tls|ws|wss)://)?(\[[\da-fA-F:.]+\]|[\w.-]+):\d{1,5}")


def _like(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"write it as {example}")
        return text

    return AfterValidator(check)


Word = Annotated[str, _like(r"[\w.,:+-]+", "one word")]
Line = Annotated[str, _like(r"[^\r\n]+", "a list of single lines")]
Lines = Annotated[tuple[Line, ...], BeforeValidator(as_list)]
Size = Annotated[str, _like(r"\d+[MGT]", "500M, 32G or 1T")]
Walltime = Annotated[str, _like(r"(\d+-)?\d+:\d\d:\d\d", "04:00:00, or with days as 2-00:00:00")]


class SlurmJob(Spec):
    """What one job asks for. ``directives`` are further options of ``sbatch``."""

    queue: Word | None = None
    walltime: Walltime = "04:00:00"
    cores: Annotated[int, Field(ge=1)] = 1
    memory: Size = "8G"
    directives: Lines = ()


class SlurmSpec(SlurmJob):
    """The file of ``--slurm``: each worker's job, and with ``--detach`` the coordinator's."""

    jobs: Annotated[int, Field(ge=1, le=MAX_WORKERS)] = 4
    gpu: bool = False
    account: Word | None = None
    interface: Word | None = None
    prologue: Lines = ()
    coordinator: SlurmJob = SlurmJob()


@dataclass(frozen=True, kw_only=True)
class Compute:
    """Each field has its flag's name. One local worker is the command's own process."""

    workers: int | None = None
    runs_per_gpu: int = 1
    scheduler: str | None = None
    slurm: str | Path | None = None

    def __post_init__(self) -> None:
        for flag, count in (("--workers", self.workers), ("--runs-per-gpu", self.runs_per_gpu)):
            if count is not None and not (isinstance(count, int) and 1 <= count <= MAX_WORKERS):
                raise InputError(f"{flag} is a number from 1 to {MAX_WORKERS}; got {count}.")
        if self.scheduler and (self.slurm or self.workers):
            raise InputError("--scheduler has its own workers. Leave out --slurm and --workers.")
        if self.is_remote and self.runs_per_gpu > 1:
            raise InputError("--runs-per-gpu is for this machine. A cluster's worker has one run.")
        if self.scheduler and not _ADDRESS.fullmatch(self.scheduler):
            raise InputError(
                f"{self.scheduler!r} is no scheduler's address. Write it like tls://host:8786."
            )
        _ = self.slurm_spec if self.slurm else self.most_workers

    @property
    def is_remote(self) -> bool:
        """Whether the workers may be on other machines."""
        return bool(self.scheduler or self.slurm)

    @property
    def most_workers(self) -> int | None:
        """The limit on local workers that the user set, here or in the environment."""
        text = os.environ.get(_WORKERS)
        if text and not (text.isdecimal() and 1 <= int(text) <= MAX_WORKERS):
            raise InputError(f"{_WORKERS} is a number from 1 to {MAX_WORKERS}; got {text!r}.")
        return self.workers or (int(text) if text else None)

    @cached_property
    def slurm_spec(self) -> SlurmSpec:
        """The settings of ``--slurm``, in which ``--workers`` replaces ``jobs``."""
        spec = read_spec(Path(self.slurm or "").expanduser(), SlurmSpec, defaults={})
        return spec.model_copy(update={"jobs": self.workers or spec.jobs})

    def check_store(self, uri: str) -> None:
        """Refuse a store that SLURM's nodes cannot share."""
        if self.slurm and sqlite_file(uri):
            raise embedded_store_error()


def embedded_store_error() -> InputError:
    """SQLite's locks do not hold across machines."""
    return InputError(
        "Workers on other machines cannot share a SQLite store. Name a tracking server with "
        "--tracking-uri; 'cortally server up' starts one."
    )
