description: Deep4Net (Schirrmeister et al. 2017), from braindecode.
kind: network
factory: braindecode.models:Deep4Net
modalities: [eeg, meg]
