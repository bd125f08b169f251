description: L2 logistic regression on the samples, with balanced classes.
kind: estimator
family: baseline
deterministic: true
factory: cortally.mlproject.models.linear:sample_logistic
max_windows: 20000
objectives: [binary, multiclass, multilabel]
search:
  arguments:
    C: {low: 1e-5, high: 100.0, log: true}
