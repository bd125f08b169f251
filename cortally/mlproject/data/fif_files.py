"""What a FIF file holds, and the pieces in which a long recording is saved."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cortally.base.errors import RecordingError


class FifFile(NamedTuple):
    """The kinds of block in a FIF file, and the piece that it says comes next."""

    blocks: set[int]
    next_piece: Path | None


def is_fif(path: Path) -> bool:
    """Whether its name is that of a FIF file."""
    return path.name.lower().endswith((".fif", ".fif.gz"))


def open_fif(path: Path) -> FifFile:
    """Read a file's directory of tags, and none of its samples."""
    from mne._fiff.open import _get_next_fname, fiff_open

    file, tree, _ = fiff_open(path, verbose="error")
    with file:
        next_piece = _get_next_fname(file, path, tree)
    blocks, nodes = set(), [tree]
    while nodes:
        node = nodes.pop()
        blocks.add(int(node["block"]))
        nodes += node["children"]
    return FifFile(blocks, next_piece)


def pieces(first: Path) -> list[Path]:
    """Return ``first`` and the later pieces that MNE reads with it."""
    chain = [first]
    while following := open_fif(chain[-1]).next_piece:
        if following in chain or not following.exists():
            raise RecordingError(
                f"it was saved in pieces, and the piece after {chain[-1].name}, which was called "
                f"{following.name}, is missing. Put all pieces in one folder, under the names "
                "that they were saved with."
            )
        chain.append(following)
    return chain


def later_pieces(paths: Iterable[Path]) -> dict[Path, Path]:
    """Map each of ``paths`` that is a later piece of a split FIF file to its first piece.

    Reading the first piece reads all of them. It need not be among ``paths`` itself.
    """
    fifs = {path: path.parent.resolve() / path.name for path in paths if is_fif(path)}
    previous: dict[Path, Path] = {}
    for folder in {path.parent for path in fifs.values() if path.parent.is_dir()}:
        neighbours = sorted(filter(is_fif, folder.iterdir()))
        for neighbour in neighbours if len(neighbours) > 1 else ():
            with suppress(Exception):  # A file that cannot be read is refused when it is used.
                if following := open_fif(neighbour).next_piece:
                    previous.setdefault(following, neighbour)
    firsts = {}
    for path, absolute in fifs.items():
        chain = [absolute]
        while chain[-1] in previous and previous[chain[-1]] not in chain:
            chain.append(previous[chain[-1]])
        if chain[-1] not in previous and len(chain) > 1:
            firsts[path] = path.with_name(chain[-1].name)
    return firsts
