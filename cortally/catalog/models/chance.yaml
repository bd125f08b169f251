description: An EEGNet with its random initial weights.
kind: untrained
family: baseline
factory: braindecode.models:EEGNet
