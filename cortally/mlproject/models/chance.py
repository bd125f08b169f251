"""The network whose random weights stand for chance."""

from torch import nn

from cortally.mlproject.models.fmri import FmriMlp

# EEGNet pools by 4 and then by 8.
_SHORTEST_FOR_EEGNET = 32


def untrained_network(n_chans: int, n_times: int, n_outputs: int) -> nn.Module:
    """Return NeuralBench's default network: EEGNet, or on a few volumes or samples its MLP."""
    if n_times < _SHORTEST_FOR_EEGNET:
        return FmriMlp(n_chans, n_times, n_outputs)
    from braindecode.models import EEGNet

    return EEGNet(n_chans=n_chans, n_times=n_times, n_outputs=n_outputs)
