name: arithmetic
description: Whether a person rests or does mental arithmetic, from 19 channels.
window: {duration: 4, stride: 4}
# A gate sees only the validation people, so half of those who are not tested validate.
split: {kind: cross_subject, folds: 3, val: 0.5}
datasets:
  eegmat:
    source: {pattern: "eegmat/Subject{subject}_{label}.edf"}
    labels:
      files: {1: rest, 2: arithmetic}
    # The files type these two as EEG.
    channels: {drop: [EEG A2-A1, ECG ECG]}
    # The arithmetic files end with a second of padding, and the rest files are longer.
    crop: [0, 60]
    citation: >-
      Zyma et al. (2019), Data 4(1):14; Goldberger et al. (2000), Circulation 101(23):e215-e220
    licence: ODC-By-1.0
