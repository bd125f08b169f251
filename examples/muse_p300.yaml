# A visual oddball recorded with a Muse headset: CSV files, with the label in a marker column.
#   cortally run examples/muse_p300.yaml --data path/to/muse -m handcrafted eegnet
name: muse_p300
description: Whether an image is the rare target.
window: {start: -0.2, duration: 1, baseline: [0, 0.2]}
# Stimuli come every 0.6 s, so windows overlap: hold out whole files, never single trials.
split: {kind: within_subject, by: recording, test: 0.2, val: 0.2}
# The headset's dry electrodes drift, and pick up muscle activity.
preprocessing: {highpass: 1, lowpass: 30}
handcrafted: xdawn_ts_lr
training: {lr: 3e-3, max_epochs: 30, patience: 10, class_weights: true, label_smoothing: 0.1}
datasets:
  muse:
    source:
      pattern: "**/P300/subject{subject}/session{session}/*.csv"
      csv: {sfreq: 256, unit: uV, marker: [Marker, Marker0]}
    labels:
      events: {1: non_target, 2: target}
    channels: {keep: [TP9, AF7, AF8, TP10]}
    citation: Barachant, Banville and NeuroTechX contributors, NeuroTechX/eeg-notebooks_v0.1
    licence: BSD-3-Clause
