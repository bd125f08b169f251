"""A network with settings of its own, and an estimator."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from torch import Tensor, nn

import cortally


class TinyConv(nn.Module):
    """Filters over all channels, and a linear layer on their outputs in eight spans of time."""

    def __init__(self, n_chans: int, n_outputs: int, width: int = 16) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv1d(n_chans, width, kernel_size=15, padding="same"),
            nn.BatchNorm1d(width),
            nn.ELU(),
            nn.AdaptiveAvgPool1d(8),
            nn.Flatten(),
            nn.Linear(8 * width, n_outputs),
        )

    def forward(self, windows: Tensor) -> Tensor:
        return self.layers(windows)


def _log_variances(windows: np.ndarray) -> np.ndarray:
    return np.log(windows.var(axis=2) + 1e-12)


def log_variance() -> Pipeline:
    """Classifies the logarithm of each channel's variance."""
    return make_pipeline(FunctionTransformer(_log_variances), LinearDiscriminantAnalysis())


TINY_CONV = cortally.define_model(
    TinyConv,
    description="One convolution and a linear layer.",
    modalities=["eeg", "meg"],
    training={"lr": 3e-3},
)
