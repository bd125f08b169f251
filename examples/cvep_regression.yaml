# Regression: the brightness of each frame of the screen, from the 0.3 s of EEG that follow it.
#   cortally run examples/cvep_regression.yaml -m ridge
name: cvep_regression
description: Whether the attended cell is dark (0) or bright (1) in a frame.
objective: regression
window: {duration: 0.3}
split: {kind: within_subject, by: run, folds: 5, val: 0.25}
preprocessing: {notch: null, highpass: null, lowpass: null, sfreq: 60}
datasets:
  sub-01:
    source: {kind: pyntbci, subject: 1, frames: true}
    labels: {column: code}
    public_names: true
    citation: Thielen, Marsman, Farquhar and Desain (2021), J. Neural Eng. 18(5):056007
    licence: BSD-3-Clause
