description: A residual MLP on each volume (after MindEye, Scotti et al. 2023), in NeuralBench's size.
citation: "Scotti et al. (2023), MindEye"
kind: network
factory: cortally.mlproject.models.fmri:FmriMlp
modalities: [fmri]
search:
  training:
    lr: {low: 3e-5, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
  arguments:
    hidden: [64, 128, 256, 512]
    n_blocks: {low: 0, high: 4}
