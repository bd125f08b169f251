description: Spatial attention over channel positions, then dilated convolutions, as in NeuralBench.
kind: network
factory: cortally.mlproject.models.simple_conv:SimpleConvTimeAgg
modalities: [eeg, meg]
