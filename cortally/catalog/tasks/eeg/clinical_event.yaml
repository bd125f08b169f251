description: Which kinds of discharge, artifact or background overlap 3 s around an annotation.
category: Clinical
objective: multilabel
conventions: neuralbench
window: {start: -1, duration: 3, stride: 1, keep_partial: true}
split: {kind: predefined, test: [eval], val_by: subject, val: 0.2}
training: {class_weights: true}
handcrafted: cov_ts_lr
core: Harati2015Tuev
datasets:
  Harati2015Tuev:
    source:
      kind: published
      layout: tuev
      pattern: edf/{split}/{subject}/*.edf
      subjects: 370
    channels:
      keep: [Fp1, Fp2, F3, F4, C3, C4, P3, P4, O1, O2, F7, F8, T7, T8, P7, P8, T9, T10, Fz, Cz, Pz]
    events: &kinds [artf, bckg, eyem, gped, pled, spsw]
    labels: {overlap: *kinds}
    preprocessing: {long_filter: skip}
    pretraining_overlap: [bendr, biot, cbramod, luna]
    citation: Harati et al. (2015), doi:10.1109/SPMB.2015.7405421
    licence: custom
    access: apply at https://isip.piconepress.com/projects/nedc/html/tuh_eeg/ for tuh_eeg_events
    public_names: true
    run_on: simulated_files
