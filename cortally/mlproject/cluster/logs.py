"""Where workers and SLURM jobs write what they print."""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from cortally.base.folders import cache_folder, make_folder

_KEPT_S = 30 * 24 * 3600
# The cache may be a folder in which the user keeps logs too.
_PREFIX = "cortally-"


def log_folder() -> Path:
    """Make a folder in the cache that only its owner reads, and remove those unused for a month."""
    root = make_folder(cache_folder().absolute() / "logs")
    for folder in root.glob(f"{_PREFIX}{'[0-9]' * 8}-{'[0-9]' * 6}-*"):
        with suppress(OSError):
            last = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            if time.time() - last > _KEPT_S:
                shutil.rmtree(folder)
    return Path(tempfile.mkdtemp(prefix=time.strftime(f"{_PREFIX}%Y%m%d-%H%M%S-"), dir=root))
