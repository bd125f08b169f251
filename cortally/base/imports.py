"""Imports of large libraries, and of packages that only an extra installs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from cortally.base.errors import InputError, describe


@contextmanager
def collector_paused() -> Iterator[None]:
    """Keep Python's search for cycles from work that makes many objects and no garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def lacks_extra(what: str, package: str, extra: str) -> str:
    """Say that ``what`` cannot work without ``package``, and how to get it."""
    return f"{what} needs {package}, of the extra {extra!r}. Run: pip install 'cortally[{extra}]'"


def require(module: str, extra: str, what: str) -> ModuleType:
    """Import a module of an extra, which ``what`` needs."""
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError as error:
        is_absent = isinstance(error, ModuleNotFoundError) and error.name in (module, package)
        cause = "" if is_absent else f"{package} is broken ({describe(error)}). "
        raise InputError(cause + lacks_extra(what, package, extra)) from error
