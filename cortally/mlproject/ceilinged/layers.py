"""The activations of a network's layers, as features."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cortally.base.errors import CortallyError, InputError, describe
from cortally.base.hashing import hash_json
from cortally.base.imports import require
from cortally.base.terminal import progress_bar
from cortally.catalog.labels import Embedding
from cortally.catalog.own.fingerprint import fingerprint
from cortally.catalog.own.importing import import_made
from cortally.mlproject.ceilinged.features import Stimuli
from cortally.mlproject.data.embeddings import weights
from cortally.mlproject.data.embeddings.encoders import StimulusNetwork, read_image
from cortally.mlproject.devices import current_device, named_device
from cortally.mlproject.models.layers import (
    ForwardPass,
    Tap,
    check_names,
    first_tensor,
    tapped,
    with_layers,
)
from cortally.mlproject.models.randomness import seeded
from cortally.mlproject.models.tensor_memory import TensorMemory


class Layers:
    """The outputs of some layers of a module, flattened and side by side.

    Parameters
    ----------
    layers : str or list of str
        Names from ``module.named_modules()``. The default is the module's own output.
    preprocess : function, optional
        From an array of stimuli, a list of Pillow images or a list with one text, to the module's
        input: a tensor, or a dict of keyword arguments. By default images become RGB from 0 to 1.
        Of a text, the features are the mean over tokens.
    """

    def __init__(
        self,
        module: nn.Module,
        layers: str | Sequence[str] = (),
        *,
        preprocess: Callable[[Any], Any] | None = None,
        name: str | None = None,
        citation: str = "",
        batch_size: int = 16,
    ) -> None:
        self.layers = (layers,) if isinstance(layers, str) else tuple(layers)
        self.module, self.preprocess = module, preprocess
        self.citation, self.batch_size = citation, batch_size
        self.name = name or with_layers(type(module).__name__, self.layers)

    @property
    def device(self) -> torch.device:
        """Where the module computes: on the named device, or else wherever it was put."""
        return current_device() if named_device() else self._home()

    def features(self, stimuli: Stimuli) -> np.ndarray:
        """Return a row for each stimulus. The module is left in its mode, and on its device."""
        size = 1 if stimuli.kind == "text" else self.batch_size
        features, firsts = None, range(0, len(stimuli), size)
        with self._on_named_device(), progress_bar(f"Running {self.name}", len(firsts)) as advance:
            for first in firsts:
                batch = self._batch(stimuli.part(slice(first, first + size)))
                if features is None:
                    features = np.empty((len(stimuli), *batch.shape[1:]), np.float32)
                if batch.shape[1:] != features.shape[1:]:
                    raise InputError(
                        f"The features of {self.name} differ in shape between stimuli. Bring the "
                        "stimuli to one size in 'preprocess'."
                    )
                features[first : first + size] = batch
                advance()
        return np.asarray(features)

    def probe(self, stimuli: Stimuli) -> tuple[tuple[int, ...], float]:
        """Return the shape of one stimulus's features, and the bytes that making all takes."""
        self._ready(stimuli.kind)
        with self._on_named_device(), TensorMemory() as memory:
            one = self._batch(stimuli.part(slice(1)))
        batch = 1 if stimuli.kind == "text" else min(self.batch_size, len(stimuli))
        return one.shape[1:], one.nbytes * len(stimuli) + memory.peak * batch

    def identity(self, stimuli: Stimuli) -> str:
        """Return a hash of all that decides the features."""
        return fingerprint((self.module, self.layers, self.preprocess), self.name).sha256

    def chosen(self, words: Sequence[str], stimuli: Stimuli) -> list[str]:
        """Return the module's layers that names, patterns and ``all`` mean."""
        self._ready(stimuli.kind)
        with self._on_named_device():
            walk = ForwardPass(self.module, lambda: self._batch(stimuli.part(slice(1))), self.name)
        return walk.chosen(words)

    def _home(self) -> torch.device:
        return next(chain(self.module.parameters(), self.module.buffers()), torch.empty(0)).device

    @contextmanager
    def _on_named_device(self) -> Iterator[None]:
        module, home = self.module, self._home()
        if not named_device():
            yield
            return
        try:
            module.to(current_device())
            yield
        finally:
            module.to(home)

    def _ready(self, kind: str) -> None:
        if kind == "names" or (kind == "text" and not self.preprocess):
            raise InputError(
                f"{self.name} cannot be given these stimuli, which are only {kind}. Set their "
                "'kind' in the benchmark, give it a 'preprocess', or score a file of features."
            )
        check_names(self.module, self.layers, self.name)

    def _batch(self, stimuli: Stimuli) -> np.ndarray:
        self._ready(stimuli.kind)
        module, seen = self.module, dict[str, Tensor | None]()
        device = self.device
        modes = {part: part.training for part in module.modules()}

        def keep(tap: Tap, output: Tensor | None) -> None:
            seen[tap.module] = None if output is None else output.clone()

        try:
            given = self._input(stimuli)
            with torch.no_grad(), tapped(module, map(Tap, self.layers), keep):
                if isinstance(given, Mapping):
                    output = module.eval()(**{k: v.to(device) for k, v in given.items()})
                else:
                    output = module.eval()(torch.as_tensor(given).to(device))
            outputs = [seen.get(layer) for layer in self.layers] or [first_tensor(output)]
        except (CortallyError, MemoryError):
            raise
        except Exception as error:  # A user's model can raise anything.
            raise InputError(
                f"{self.name} fails on the stimulus {stimuli.names[0]!r} or those after it. "
                f"{describe(error).rstrip('.')}. Check its 'preprocess'."
            ) from error
        finally:
            for part, mode in modes.items():
                part.training = mode
        return self._joined(outputs, stimuli)

    def _input(self, stimuli: Stimuli) -> Any:
        given = stimuli.inputs
        if stimuli.kind == "image":
            given = [read_image(file, None) for file in given]
        if self.preprocess:
            return self.preprocess(given)
        if stimuli.kind == "image":
            return np.stack(given).transpose(0, 3, 1, 2).astype(np.float32) / 255
        return np.array(given)

    def _joined(self, outputs: Sequence[Tensor | None], stimuli: Stimuli) -> np.ndarray:
        arrays = []
        for layer, output in zip(self.layers or ("its output",), outputs, strict=True):
            if output is None or output.ndim < 2 or len(output) != len(stimuli):
                raise InputError(
                    f"In {self.name}, {layer} is never called, or has no row for each stimulus. "
                    "Choose another layer."
                )
            pooled = output.mean(dim=1) if stimuli.kind == "text" and output.ndim == 3 else output
            arrays.append(pooled.float().cpu().numpy())
        if len({array.shape[:-1] for array in arrays}) > 1:
            arrays = [array.reshape(len(array), -1) for array in arrays]
        return np.concatenate(arrays, axis=-1)


