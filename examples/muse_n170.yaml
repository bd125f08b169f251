# Faces against houses, with a Muse headset. The recordings have two faults; to see them, remove
# 'exclude' and 'where', and run:
#   cortally check examples/muse_n170.yaml --data path/to/muse
name: muse_n170
description: Whether an image is a face or a house.
window: {start: 0, duration: 0.8}
split: {kind: within_subject, by: recording, folds: 3, val: 0.25}
preprocessing: {highpass: 1, lowpass: 30}
handcrafted: xdawn_ts_lr
training: {lr: 3e-3, max_epochs: 30, patience: 10}
datasets:
  muse:
    source:
      pattern: "**/N170/subject{subject}/session{session}/*.csv"
      csv: {sfreq: 256, unit: uV, marker: [Marker, Marker0]}
      exclude: [session2/data_2018-05-14-19.38.10.csv]
    where: {subject: {without: [10]}}
    labels:
      events: {1: house, 2: face}
    channels: {keep: [TP9, AF7, AF8, TP10]}
    citation: Barachant, Banville and NeuroTechX contributors, NeuroTechX/eeg-notebooks_v0.1
    licence: BSD-3-Clause
