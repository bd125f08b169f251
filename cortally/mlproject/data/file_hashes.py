"""Hashes of large files, remembered for as long as the file system says that they are unchanged."""

import time
from contextlib import suppress
from pathlib import Path

from cortally.base.atomic import replacing
from cortally.base.folders import cache_folder
from cortally.base.hashing import hash_file, hash_json

_MIN_BYTES = 2**20
# A file this fresh could be changed again without its timestamps moving.
_MIN_AGE_NS = 5 * 10**9
_N_DIGITS = 64


def content_of(path: Path) -> str:
    """Return the SHA-256 of a file's bytes."""
    status = path.stat()
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    if status.st_size < _MIN_BYTES or time.time_ns() - changed < _MIN_AGE_NS:
        return hash_file(path)
    state = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    memo = cache_folder() / "hashes" / hash_json([str(path.resolve()), state])
    with suppress(OSError, ValueError):
        if len(known := memo.read_text(encoding="ascii")) == _N_DIGITS and known.isalnum():
            return known
    content = hash_file(path)
    with suppress(OSError), replacing(memo) as file:
        file.write(content.encode())
    return content
