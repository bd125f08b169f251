description: Spatial attention over channel positions, then dilated convolutions, as in NeuralBench.
citation: "Défossez et al. (2023). Decoding speech perception from non-invasive brain recordings. Nature Machine Intelligence 5(10):1097-1107"
kind: network
factory: cortally.mlproject.models.simple_conv:SimpleConvTimeAgg
modalities: [eeg, meg]
search:
  training:
    lr: {low: 3e-5, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
  arguments:
    hidden: [80, 160, 320]
    spatial_dropout: {low: 0.0, high: 0.3}
