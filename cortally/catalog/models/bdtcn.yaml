description: BDTCN (Gemein et al. 2020), from braindecode.
kind: network
factory: braindecode.models:BDTCN
modalities: [eeg, meg]
