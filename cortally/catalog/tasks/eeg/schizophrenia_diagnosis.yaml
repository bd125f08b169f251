description: Whether a person has schizophrenia.
category: Clinical
conventions: neuralbench
window: {start: 0, duration: 5, stride: 5}
split: {kind: cross_subject, test: 0.2, val: 0.2, stratify: true}
training: {class_weights: true, label_smoothing: 0.1}
handcrafted: cov_ts_lr
core: Albrecht2019Increased
datasets:
  Albrecht2019Increased:
    source: {kind: neuralfetch, study: Albrecht2019Increased}
    unit: uV
    labels: {column: diagnosis, classes: [Control, Schizophrenic], positive: Schizophrenic}
    montage: standard_1005
    citation: Albrecht et al. (2019), doi:10.1016/j.neuropsychologia.2018.04.031
    licence: PDDL-1.0
    access: open
    public_names: true
    run_on: simulated_files
