description: EEGConformer (Song et al. 2022), from braindecode.
citation: "Song et al. (2022). EEG conformer: Convolutional transformer for EEG decoding and visualization. IEEE Transactions on Neural Systems and Rehabilitation Engineering 31:710-719"
kind: network
factory: braindecode.models:EEGConformer
modalities: [eeg, meg, emg]
search:
  training:
    lr: {low: 3e-5, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
  arguments:
    drop_prob: {low: 0.0, high: 0.7}
    att_drop_prob: {low: 0.0, high: 0.7}
    num_layers: [2, 4, 6]
