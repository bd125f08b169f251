"""What installed packages add by the entry points ``cortally.models``, ``.tasks`` and so on.

Names are listed without importing anything, and a plugin is imported when it is first used.
"""

import re
import sys
from collections.abc import Collection
from functools import cache
from importlib.metadata import Distribution, EntryPoint, entry_points
from typing import Any, Literal

from cortally.base.errors import InputError, describe
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing

What = Literal["model", "task", "suite", "benchmark", "metric", "source", "analysis"]

GROUPS: dict[What, str] = {
    "model": "cortally.models",
    "task": "cortally.tasks",
    "suite": "cortally.suites",
    "benchmark": "cortally.benchmarks",
    "metric": "cortally.metrics",
    "source": "cortally.sources",
    "analysis": "cortally.analyses",
}
_IMPORTABLE = re.compile(r"(?!__editable__)\w+(\.py)?")


def plugin_names(what: What) -> list[str]:
    """Return the names that packages add."""
    return sorted(_entries(what))


def origin(what: What, name: str) -> str:
    """Return the packages that add this name, with their versions."""
    packages = (entry.dist for entry in _entries(what).get(name, []))
    return listing(sorted(f"{dist.name} {dist.version}" for dist in packages if dist))


def package_hashes(what: What, name: str) -> list[str]:
    """Return a hash of each package that adds this name. Nothing is imported.

    The hash of a function follows only its own module, and a plugin may use its package's other
    modules and data.
    """
    return [_hash_package(entry.dist) for entry in _entries(what).get(name, []) if entry.dist]


@cache
def _hash_package(package: Distribution) -> str:
    """Scripts, metadata and the links of an editable install differ from machine to machine."""
    files = {
        file.as_posix(): file.hash.value
        for file in package.files or ()
        if file.hash and _IMPORTABLE.fullmatch(file.parts[0])
    }
    return hash_json([package.version, sorted(files.items())])


def load_plugin(what: What, name: str) -> Any:
    """Import the object of an entry point."""
    entry, *others = _entries(what)[name]
    if others:
        article = "an" if what == "analysis" else "a"
        raise InputError(
            f"Several packages add {article} {what} called {name!r}: {origin(what, name)}. "
            "Uninstall or rename all but one."
        )
    try:
        return entry.load()
    except (Exception, SystemExit) as error:  # A plugin can raise anything.
        raise broken(what, name, describe(error)) from error


def plugin_reference(what: What, name: str) -> str:
    """Return the ``module:name`` of an entry point."""
    entry = _entries(what)[name][0]
    return f"{entry.module}:{entry.attr}"


def broken(what: What, name: str, cause: str) -> InputError:
    """Return the error for a plugin that cannot be used."""
    return InputError(
        f"The {what} {name!r} of the package {origin(what, name)} cannot be loaded: "
        f"{cause.rstrip('.')}. Repair or uninstall that package."
    )


def warn_of_clashes(what: What, built_in: Collection[str]) -> None:
    """Say which plugins have one of these built-in names, and so are never used."""
    for name in sorted(_entries(what).keys() & set(built_in)):
        warn(
            f"The {what} {name!r} of the package {origin(what, name)} is ignored, since a built-in "
            "one has that name. Rename its entry point."
        )


def _entries(what: What) -> dict[str, list[EntryPoint]]:
    return _scan(tuple(sys.path)).get(GROUPS[what], {})


@cache
def _scan(search_path: tuple[str, ...]) -> dict[str, dict[str, list[EntryPoint]]]:
    every = entry_points()
    groups: dict[str, dict[str, list[EntryPoint]]] = {}
    for group in GROUPS.values():
        for entry in every.select(group=group):
            groups.setdefault(group, {}).setdefault(entry.name, []).append(entry)
    return groups
