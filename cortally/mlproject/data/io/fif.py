"""What a FIF file holds, and the pieces in which a long recording is saved."""

import warnings
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cortally.base.errors import RecordingError
from cortally.mlproject.data.recording import ReadingCaveat

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw

_TAG_BYTES = 16


class FifFile(NamedTuple):
    """The kinds of block in a FIF file, whether all of them end, and the piece that comes next."""

    blocks: set[int]
    is_closed: bool
    next_piece: Path | None


def is_fif(path: Path) -> bool:
    """Whether its name is that of a FIF file."""
    return path.name.lower().endswith((".fif", ".fif.gz"))


def read_fif(path: Path) -> "BaseRaw | BaseEpochs":
    """Read a recording or epochs, whatever the file is called, with all later pieces."""
    import mne
    from mne.io.constants import FIFF

    blocks, is_closed, next_piece = open_fif(path)
    if next_piece:
        is_closed = open_fif(pieces(path)[-1]).is_closed
    if FIFF.FIFFB_MNE_EPOCHS in blocks:
        signal = mne.read_epochs(path, proj=False)
    elif blocks & {FIFF.FIFFB_RAW_DATA, FIFF.FIFFB_CONTINUOUS_DATA, FIFF.FIFFB_IAS_RAW_DATA}:
        signal = mne.io.read_raw_fif(path, allow_maxshield="yes", preload=True)
    elif not is_closed:
        raise EOFError
    else:
        raise RecordingError(
            "it holds neither a continuous recording nor epochs. Leave it out with 'exclude'."
        )
    if not is_closed:
        warnings.warn("it has no proper end, so it may be cut short", RuntimeWarning, stacklevel=2)
    if signal.info.get("maxshield"):
        warnings.warn(
            "the MEG was recorded with active shielding (MaxShield) and has not been through "
            "MaxFilter, so the fields are distorted",
            ReadingCaveat,
            stacklevel=2,
        )
    return signal


def open_fif(path: Path) -> FifFile:
    """Read a file's directory of tags, and none of its samples."""
    from mne._fiff.open import _get_next_fname, fiff_open
    from mne.io.constants import FIFF

    file, tree, tags = fiff_open(path, verbose="error")
    with file:
        last = tags[-1]
        if last.kind != FIFF.FIFF_NOP and last.pos + _TAG_BYTES + last.size > file.seek(0, 2):
            raise EOFError
        next_piece = _get_next_fname(file, path, tree)
    blocks, nodes = set(), [tree]
    while nodes:
        node = nodes.pop()
        blocks.add(int(node["block"]))
        nodes += node["children"]
    kinds = Counter(int(tag.kind) for tag in tags)
    is_closed = kinds[FIFF.FIFF_BLOCK_START] == kinds[FIFF.FIFF_BLOCK_END] > 0
    return FifFile(blocks, is_closed, next_piece)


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
        if len(neighbours) == 1:
            continue
        for neighbour in neighbours:
            with suppress(Exception):  # A file that cannot be read is refused when it is used.
                following = open_fif(neighbour).next_piece
                if following:
                    previous.setdefault(following, neighbour)
    firsts = {}
    for path, absolute in fifs.items():
        chain = [absolute]
        while chain[-1] in previous and previous[chain[-1]] not in chain:
            chain.append(previous[chain[-1]])
        if chain[-1] not in previous and len(chain) > 1:
            firsts[path] = path.with_name(chain[-1].name)
    return firsts
