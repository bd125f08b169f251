description: EEGNet (Lawhern et al. 2018), from braindecode.
citation: "Lawhern et al. (2018). EEGNet: a compact convolutional neural network for EEG-based brain–computer interfaces. Journal of Neural Engineering 15(5):056013"
kind: network
factory: braindecode.models:EEGNet
modalities: [eeg, meg, emg]
search:
  training:
    lr: {low: 1e-4, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
  arguments:
    drop_prob: {low: 0.0, high: 0.7}
    F1: [4, 8, 16]
    kernel_length: [32, 64, 128]
