"""How weights are spelt: as MLflow's ``models:/`` URIs, and as the names of a benchmark's rows."""

import re
from typing import NamedTuple

from cortally.base.errors import InputError

MODELS = "models:/"
LATEST = "latest"
_MAX_LETTERS = 1024
# A registered name may hold anything but '/' and ':', so also '@', '+' and spaces.
_URI = re.compile(
    r"models:/(?:(?P<name>[^/:]+)(?:/(?P<version>[0-9]{1,9}|(?i:latest))|@(?P<alias>[\w-]+))"
    r"|(?P<model_id>m-[\w-]+))/?(?P<variant>\+[^/]+)?"
)
_ROW = re.compile(
    r"(?P<family>[^@]+@[\w.=-]+)(?P<mark>(?:~[0-9a-f]{8})?)(?::[0-9]+)?(?P<variant>(?:[+ ].*)?)"
)


class ModelUri(NamedTuple):
    """A registered model's ``name`` with a ``version`` or an ``alias``, or a logged model's ID.

    ``variant`` is what follows it to choose among its rows, such as ``+linear_probe_mean``.
    """

    name: str | None = None
    version: int | None = None
    alias: str | None = None
    model_id: str | None = None
    variant: str = ""

    def __str__(self) -> str:
        if self.alias:
            return f"{MODELS}{self.name}@{self.alias}"
        return f"{MODELS}{self.name}/{self.version}" if self.name else f"{MODELS}{self.model_id}"


def is_model_uri(name: object) -> bool:
    """Whether a model is named by a ``models:/`` URI."""
    return isinstance(name, str) and name.startswith(MODELS)


def parse_model_uri(text: str) -> ModelUri:
    """Read a URI. ``NAME/latest`` is the alias ``latest``, as it is for MLflow."""
    match = _URI.fullmatch(text) if len(text) <= _MAX_LETTERS else None
    if not match:
        raise InputError(
            f"{text[:200]} is not of the form models:/NAME/VERSION, models:/NAME@ALIAS or "
            "models:/MODEL_ID. Correct it."
        )
    number, alias = match["version"], match["alias"]
    if (number or alias or "").lower() == LATEST:
        number, alias = None, LATEST
    version = int(number) if number else None
    return ModelUri(match["name"], version, alias, match["model_id"], match["variant"] or "")


def checkpoint_of(row: str) -> str | None:
    """Return ``MODEL@FAMILY:STEP`` of a checkpoint's row, or None for any other name."""
    match = _ROW.fullmatch(row)
    return row[: match.start("variant")] if match else None


def variant_of(row: str) -> str:
    """Return what follows the weights in a row's name: its adaptation, layer and settings."""
    match = _ROW.fullmatch(row) or re.search(r"(?P<variant>(?:\+| \().*)", row)
    return match["variant"] if match else ""


def marked(row: str, sha256: str) -> str:
    """Put the start of a hash before a checkpoint's step, to tell it from others of its name."""
    match = _ROW.fullmatch(row)
    return f"{match['family']}~{sha256[:8]}{row[match.end('mark') :]}" if match else row


def unmarked(row: str) -> str:
    """Return the name that a row's runs are filed under, which depends on no other row."""
    match = _ROW.fullmatch(row)
    return match["family"] + row[match.end("mark") :] if match else row
