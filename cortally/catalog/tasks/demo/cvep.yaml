description: >-
  Which of 20 flickering cells a person looks at, from one 2.1 s cycle of its code.
  Each of five people is a dataset.
category: BCI
window: {duration: 2.1, stride: 2.1}
split: {kind: within_subject, by: run, test: [5], val: [4]}
# The recordings come filtered.
preprocessing: {notch: null, highpass: null, lowpass: null}
training: {lr: 3e-2, batch_size: 32, max_epochs: 20, patience: 10, label_smoothing: 0.1}
handcrafted: cov_ts_lr
datasets:
  sub-01: &person
    source: {kind: pyntbci, subject: 1}
    labels:
      events: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
    public_names: true
    citation: >-
      Thielen, Marsman, Farquhar and Desain (2021), J. Neural Eng. 18(5):056007;
      doi:10.34973/9txv-z787
    licence: BSD-3-Clause
    run_on: real_excerpt
  sub-02: {<<: *person, source: {kind: pyntbci, subject: 2}}
  sub-03: {<<: *person, source: {kind: pyntbci, subject: 3}}
  sub-04: {<<: *person, source: {kind: pyntbci, subject: 4}}
  sub-05: {<<: *person, source: {kind: pyntbci, subject: 5}}
