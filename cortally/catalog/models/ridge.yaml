description: Ridge regression on the samples, its penalty chosen by leave-one-out error.
kind: estimator
family: baseline
deterministic: true
factory: cortally.mlproject.models.linear:sample_ridge
max_windows: 10000
