"""The software and machine that made a run."""

import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from cortally.base.hashing import hash_file, hash_json
from cortally.base.version import VERSION

_PACKAGES = "mlflow numpy scipy pandas scikit-learn torch braindecode mne pyriemann"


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
