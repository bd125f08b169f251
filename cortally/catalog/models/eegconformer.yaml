description: EEGConformer (Song et al. 2022), from braindecode.
kind: network
factory: braindecode.models:EEGConformer
modalities: [eeg, meg]
