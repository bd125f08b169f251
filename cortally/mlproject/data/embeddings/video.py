"""Reads a video as the short runs of frames that a video model is shown."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.imports import require

CLIPS_PER_SECOND = 4


def read_clips(path: Path, n_frames: int) -> Iterator[list[np.ndarray]]:
    """Yield ``n_frames`` RGB frames for each quarter second, spread evenly up to its end."""
    av = require("av", "encoders", "Reading a video")
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        rate = float(stream.guessed_rate)
        total = sum(1 for packet in container.demux(stream) if packet.size)
    seconds = total / rate
    ends = np.linspace(0, seconds, max(1, round(seconds * CLIPS_PER_SECOND)) + 1)[1:]
    before = np.arange(n_frames)[::-1] / (n_frames * CLIPS_PER_SECOND)
    wanted = np.clip((ends[:, None] - before) * rate + 1e-5, 0, total - 1).astype(int)
    with av.open(str(path)) as container:
        frames = enumerate(container.decode(video=0))
        held: dict[int, Any] = {}
        for clip in wanted:
            held = {index: frame for index, frame in held.items() if index >= clip[0]}
            while clip[-1] not in held:
                index, frame = next(frames, (None, None))
                if index is None or frame is None:
                    raise ValueError(f"fewer than its {total} frames can be decoded")
                held[index] = frame
            pixels = {index: held[index].to_ndarray(format="rgb24") for index in set(clip)}
            yield [pixels[index] for index in clip]
