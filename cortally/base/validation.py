"""Settings checked by pydantic, and its faults in the words of cortally's errors."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from cortally.base.errors import InputError
from cortally.base.phrases import unknown

Model = TypeVar("Model", bound=BaseModel)


def checked(kind: type[Model], values: Mapping[str, Any], what: str) -> Model:
    """Check keyword arguments, and name the first that is wrong. ``what`` is the word for one."""
    for name in values:
        if name not in kind.model_fields:
            raise InputError(unknown(what, str(name), kind.model_fields))
    try:
        return kind.model_validate(dict(values))
    except ValidationError as error:
        fault = error.errors()[0]
        where = fault["loc"][0] if fault["loc"] else f"In the {what}s"
        raise InputError(f"{where}: {fault_text(fault)}.") from None


def fault_text(fault: ErrorDetails) -> str:
    """Say what is wrong, without its place or a full stop. It quotes the value, so no secret."""
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    is_whole = isinstance(fault["input"], dict | list)
    return message if is_whole else f"{message} (got {fault['input']!r:.200})"
