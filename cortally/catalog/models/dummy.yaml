description: The most frequent class, the mean target, or each label drawn at its frequency.
kind: estimator
family: baseline
deterministic: true
factory: cortally.mlproject.models.dummy:Dummy
incremental: true
uses_samples: false
