"""braindecode's classes, made to compute what their authors' do and to read their files.

Each has the ``renames`` and ``fit_to`` of ``models/state_dicts.py``. Where the two
implementations differ in a layer, the tensors say which of them was trained, and the backbone
follows them. ``exactly`` is set for the saved state of a model that cortally trained.
"""

from collections import OrderedDict
from typing import Any, ClassVar

from braindecode import models
from torch import nn

from cortally.base.errors import InputError
from cortally.mlproject.models.state_dicts import StateDict, layer_of


class BendrBackbone(models.BENDR):
    """The authors define a last layer norm, and never call it. braindecode calls it."""

    renames: ClassVar = {
        r"^context_fn\.": "contextualizer.",
        r"input_conditioning\.4\.": "input_conditioning.3.",
    }

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.contextualizer.norm = nn.Identity()

    def fit_to(self, state: StateDict, *, exactly: bool = False) -> StateDict:
        """Unless ``exactly``, keep the norm only if training has moved it from its start."""
        if layer_of(state, "encoder.Encoder_0") or layer_of(state, "input_conditioning"):
            raise InputError(
                "The checkpoint for bendr is only one of its authors' two files. Keep both in one "
                "folder, named alike, as encoder_best.pt and contextualizer_best.pt."
            )
        context, state = self.contextualizer, dict(state)
        norm = layer_of(state, "contextualizer.norm")
        key = "contextualizer.input_conditioning.3.weight"
        is_authors = key in state and state[key].ndim == 3
        if is_authors:
            state[key] = state[key].squeeze(2)  # Theirs is a convolution of width 1.
        is_trained = not is_authors and any(
            (tensor != (1 if name.endswith("weight") else 0)).any() for name, tensor in norm.items()
        )
        if not (norm and (exactly or is_trained)):
            context.norm = nn.Identity()
            return {name: tensor for name, tensor in state.items() if name not in norm}
        if isinstance(context.norm, nn.Identity):
            context.norm = nn.LayerNorm(context.transformer_dim)
        return state


class BiotBackbone(models.BIOT):
    """The authors save the encoder alone, and also pretrain on only the first 16 channels."""

    renames: ClassVar = {
        r"^(?=patch_embedding|transformer|positional_encoding|channel_tokens|index$)": "encoder."
    }

    def fit_to(self, state: StateDict, *, exactly: bool = False) -> StateDict:
        """Have as many channel tokens as the state."""
        tokens = self.encoder.channel_tokens
        saved = state.get("encoder.channel_tokens.weight", tokens.weight)
        if tokens.num_embeddings != 16 and saved.shape == (16, tokens.embedding_dim):
            self.encoder.channel_tokens = nn.Embedding(*saved.shape)
        return state


class LabramBackbone(models.Labram):
    """The authors use each row of the temporal embedding, and braindecode all but the last."""

    renames: ClassVar = {
        r"^pos_embed$": "position_embedding",
        r"^time_embed$": "temporal_embedding",
        r"^patch_embed\.(?=conv|norm)": "patch_embed.temporal_conv.",
        r"\.mlp\.fc1\.": ".mlp.0.",
        r"\.mlp\.fc2\.": ".mlp.2.",
    }

    temporal_embedding: nn.Parameter

    def fit_to(self, state: StateDict, *, exactly: bool = False) -> StateDict:
        """Have as long a temporal embedding as the state."""
        times = self.temporal_embedding
        saved = state.get("temporal_embedding", times)
        n_rows = saved.shape[1] if saved.ndim == 3 else 0
        if n_rows > 1 and n_rows != times.shape[1]:
            self.temporal_embedding = nn.Parameter(times.new_zeros(1, n_rows, times.shape[2]))
        return state


class CbramodBackbone(models.CBraMod):
    """``proj_out`` turns tokens back into samples, and the authors drop it after pretraining."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.proj_out: nn.Module = nn.Identity()

    def fit_to(self, state: StateDict, *, exactly: bool = False) -> StateDict:
        """Have ``proj_out`` if the state has it, as that of a model trained with it does."""
        if "proj_out.0.weight" in state and isinstance(self.proj_out, nn.Identity):
            width = self.patch_embedding.d_model
            self.proj_out = nn.Sequential(nn.Linear(width, self._emb_dim))
        return state


class LunaBackbone(models.LUNA):
    """Two of the authors' perceptrons have a layer norm, which braindecode's lack."""

    _NORMED = ("channel_location_embedder", "cross_attn.ffn")

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        for path in self._NORMED:
            mlp: Any = self.get_submodule(path)
            norm = nn.LayerNorm(mlp.fc1.out_features)
            layers = {"fc1": mlp.fc1, "act": mlp.act, "drop1": mlp.drop, "norm": norm}
            layers |= {"fc2": mlp.fc2, "drop2": mlp.drop}
            self.set_submodule(path, nn.Sequential(OrderedDict(layers)))

    def fit_to(self, state: StateDict, *, exactly: bool = False) -> StateDict:
        """Do without the norms if the state has neither, as after training braindecode's class."""
        paths = [f"{path}.norm" for path in self._NORMED]
        if not any(layer_of(state, path) for path in paths):
            for path in paths:
                self.set_submodule(path, nn.Identity())
        return state
