description: EEGNet (Lawhern et al. 2018), from braindecode.
kind: network
factory: braindecode.models:EEGNet
modalities: [eeg, meg]
search:
  training:
    lr: {low: 1e-4, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
  arguments:
    drop_prob: {low: 0.0, high: 0.7}
    F1: [4, 8, 16]
    kernel_length: [32, 64, 128]
