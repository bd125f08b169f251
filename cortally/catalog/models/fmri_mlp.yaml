description: A residual MLP on each volume (after MindEye, Scotti et al. 2023), in NeuralBench's size.
kind: network
factory: cortally.mlproject.models.fmri:FmriMlp
modalities: [fmri]
