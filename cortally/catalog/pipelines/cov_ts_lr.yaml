description: Covariances in tangent space, and a logistic regression.
kind: estimator
family: baseline
deterministic: true
factory: cortally.mlproject.models.handcrafted:Handcrafted
arguments: {pipeline: cov_ts_lr}
preprocessing: {clamp: null}
max_windows: 20000
max_megabytes: 8192
modalities: [eeg, meg, emg]
objectives: [binary, multiclass, multilabel]
