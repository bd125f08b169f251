description: Spatial attention over channel positions, then dilated convolutions, as in NeuralBench.
kind: network
factory: cortally.mlproject.models.simple_conv:SimpleConvTimeAgg
modalities: [eeg, meg]
search:
  training:
    lr: {low: 3e-5, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
