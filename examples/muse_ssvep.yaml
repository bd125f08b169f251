# Two flicker rates, recorded with a Muse headset and an extra electrode over the visual cortex.
#   cortally run examples/muse_ssvep.yaml --data path/to/muse -m handcrafted shallow_fbcsp_net
name: muse_ssvep
description: Whether a person looks at a flicker of 20 or of 30 Hz.
window: {start: 1, duration: 2}
split: {kind: within_subject, by: recording, folds: 3, val: 0.25}
preprocessing: {highpass: 15, lowpass: 35}
handcrafted: cospectra_log_lr
training: {lr: 3e-3, max_epochs: 30, patience: 10, batch_size: 16}
datasets:
  subject1:
    source:
      pattern: "**/SSVEP/subject{subject}/session{session}/*.csv"
      csv: {sfreq: 256, unit: uV, marker: [Marker, Marker0]}
    where: {subject: 1}
    labels:
      events: {1: 30 Hz, 2: 20 Hz}
    channels: {keep: [TP9, AF7, AF8, TP10, Right AUX]}
    citation: Barachant, Banville and NeuroTechX contributors, NeuroTechX/eeg-notebooks_v0.1
    licence: BSD-3-Clause
