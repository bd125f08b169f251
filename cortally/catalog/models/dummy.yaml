description: Always the most frequent class.
kind: estimator
family: baseline
deterministic: true
factory: sklearn.dummy:DummyClassifier
arguments: {strategy: most_frequent}
uses_samples: false
