description: BDTCN (Gemein et al. 2020), from braindecode.
citation: "Gemein et al. (2020). Machine-learning-based diagnostics of EEG pathology. NeuroImage 220:117021"
kind: network
factory: braindecode.models:BDTCN
modalities: [eeg, meg, emg]
search:
  training:
    lr: {low: 1e-4, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
  arguments:
    drop_prob: {low: 0.0, high: 0.7}
    n_filters: [15, 30, 60]
    n_blocks: {low: 2, high: 4}
