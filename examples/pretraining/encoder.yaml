factory: encoder:Encoder
kind: encoder
# What pretrain.py does to its recordings.
preprocessing: {notch: null, highpass: 1, lowpass: 40, sfreq: 100, scaler: robust, clamp: 20}
