description: The task's classical pipeline, of Riemannian, spectral or EMG features and a linear head.
kind: estimator
family: baseline
deterministic: true
factory: cortally.mlproject.models.handcrafted:Handcrafted
task_arguments: {pipeline: handcrafted}
preprocessing: {clamp: null}
max_windows: 20000
max_megabytes: 8192
modalities: [eeg, meg, emg]
