description: CTNet (Zhao et al. 2024), from braindecode.
kind: network
factory: braindecode.models:CTNet
modalities: [eeg, meg]
