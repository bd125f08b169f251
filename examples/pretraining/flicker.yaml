name: flicker
description: Which of three flickering lights a person looks at, if any, from 8 channels.
window: {start: 1, duration: 4}
# A gate sees only the validation people, so half of those who are not tested validate.
split: {kind: cross_subject, folds: 3, val: 0.5}
datasets:
  kalunga2016:
    source:
      pattern: "kalunga2016/subject{subject}/record-*_raw.fif"
      # This is a copy of a recording of subject 3.
      exclude: ["subject07/*2012.07.11*"]
    # The numbers in the files are too large for volts. The scaler makes their exact unit immaterial.
    unit: mV
    labels:
      events: {1: rest, 2: 13 Hz, 3: 21 Hz, 4: 17 Hz}
    citation: Kalunga et al. (2016), doi:10.1016/j.neucom.2016.01.007
    licence: CC0-1.0
