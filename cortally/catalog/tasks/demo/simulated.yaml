description: Which of four dipoles responds to an event, in simulated EEG at five noise levels.
window: {duration: 1}
split: {kind: cross_subject, test: 0.2, val: 0.2}
training: {lr: 1e-2, batch_size: 32, max_epochs: 15, patience: 5, label_smoothing: 0.1}
handcrafted: cov_ts_lr
datasets:
  simulated-1: &simulated
    source: {kind: simulated, seed: 1, n_classes: 4, snr: 0.6}
    labels:
      events: [0, 1, 2, 3]
    public_names: true
    run_on: simulated_signals
  simulated-2: {<<: *simulated, source: {kind: simulated, seed: 2, n_classes: 4, snr: 0.8}}
  simulated-3: {<<: *simulated, source: {kind: simulated, seed: 3, n_classes: 4, snr: 1.0}}
  simulated-4: {<<: *simulated, source: {kind: simulated, seed: 4, n_classes: 4, snr: 1.2}}
  simulated-5: {<<: *simulated, source: {kind: simulated, seed: 5, n_classes: 4, snr: 1.4}}
