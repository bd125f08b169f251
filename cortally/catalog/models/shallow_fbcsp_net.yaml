description: ShallowFBCSPNet (Schirrmeister et al. 2017), from braindecode.
kind: network
factory: braindecode.models:ShallowFBCSPNet
modalities: [eeg, meg]
