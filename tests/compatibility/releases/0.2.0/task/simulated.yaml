description: Simulated EEG, in which a target adds a bump to noise.
objective: binary
window: {start: 0, duration: 1, baseline: [0, 0.125]}
split: {kind: cross_subject, test: [dee, eve], val: [cy]}
preprocessing: {notch: null, highpass: 1, lowpass: null, sfreq: 64}
training: {lr: 1e-2, max_epochs: 3, batch_size: 8}
datasets:
  simulated:
    source: {manifest: recordings.csv}
    labels:
      events: {1: standard, 2: target}
      positive: target
