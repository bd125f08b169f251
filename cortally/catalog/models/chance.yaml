description: An EEGNet with its random initial weights; on very short windows, such an fMRI MLP.
kind: untrained
family: baseline
factory: cortally.mlproject.models.chance:untrained_network
