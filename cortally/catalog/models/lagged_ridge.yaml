description: One filter over channels and time lags that predicts every frame of a target.
kind: estimator
family: baseline
deterministic: true
factory: cortally.mlproject.models.lagged_ridge:LaggedRidge
incremental: true
modalities: [eeg, meg, emg]
objectives: [regression, retrieval]
needs_frames: true
search:
  arguments:
    n_lags: {low: 6, high: 36, step: 3}
    penalty: {low: 1e-5, high: 10.0, log: true}
