description: One filter over channels and time lags that predicts every frame of a target.
kind: estimator
family: baseline
deterministic: true
factory: cortally.mlproject.models.lagged_ridge:LaggedRidge
incremental: true
modalities: [eeg, meg]
objectives: [regression, retrieval]
needs_frames: true
