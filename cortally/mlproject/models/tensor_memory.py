"""The memory that PyTorch's tensors take while a piece of code runs, and the work on them."""

import weakref
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import flop_registry


class TensorMemory(TorchDispatchMode):
    """Counts, as ``peak``, the bytes of the tensors that are made within the block.

    ``made`` is all their bytes, and ``flops`` the operations of products and convolutions.
    """

    def __init__(self) -> None:
        super().__init__()
        self.peak = self.alive = self.made = self.flops = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Nothing here is compiled, and importing the compiler takes seconds."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if count := flop_registry.get(getattr(func, "_overloadpacket", None)):
            self.flops += count(*args, **(kwargs or {}), out_val=result)
        given = _storages((args, kwargs))
        for key, storage in _storages(result).items():
            if key not in given:
                self.alive += storage.nbytes()
                self.made += storage.nbytes()
                weakref.finalize(storage, self._release, storage.nbytes()).atexit = False
        self.peak = max(self.peak, self.alive)
        return result

    def _release(self, n_bytes: int) -> None:
        self.alive -= n_bytes


def _storages(values: Any) -> dict[int, Any]:
    """Other devices may keep none, and asking them for one can end the process."""
    tensors = (t for t in tree_leaves(values) if torch.is_tensor(t) and (t.is_cpu or t.is_cuda))
    dense = (tensor for tensor in tensors if tensor.layout == torch.strided)
    return {id(storage): storage for storage in (tensor.untyped_storage() for tensor in dense)}