class _Published(Layers):
    """A model of timm or transformers. It is loaded when the kind of the stimuli is known."""

    def __init__(self, source: str, layers: Sequence[str]) -> None:
        self.library, _, self.source = source.partition(":")
        name = with_layers(re.split("[/:]", self.source.rstrip("/"))[-1], layers)
        super().__init__(nn.Identity(), layers, name=name)
        self._version: str | None = None

    def identity(self, stimuli: Stimuli) -> str:
        self._ready(stimuli.kind)
        return hash_json([self._version, self.layers])

    def _ready(self, kind: str) -> None:
        if kind not in (("image",) if self.library == "timm" else ("image", "text")):
            raise InputError(f"{self.name} cannot take stimuli that are {kind}. Use another model.")
        if self._version is None:
            try:
                self._version = self._timm() if self.library == "timm" else self._transformer(kind)
            except (CortallyError, MemoryError):
                raise
            except Exception as error:  # The libraries raise many kinds.
                raise CortallyError(
                    f"Cannot load {self.source} with {self.library}: "
                    f"{describe(error).rstrip('.')}. Check the name and the connection."
                ) from error
        self.module.to(current_device())  # A worker may have another than the command.
        super()._ready(kind)

    def _timm(self) -> str:
        timm = require("timm", "encoders", self.name)
        self.module = timm.create_model(self.source, pretrained=True)
        transform = timm.data.create_transform(**timm.data.resolve_model_data_config(self.module))
        self.preprocess = lambda images: torch.stack([transform(image) for image in images])
        return fingerprint([self.source, dict(self.module.state_dict())], self.name).sha256

    def _transformer(self, kind: str) -> str:
        model, _, revision = self.source.partition("@")
        spec = Embedding.model_validate(
            {"encoder": kind, "model": model, "revision": revision or None}
        )
        located = weights.locate(spec, Path(model).expanduser())
        if kind == "image":
            network = StimulusNetwork(spec, located, "AutoImageProcessor", "vision_model")
            self.preprocess = lambda images: network.processor(images=images, return_tensors="pt")
        else:
            network = StimulusNetwork(spec, located, "AutoTokenizer", "text_model")
            options = {"add_special_tokens": False, "return_tensors": "pt"}
            self.preprocess = lambda texts: network.processor(texts, **options)
        self.module = network.model
        return located.version


def layers_of(model: Any, layers: Sequence[str]) -> Layers:
    """Take a module, ``timm:NAME``, ``hf:NAME[@REVISION]``, or the ``module:name`` of one."""
    if isinstance(model, nn.Module):
        return Layers(model, layers)
    if str(model).startswith(("timm:", "hf:")):
        return _Published(str(model), layers)
    with seeded(0, torch.device("cpu")):
        made = import_made(str(model), lambda x: callable(x) and not isinstance(x, nn.Module))
    if isinstance(made, nn.Module):
        return Layers(made, layers, name=with_layers(str(model).rpartition(":")[2], layers))
    if not isinstance(made, Layers) or layers:
        raise InputError(
            f"{model} gives no torch.nn.Module. Name one, or a function that makes it."
        )
    return made
