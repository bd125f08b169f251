"""The software and machine that made a run, and the libraries that define its model."""

import platform
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from cortally.base.hashing import hash_file, hash_json
from cortally.base.version import VERSION
from cortally.catalog.fixes import FIXES
from cortally.tracking.schema import Tag

NO_LIBRARY = "none"
_PACKAGES = "mlflow numpy scipy pandas scikit-learn torch braindecode mne moabb pyriemann"
# A key knows these by name alone. The code of any other library is hashed into it.
_DISTRIBUTIONS = {
    "braindecode": "braindecode",
    "mne": "mne",
    "pyriemann": "pyriemann",
    "sklearn": "scikit-learn",
    "torch": "torch",
}
_BUILT_ON = {
    "cortally.mlproject.models.chance": {"braindecode"},
    "cortally.mlproject.models.dummy": set[str](),
    "cortally.mlproject.models.foundation.encoders": {"braindecode"},
    "cortally.mlproject.models.handcrafted": {"pyriemann", "sklearn"},
    "cortally.mlproject.models.lagged_ridge": set[str](),
}


@cache
def describe_environment() -> dict[str, Any]:
    """Return versions, and the path and hash of the cortally code that really ran."""
    source = Path(__file__).parents[1]
    packages = {"cortally": VERSION}
    for name in _PACKAGES.split():
        with suppress(PackageNotFoundError):
            packages[name] = version(name)
    return {
        "python": platform.python_version(),
        "platform": platform.platform(),
        "packages": packages,
        "source_path": str(source),
        "source_hash": hash_json([hash_file(path) for path in sorted(source.rglob("*.py"))]),
    }


def known_fixes_tag() -> dict[Tag, str | None]:
    """Return the tag that says how many fixes of scores this cortally has."""
    return {Tag.FIXES_KNOWN: str(len(FIXES)) if FIXES else None}


def defining_libraries(factory: str, kind: str, used: Collection[str] = ()) -> list[str]:
    """Name the distributions that define a model. ``used`` are the modules that its code uses."""
    module = factory.partition(":")[0]
    modules = _BUILT_ON.get(module)
    if modules is None:
        modules = {module.partition(".")[0], *used} & _DISTRIBUTIONS.keys()
        modules = modules or {"sklearn" if kind == "estimator" else "torch"}
    if "braindecode" in modules:  # PyTorch runs such a network, and does not define it.
        modules = modules - {"torch"}
    return sorted(_DISTRIBUTIONS[name] for name in modules)


def minor_versions(libraries: Iterable[str], environment: Mapping[str, Any]) -> str:
    """Return text such as ``pyriemann 0.12, scikit-learn 1.9``, which no patch release changes."""
    packages = environment.get("packages", {})
    parts = []
    for name in libraries:
        if name in packages:
            minor = ".".join(str(packages[name]).split(".")[:2])
            parts.append(f"{name} {minor}")
    return ", ".join(parts) or NO_LIBRARY


def library_names(versions: str) -> list[str]:
    """Return the libraries that a text of :func:`minor_versions` names."""
    return [part.partition(" ")[0] for part in versions.split(", ") if part not in ("", NO_LIBRARY)]
