description: ATCNet (Altaheri et al. 2022), from braindecode.
kind: network
factory: braindecode.models:ATCNet
# The protocol leaves the constructor its own default rate.
arguments: {sfreq: 250}
modalities: [eeg, meg]
