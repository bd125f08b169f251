# Hand gestures from a Myo armband. Each file is 5 s of one gesture, and myo_emg.py reads it.
#   cortally run examples/myo_emg.yaml --data path/to/MyoArmbandDataset -m handcrafted dummy
name: myo_emg
description: Which of seven gestures a hand holds.
modality: emg
window: {duration: 0.25, stride: 0.25}
# The armband has its own notch filter.
preprocessing: {notch: null}
split: {kind: cross_subject, folds: 4, val: 0.25}
training: {lr: 3e-3, max_epochs: 30, patience: 10}
datasets:
  myo:
    source: {reader: "myo_emg.py:find"}
    labels:
      files:
        0: neutral
        1: radial deviation
        2: wrist flexion
        3: ulnar deviation
        4: wrist extension
        5: hand closed
        6: hand open
    public_names: true
    citation: Côté-Allard et al. (2019), IEEE Trans. Neural Syst. Rehabil. Eng. 27(4):760-771
    licence: GPL-3.0
