# Retrieval of flicker codes that the model was never trained on, with vectors of one's own.
#   python examples/cvep_codes.py .
#   cortally run examples/cvep_retrieval.yaml --data . -m lagged_ridge
name: cvep_retrieval
description: Which code a person looks at, from one cycle of it.
objective: retrieval
# The candidates are the four codes of a fold, so chance is 0.25.
metric: full_retrieval/top1_acc
window: {duration: 2.1, stride: 2.1}
split: {kind: leave_concept_out, folds: 5, val: 0.2}
# The recordings come filtered. The screen ran at 60 Hz.
preprocessing: {notch: null, highpass: null, lowpass: null, sfreq: 60}
datasets:
  sub-01:
    source: {kind: pyntbci, subject: 1}
    labels:
      column: code
      embedding: {file: cvep_codes.npy}
    public_names: true
    citation: Thielen, Marsman, Farquhar and Desain (2021), J. Neural Eng. 18(5):056007
    licence: BSD-3-Clause
