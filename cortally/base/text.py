"""Text files in the encodings that editors and spreadsheets write."""

from pathlib import Path

import charset_normalizer

from cortally.base.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_bytes(path: Path, *, max_bytes: int) -> bytes:
    """Read a whole file, refusing one that is absent or larger than ``max_bytes``."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            # A read reserves all that it asks for. Only a pipe, which has no size, needs more.
            content = b"" if size > max_bytes else file.read(size + 1)
            if len(content) > size:
                content += file.read(max_bytes - size)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if max(size, len(content)) > max_bytes:
        raise InputError(
            f"{path} is larger than the limit of {max_bytes / 2**20:g} MiB for this kind of "
            "file. Check that it is the right file."
        )
    return content


def read_text(path: Path, *, max_bytes: int) -> str:
    """Read UTF-8, Windows-1252, or UTF-16 with its byte order mark, with any line ends."""
    return decode(read_bytes(path, max_bytes=max_bytes), str(path))


def decode(content: bytes, where: str) -> str:
    """Decode a file's content as :func:`read_text` does. ``where`` names the file in errors."""
    # Tables are not prose. Given a sample to judge, the library takes UTF-8 that has many symbols
    # for Windows-1252. Given one byte, it takes the first encoding in which the file is valid.
    match = charset_normalizer.from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=1e9,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{where} is not a text file. Save it as UTF-8 text.")
    return str(match).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
