"""Stable stand-ins for the subject and recording names of a user's own loop."""

import hmac
import os
import secrets

from filelock import FileLock

from cortally.base.folders import config_folder


def pseudonyms(prefix: str, names: list[str]) -> list[str]:
    """Replace each name by a keyed hash; without the key, guessing names reveals nothing."""
    key = (os.environ.get("CORTALLY_PSEUDONYM_KEY") or _own_key()).encode()
    coded = {name: hmac.digest(key, name.encode(), "sha256").hex()[:12] for name in set(names)}
    return [f"{prefix}-{coded[name]}" for name in names]


def _own_key() -> str:
    path = config_folder() / "pseudonym.key"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(secrets.token_hex(32))
        return path.read_text().strip()
