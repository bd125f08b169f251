"""The foundation models, each behind the scaling and the channels of its pretraining.

Each takes (batch, channels, samples) and gives tokens. ``depth`` is the number of transformer
layers, and any other argument goes to the ``backbone``, as to braindecode's class ``original``.
"""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from braindecode import models
from braindecode.models import reve
from braindecode.models.bendr import BENDR_CHANNEL_ORDER
from braindecode.models.biot import BIOT_CHANNEL_ORDER
from braindecode.models.labram import LABRAM_CHANNEL_ORDER
from braindecode.modules import Conv1dWithConstraint
from torch import Tensor, nn
from torch.nn import functional

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.models.foundation import backbones
from cortally.mlproject.models.foundation.arguments import read_bank, with_layers
from cortally.mlproject.models.foundation.electrodes import Montage
from cortally.mlproject.models.state_dicts import StateDict, layer_of

# From the least to the greatest sample of BENDR's pretraining data.
_BENDR_RANGE = 4861.0
_NO_POSITION = np.full(3, -0.1)


class _Encoder(nn.Module):
    """Meets the contract in ``models/adapted.py``."""

    pretrained_part = "backbone"
    original: type[nn.Module]
    lora_targets: tuple[str, ...]
    unused_keys: tuple[str, ...] = ("final_layer",)
    channel_report: dict[str, Any]
    backbone: Any
    rows: Tensor

    def __init__(self, channels: Sequence[str], positions: np.ndarray) -> None:
        super().__init__()
        self.montage = Montage(channels, positions)
        self._read(self.montage.names)

    def fit_to(self, state: StateDict) -> None:
        """Take on the layers of the encoder that saved this state."""
        if fit_to := getattr(self.backbone, "fit_to", None):
            saved = layer_of(state, "backbone")
            fit_to({key.removeprefix("backbone."): t for key, t in saved.items()}, exactly=True)

    def _read(self, names: Iterable[str]) -> None:
        rows = dict(zip(self.montage.names, self.montage.rows, strict=True))
        chosen = torch.tensor([rows[name] for name in names], dtype=torch.int64)
        self.register_buffer("rows", chosen, persistent=False)


class _Mixing(_Encoder):
    """An encoder of fixed channels, which a trained 1 x 1 convolution makes from the dataset's."""

    def _add_adapter(self, start: np.ndarray, *, bias: bool, on_noise: bool) -> None:
        self.adapter = Conv1dWithConstraint(start.shape[1], len(start), 1, bias=bias, max_norm=1.0)
        with torch.no_grad():
            weight = self.adapter.parametrizations.weight.original
            if not on_noise:
                weight.zero_()
            weight.add_(weight.new_tensor(start[..., None]))
            if bias:
                self.adapter.bias.zero_()

    def _mixed(self, x: Tensor) -> Tensor:
        # Unfiltered signals ride on offsets that half precision would round them into.
        with torch.autocast(x.device.type, enabled=False):
            return self.adapter(x[:, self.rows])


