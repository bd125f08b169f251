kind: encoding
description: The response at Oz to flicker codes that the filter was not fitted on, from 18 lags.
parent: [neural, encoding]
# The first of a trial's five cycles holds the response to its onset.
window: {start: 2.1, duration: 2.1, stride: 2.1}
# The recordings come filtered, at four samples to a frame of the screen.
preprocessing: {notch: null, highpass: null, lowpass: null, sfreq: null, scaler: null, factor: 1e6, clamp: null}
average: 4
stimuli: {kind: cvep, sfreq: 60, cycle: 2.1}
scoring: {metric: ridge, lags: [0, 0.283], folds: 5, halves: odd_even}
datasets:
  sub-01: &person
    source: {kind: pyntbci, subject: 1}
    channels: {keep: [Oz]}
    public_names: true
    citation: Thielen, Marsman, Farquhar and Desain (2021), J. Neural Eng. 18(5):056007
    licence: BSD-3-Clause
  sub-02: {<<: *person, source: {kind: pyntbci, subject: 2}}
  sub-03: {<<: *person, source: {kind: pyntbci, subject: 3}}
  sub-04: {<<: *person, source: {kind: pyntbci, subject: 4}}
