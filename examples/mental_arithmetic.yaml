# Rest against serial subtraction, with the label in each file's name.
#   cortally run examples/mental_arithmetic.yaml --data path/to/eegmat -m handcrafted shallow_fbcsp_net
name: mental_arithmetic
description: Whether a person rests or does mental arithmetic.
window: {duration: 4, stride: 4}
# Band power from theta to beta, with amplitudes kept, in units of 10 microvolts.
preprocessing: {highpass: 4, lowpass: 30, scaler: null, factor: 1e5}
handcrafted: cov_ts_lr
# The protocol's rate of 1e-4 was made for far larger datasets.
training: {lr: 3e-3, max_epochs: 30, patience: 10, class_weights: true, label_smoothing: 0.1}
# About half of these people cannot be decoded, so a single test set of four would be a lottery.
split: {kind: cross_subject, folds: 4, val: 0.25}
datasets:
  eegmat:
    source:
      pattern: "**/Subject{subject}_{label}.edf"
    labels:
      files: {1: rest, 2: arithmetic}
    # The files type these two as EEG.
    channels: {drop: [EEG A2-A1, ECG ECG]}
    # The arithmetic files end with a second of padding, and the rest files are longer.
    crop: [0, 60]
    public_names: true
    citation: >-
      Zyma et al. (2019), Data 4(1):14; Goldberger et al. (2000), Circulation 101(23):e215-e220
    licence: ODC-By-1.0