class Bendr(_Mixing):
    """BENDR on 19 channels of the 10-20 system, and a 20th that holds the window's range."""

    original = models.BENDR
    lora_targets = ("self_attn",)
    unused_keys = ("final_layer", "classifier", "contextualizer.mask_replacement")
    absent: Tensor | None

    def __init__(
        self,
        channels: Sequence[str],
        positions: np.ndarray,
        depth: int = 8,
        adapter_bias: bool = True,
        **arguments: Any,
    ) -> None:
        super().__init__(channels, positions)
        self.backbone = backbones.BendrBackbone(
            n_chans=20,
            n_outputs=1,
            final_layer=False,
            transformer_layers=depth,
            **with_layers(arguments),
        )
        montage, wanted = self.montage, [canonical(name) for name in BENDR_CHANNEL_ORDER[:-1]]
        # An adapter of only zeros would pass nothing on, so then any channel with a place serves.
        nearest = {name: near for name in montage.names if (near := montage.nearest(name, wanted))}
        matches = montage.one_each(montage.match(wanted, anodes=False) or nearest)
        start = [[float(matches.get(name) == row) for name in montage.names] for row in wanted]
        self._add_adapter(np.array(start), bias=adapter_bias, on_noise=False)
        self.register_buffer("absent", torch.tensor([[not any(row)] for row in start]))
        self.channel_report = montage.report(matches, "mixed" if matches else "dropped") | {
            "filled": [name for name in wanted if name not in matches.values()]
        }

    def fit_to(self, state: StateDict) -> None:
        """A model that was trained without ``absent`` scales all its rows alike."""
        super().fit_to(state)
        if "absent" not in state:
            self.absent = None

    def forward(self, x: Tensor) -> Tensor:
        x = self._mixed(x)
        low, high = x.amin((1, 2), keepdim=True), x.amax((1, 2), keepdim=True)
        size = ((high - low) / _BENDR_RANGE).clamp(max=1).expand(-1, 1, x.shape[2])
        if self.absent is not None:
            # The authors scale among rows of zeros, and absent channels are zero afterwards too.
            low, high = low.clamp(max=0), high.clamp(min=0)
            x = x + self.absent * (low + high) / 2
        scaled = 2 * torch.cat([_divided(x - low, high - low), size], dim=1) - 1
        return self.backbone.contextualizer(self.backbone.encoder(scaled)).transpose(1, 2)


class Biot(_Mixing):
    """BIOT on 18 bipolar channels. It pools by itself, and so gives one token."""

    original = models.BIOT
    lora_targets = ("to_q", "to_k", "to_v", "to_out")
    unused_keys = (
        *("final_layer", "classifier", "prediction", "encoder.index"),
        *(f"classifier_{name}" for name in ("chb_mit", "iiic_seizure", "tuab", "tuev")),
    )

    def __init__(
        self,
        channels: Sequence[str],
        positions: np.ndarray,
        depth: int = 4,
        adapter_bias: bool = True,
        drop_prob: float = 0.1,
        **arguments: Any,
    ) -> None:
        super().__init__(channels, positions)
        self.backbone = backbones.BiotBackbone(
            n_chans=18,
            n_times=1000,
            n_outputs=1,
            num_layers=depth,
            drop_prob=drop_prob,
            **with_layers(arguments),
        )
        self.backbone.final_layer = nn.Identity()
        montage, pairs = self.montage, {pair: pair.split("-") for pair in BIOT_CHANNEL_ORDER}
        known = {*pairs, *(pole for poles in pairs.values() for pole in poles)}
        matches = montage.one_each(montage.match(known, anodes=False))
        columns = {electrode: montage.names.index(name) for name, electrode in matches.items()}
        start = np.zeros((len(pairs), len(montage.names)))
        for row, (pair, (anode, cathode)) in zip(start, pairs.items(), strict=True):
            if pair in columns:
                row[columns[pair]] = 1
            elif anode in columns and cathode in columns:
                row[columns[anode]], row[columns[cathode]] = 1, -1
        # As in NeuralBench. A row of zeros would get no gradient through the spectrum's modulus.
        self._add_adapter(start, bias=adapter_bias, on_noise=True)
        used = {name: e for name, e in matches.items() if start[:, columns[e]].any()}
        self.channel_report = montage.report(used, "mixed") | {
            "filled": [pair for pair, row in zip(pairs, start, strict=True) if not row.any()]
        }

    def forward(self, x: Tensor) -> Tensor:
        x = self._mixed(x)[:, : self.backbone.encoder.channel_tokens.num_embeddings]
        x = _divided(x, x.abs().quantile(0.95, dim=-1, keepdim=True))
        with warnings.catch_warnings():
            # Its spectra had no window in pretraining either.
            warnings.filterwarnings("ignore", "A window was not provided")
            return self.backbone.encoder(_at_least(x, self.backbone.n_fft))


