"""Text files in the encodings that editors and spreadsheets write."""

import codecs
from pathlib import Path

from cortally.base.errors import InputError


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
    """Read UTF-8, UTF-16 or Windows-1252 text, with or without a BOM, with any line ends."""
    return decode(read_bytes(path, max_bytes=max_bytes), str(path))


def decode(content: bytes, where: str) -> str:
    """Decode a file's content as :func:`read_text` does. ``where`` names the file in errors."""
    for encoding in _encodings(content):
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{where} is not a text file. Save it as UTF-8 text.")


def _encodings(content: bytes) -> tuple[str, ...]:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return ("utf-32",)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ("utf-16",)
    start = content[:200]
    if start.count(0) > len(start) // 4:
        return ("utf-16-le",) if start[1::2].count(0) > start[::2].count(0) else ("utf-16-be",)
    return ("utf-8", "cp1252")
