description: CTNet (Zhao et al. 2024), from braindecode.
citation: "Zhao et al. (2024). CTNet: a convolutional transformer network for EEG-based motor imagery classification. Scientific Reports 14(1):20237"
kind: network
factory: braindecode.models:CTNet
modalities: [eeg, meg, emg]
search:
  training:
    lr: {low: 3e-5, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
  arguments:
    cnn_drop_prob: {low: 0.0, high: 0.7}
    final_drop_prob: {low: 0.0, high: 0.7}
    num_layers: [2, 4, 6]
