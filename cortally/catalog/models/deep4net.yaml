description: Deep4Net (Schirrmeister et al. 2017), from braindecode.
citation: "Schirrmeister et al. (2017). Deep learning with convolutional neural networks for EEG decoding and visualization. Human Brain Mapping, doi:10.1002/hbm.23730"
kind: network
factory: braindecode.models:Deep4Net
modalities: [eeg, meg, emg]
search:
  training:
    lr: {low: 1e-4, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
  arguments:
    drop_prob: {low: 0.0, high: 0.7}
