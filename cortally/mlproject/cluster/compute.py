"""What SLURM is asked for."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from cortally.base.errors import InputError
from cortally.catalog.settings import Spec, as_list
from cortally.mlproject.options import MAX_WORKERS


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


def embedded_store_error() -> InputError:
    """SQLite's locks do not hold across machines."""
    return InputError(
        "Workers on other machines cannot share a SQLite store. Name a tracking server with "
        "`tracking_uri`; 'cortally server up' starts one."
    )
