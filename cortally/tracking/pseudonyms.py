"""Stable stand-ins for the subject and recording names of a user's own loop."""

import hashlib
import hmac
import os
import secrets
from functools import cache

from filelock import FileLock

from cortally.base.folders import config_folder


def pseudonyms(prefix: str, names: list[str]) -> list[str]:
    """Replace each name by a keyed hash; without the key, guessing names reveals nothing."""
    key = _key()
    coded = {name: hmac.digest(key, name.encode(), "sha256").hex()[:12] for name in set(names)}
    return [f"{prefix}-{coded[name]}" for name in names]


def key_fingerprint() -> str:
    """Return a text that differs between keys, so that colleagues can be told to share one."""
    return _stretched(_key())


@cache
def _stretched(key: bytes) -> str:
    """Trying a guessed key against this costs far more than against a pseudonym."""
    digest = hashlib.scrypt(key, salt=b"cortally pseudonym key", n=2**14, r=8, p=1, dklen=4)
    return digest.hex()


def _key() -> bytes:
    return (os.environ.get("CORTALLY_PSEUDONYM_KEY") or _users_key()).encode()


def _users_key() -> str:
    path = config_folder() / "pseudonym.key"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(secrets.token_hex(32))
        return path.read_text().strip()