class Labram(_Encoder):
    """LaBraM on the channels that it has an embedding for.

    T3 to T6 have other embeddings than T7, T8, P7 and P8, and ``old_names`` says which of them
    the files use. ``pretrained_n_times`` sizes the temporal embedding, unless a checkpoint does.
    """

    original = models.Labram
    lora_targets = ("qkv", "proj")
    unused_keys = ("final_layer", "head", "mask_token", "lm_head", "projection_head", "logit_scale")
    overruled: Tensor | None

    def __init__(
        self,
        channels: Sequence[str],
        positions: np.ndarray,
        n_times: int = 0,
        old_names: Sequence[str] = (),
        depth: int = 12,
        pretrained_n_times: int = 3000,
        **arguments: Any,
    ) -> None:
        super().__init__(channels, positions)
        self.backbone = backbones.LabramBackbone(
            n_chans=1,
            n_times=pretrained_n_times,
            n_outputs=0,
            num_layers=depth,
            **with_layers(arguments),
        )
        self.n_times, self.old_names = n_times, old_names
        # The state records when positions overrule names like those of EGI's net of 128. A
        # state without that record was trained with the names.
        is_overruled = self.montage.has_egi_names and not self.montage.is_egi
        self.register_buffer("overruled", torch.tensor(True) if is_overruled else None)
        self._look_up()

    def fit_to(self, state: StateDict) -> None:
        """Give the channels the embeddings that the state was trained with."""
        super().fit_to(state)
        if self.overruled is not None and "overruled" not in state:
            self.overruled, self.montage.is_egi = None, True
            self._look_up()

    def _look_up(self) -> None:
        matches = self.montage.match({name.upper() for name in LABRAM_CHANNEL_ORDER})
        old = {canonical(name): name for name in self.old_names}
        for name in matches:
            # It has no embedding for a pair with an old name, so the first electrode's serves.
            anode, _, cathode = name.partition("-")
            if anode in old or cathode in old:
                matches[name] = old.get(anode, anode)
        self._read(matches)
        self.electrodes = list(matches.values())
        self.channel_report = self.montage.report(matches)

    def on_pretrained(self) -> None:
        """If the window needs the whole temporal embedding, add the row that braindecode skips."""
        times = self.backbone.temporal_embedding
        if self.n_times // self.backbone.patch_size == times.shape[1]:
            longer = torch.cat([times, times[:, -1:]], dim=1)
            self.backbone.temporal_embedding = nn.Parameter(longer.detach())

    def forward(self, x: Tensor) -> Tensor:
        x = _in_patches(x[:, self.rows], self.backbone.patch_size)
        n_patches = self.backbone.patch_embed[0].n_patchs = x.shape[2] // self.backbone.patch_size
        times = self.backbone.temporal_embedding
        if n_patches >= times.shape[1]:
            stretched = functional.interpolate(times[:, 1:].mT, n_patches, mode="linear").mT
            times = torch.cat([times[:, :1], stretched], dim=1)
        # braindecode takes the number of patches from the embedding, which has to stay whole.
        return torch.func.functional_call(
            self.backbone,
            {"temporal_embedding": times[:, : n_patches + 1]},
            (x,),
            {"ch_names": self.electrodes, "return_all_tokens": True},
        )


class Cbramod(_Encoder):
    """CBraMod on any channels. It knows them only by their order, which is made a fixed one."""

    original = models.CBraMod
    lora_targets = ("self_attn_s", "self_attn_t")
    unused_keys = ("final_layer", "classifier", "proj_out")

    def __init__(
        self,
        channels: Sequence[str],
        positions: np.ndarray,
        depth: int = 12,
        **arguments: Any,
    ) -> None:
        super().__init__(channels, positions)
        self.backbone = backbones.CbramodBackbone(
            return_encoder_output=True, n_layer=depth, **with_layers(arguments)
        )
        self.channel_report = self.montage.report({name: name for name in self.montage.names})

    def forward(self, x: Tensor) -> Tensor:
        return self.backbone(_in_patches(x[:, self.rows], self.backbone.patch_embedding.patch_size))


