description: Hudgins' time-domain features of EMG, and a ridge regression.
citation: "Hudgins, Parker and Scott (1993). A new strategy for multifunction myoelectric control. IEEE Transactions on Biomedical Engineering 40(1):82-94"
kind: estimator
family: baseline
deterministic: true
factory: cortally.mlproject.models.handcrafted:Handcrafted
arguments: {pipeline: hudgins_ridge}
preprocessing: {clamp: null}
max_windows: 20000
max_megabytes: 8192
modalities: [emg]
objectives: [binary, multiclass, regression, retrieval]
