description: Whether a person rests or subtracts numbers.
category: Internal State
window: {start: 0, duration: 5, stride: 5}
split: {kind: cross_subject, test: 0.2, val: 0.2}
training: {class_weights: true, label_smoothing: 0.1}
handcrafted: cov_ts_lr
core: Zyma2019Electroencephalograms
datasets:
  Zyma2019Electroencephalograms:
    source:
      kind: published
      pattern: Subject{subject}_{label}.edf
      participants: subject-info.csv
      download: {host: physionet, id: eegmat, version: 1.0.0}
      subjects: 36
    channels: {drop: [ECG ECG]}
    labels:
      files: {1: rest, 2: mental_arithmetic}
    citation: Zyma et al. (2019), doi:10.3390/data4010014
    licence: ODC-By-1.0
    access: open
    public_names: true
    run_on: real_excerpt
