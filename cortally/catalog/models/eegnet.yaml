description: EEGNet (Lawhern et al. 2018), from braindecode.
kind: network
factory: braindecode.models:EEGNet
modalities: [eeg, meg]
