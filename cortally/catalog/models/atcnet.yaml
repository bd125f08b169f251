description: ATCNet (Altaheri et al. 2022), from braindecode.
citation: "Altaheri, Muhammad and Alsulaiman (2022). Physics-informed attention temporal convolutional network for EEG-based motor imagery classification. IEEE Transactions on Industrial Informatics, doi:10.1109/TII.2022.3197419"
kind: network
factory: braindecode.models:ATCNet
# The protocol leaves the constructor its own default rate.
arguments: {sfreq: 250}
modalities: [eeg, meg, emg]
search:
  training:
    lr: {low: 1e-4, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
  arguments:
    conv_block_dropout: {low: 0.0, high: 0.7}
    tcn_drop_prob: {low: 0.0, high: 0.7}
    conv_block_n_filters: [8, 16, 32]