class Luna(_Encoder):
    """LUNA on any channels, which it knows by their positions in metres."""

    original = models.LUNA
    lora_targets = ("qkv_proj", "proj")
    unused_keys = ("final_layer", "classifier", "decoder_head", "channel_emb")
    positions: Tensor

    def __init__(self, channels: Sequence[str], positions: np.ndarray, **arguments: Any) -> None:
        super().__init__(channels, positions)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "enable_nested_tensor")
            self.backbone = backbones.LunaBackbone(n_outputs=1, **with_layers(arguments))
        self.backbone.final_layer = nn.Identity()
        placed = _placed(self.montage)
        points = np.array([placed.get(name, _NO_POSITION) for name in self.montage.names])
        self.register_buffer("positions", torch.tensor(points, dtype=torch.float32))
        matches = {name: name for name in placed}
        self.channel_report = self.montage.report(matches, "unplaced" if matches else "dropped")

    def forward(self, x: Tensor) -> Tensor:
        x = x[:, self.rows]
        x = _divided(x - x.mean(-1, keepdim=True), x.std(-1, keepdim=True))
        x = functional.pad(x, (0, -x.shape[2] % self.backbone.patch_size))
        return self.backbone(x, channel_locations=self.positions.expand(len(x), -1, -1))


class Reve(_Encoder):
    """REVE on the channels that have a position. The positions are part of its state.

    Pretrained weights get those of REVE's bank, whose hash must be ``bank`` if that is given.
    Random weights have no tie to the bank, and get the channels' own.
    """

    original = models.REVE
    lora_targets = ("to_qkv", "to_out")
    unused_keys = (
        *("final_layer", "linear_head", "cls_query_token", "_position_bank", "mask_token"),
        *("decoder", "enc_to_dec", "pos_enc_to_dec", "to_pixels", "cls_to_pixels"),
    )
    positions: Tensor
    kept: Tensor

    def __init__(
        self,
        channels: Sequence[str],
        positions: np.ndarray,
        bank: str | None = None,
        **arguments: Any,
    ) -> None:
        super().__init__(channels, positions)
        # The constructor would download the bank, which it has no use for here.
        with patch.object(reve, "RevePositionBank", nn.Identity):
            self.backbone = models.REVE(
                n_chans=1, n_times=2000, n_outputs=1, **with_layers(arguments)
            )
        self.backbone.final_layer = nn.Identity()
        self.bank = bank
        # With a bank, these only hold the place of what on_pretrained or a saved state brings.
        placed = dict.fromkeys(self.montage.names, _NO_POSITION) if bank else _placed(self.montage)
        self._place({name: name for name in placed}, placed)

    def on_pretrained(self) -> None:
        """Look the channels up in the bank."""
        bank = read_bank()
        if self.bank not in (None, hash_json(bank)):
            raise InputError(
                "REVE's positions are not those that the run was planned with. Give every "
                "machine the same REVE_POSITIONS_PATH, and start again."
            )
        self._place(self.montage.match(bank), bank)

    def _place(self, matches: dict[str, str], table: dict[str, Any]) -> None:
        names = self.montage.names
        points = np.array(
            [table[matches[name]] if name in matches else _NO_POSITION for name in names]
        )
        self.register_buffer("positions", torch.tensor(points, dtype=torch.float32))
        self.register_buffer("kept", torch.tensor([name in matches for name in names]))
        self.channel_report = self.montage.report(matches)

    def forward(self, x: Tensor) -> Tensor:
        x = _at_least(x[:, self.rows[self.kept]], self.backbone.patch_size)
        positions = self.positions[self.kept].expand(len(x), -1, -1)
        return self.backbone(x, pos=positions, return_features=True)["features"]


def _placed(montage: Montage) -> dict[str, np.ndarray]:
    return {name: p for name in montage.names if (p := montage.position(name)) is not None}


def _divided(x: Tensor, divisor: Tensor) -> Tensor:
    """A divisor of zero counts as 1. An epsilon would be wrong for either volts or tesla."""
    return x / torch.where(divisor > 0, divisor, 1)


def _at_least(x: Tensor, n_times: int) -> Tensor:
    return functional.pad(x, (0, max(0, n_times - x.shape[2])))


def _in_patches(x: Tensor, size: int) -> Tensor:
    """Trim to whole patches, or pad up to one."""
    return _at_least(x, size)[..., : max(1, x.shape[2] // size) * size].contiguous()
