"""What was shown or played during a window."""

from pathlib import Path
from typing import NamedTuple


class Stimulus(NamedTuple):
    """One thing to embed.

    Attributes
    ----------
    item : str
        The value of the labels' column: a text, a file's name, or a key of the user's vectors.
    file : Path, optional
        The image, sound or video, for encoders of those.
    start, duration : float
        For a sound, the window's stretch of the file in seconds. It may begin before 0.
    """

    item: str
    file: Path | None = None
    start: float = 0.0
    duration: float = 0.0
