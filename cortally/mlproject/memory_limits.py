"""Refuses work that needs more memory than is free."""

import os

from cortally.base.shortages import Room, TooLittleMemoryError, free_memory, size_text
from cortally.mlproject.devices import current_device

SKIP_VARIABLE = "CORTALLY_SKIP_MEMORY_CHECK"


def is_checked() -> bool:
    """Whether the pre-flight is on."""
    return os.environ.get(SKIP_VARIABLE, "").casefold() in ("", "0", "false", "no")


def require_memory(needed: float, what: str, remedy: str, *, on_gpu: float = 0) -> None:
    """Raise ``MemoryError`` unless so many more bytes fit here, and ``on_gpu`` on the GPU."""
    if not is_checked():
        return
    for size, room in ((needed, free_memory()), (on_gpu, free_gpu_memory() if on_gpu else None)):
        if room and size > room.free:
            raise TooLittleMemoryError(
                f"{what} needs about {size_text(size)} more memory, and {size_text(room.free)} is "
                f"free {room.limit}. {remedy} {SKIP_VARIABLE}=1 skips this check.",
                size,
                room.free,
            )


def free_gpu_memory() -> Room:
    """Return what the driver has left, with what PyTorch holds for reuse."""
    from torch import cuda

    device = current_device()
    spare = cuda.memory_reserved(device) - cuda.memory_allocated(device)
    return Room(cuda.mem_get_info(device)[0] + spare, "on the GPU")
