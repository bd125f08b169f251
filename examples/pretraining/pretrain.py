"""Pretrains the encoder on PhysioNet's EEG Motor Movement/Imagery recordings, without labels.

    python pretrain.py FOLDER_OF_EDF_FILES

From one second of one channel, it learns to predict the spectrum of the next second. Three of its
steps become versions of the registered model "nightly".
"""

import sys
from pathlib import Path

import mlflow
import mne
import numpy as np
import torch
from encoder import WIDTH, Encoder
from mlflow.types import Schema, TensorSpec
from sklearn.preprocessing import robust_scale
from torch import nn

import cortally

SFREQ, SECONDS, BATCH = 100, 4, 64
REGISTERED_STEPS = (50, 200, 800)
PREPROCESSING = {"notch": None, "highpass": 1, "lowpass": 40, "sfreq": SFREQ, "scaler": "robust"}


def read_windows(path: Path) -> torch.Tensor:
    """Return every channel's windows, of shape (windows, 1, samples)."""
    raw = mne.io.read_raw_edf(path, preload=True, verbose="error")
    raw.filter(1, 40, verbose="error").resample(SFREQ)
    samples = torch.tensor(robust_scale(raw.get_data(), axis=1), dtype=torch.float32).clamp(-20, 20)
    return samples.unfold(1, SECONDS * SFREQ, SECONDS * SFREQ).reshape(-1, 1, SECONDS * SFREQ)


def spectra(windows: torch.Tensor) -> torch.Tensor:
    """Return each second's log power from 1 to 40 Hz."""
    seconds = windows.reshape(len(windows), SECONDS, SFREQ) * torch.hann_window(SFREQ)
    return torch.log(torch.fft.rfft(seconds, norm="ortho")[..., 1:41].abs().square() + 1e-4)


def register(encoder: Encoder, step: int) -> None:
    """Log the encoder as a new version. Its signature leaves the number of channels open."""
    any_montage = TensorSpec(np.dtype(np.float32), (-1, -1, SECONDS * SFREQ))
    mlflow.pytorch.log_model(
        encoder,
        name="encoder",
        step=step,
        registered_model_name="nightly",
        signature=mlflow.models.ModelSignature(Schema([any_montage])),
        input_example=np.zeros((2, 8, SECONDS * SFREQ), dtype=np.float32),
        pip_requirements=["torch"],
        metadata={"cortally": {"kind": "encoder", "preprocessing": PREPROCESSING}},
    )


def main(folder: Path) -> None:
    """Train, and register."""
    windows = torch.cat([read_windows(path) for path in sorted(folder.rglob("*.edf"))])
    torch.manual_seed(0)
    encoder, head = Encoder(), nn.Linear(WIDTH, 40)
    optimizer = torch.optim.AdamW([*encoder.parameters(), *head.parameters()], lr=3e-3)

    mlflow.set_experiment("pretraining")
    with mlflow.start_run():
        cortally.log_pretraining_data("eegmmidb")
        for step in range(1, REGISTERED_STEPS[-1] + 1):
            batch = windows[torch.randint(len(windows), (BATCH,))]
            loss = nn.functional.mse_loss(head(encoder(batch))[:, :-1], spectra(batch)[:, 1:])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if step % 50 == 0:
                mlflow.log_metric("loss", loss.item(), step=step)
            if step in REGISTERED_STEPS:
                register(encoder, step)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
