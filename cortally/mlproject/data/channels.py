"""Matches channels by name, however each recording spells them."""

import re
from collections.abc import Sequence

from cortally.base.errors import RecordingError, listing
from cortally.catalog.sources import Channels

_OLD_NAMES = {"T3": "T7", "T4": "T8", "T5": "P7", "T6": "P8"}


def canonical(name: str) -> str:
    """Return one spelling for ``Fc5.``, ``EEG FC5-REF`` and ``fc5``, and for ``T3`` and ``T7``."""
    plain = re.sub(r"^EEG[ _]+(?=\D)|-(REF|LE)$", "", name.strip(". ").upper())
    return _OLD_NAMES.get(plain, plain)


def pick(names: Sequence[str], types: Sequence[str], wanted: Channels) -> list[int]:
    """Return the positions of the wanted channels among a recording's."""
    spelt = [canonical(name) for name in names]
    if wanted.keep:
        keep = {canonical(name) for name in wanted.keep}
        picks = [i for i, name in enumerate(spelt) if name in keep]
    else:
        drop = {canonical(name) for name in wanted.drop}
        picks = [i for i, name in enumerate(spelt) if types[i] == "eeg" and name not in drop]
    if not picks:
        raise RecordingError(
            f"it has none of the channels wanted, only {listing(names)}. Name the EEG channels "
            "under 'channels: keep'."
        )
    chosen = [spelt[i] for i in picks]
    if twins := [names[i] for i in picks if chosen.count(spelt[i]) > 1]:
        raise RecordingError(
            f"the channels {listing(twins)} name the same electrode. Rename one in the file."
        )
    return picks
