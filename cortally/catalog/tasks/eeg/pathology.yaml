description: Whether a clinical recording was reported as abnormal.
category: Clinical
conventions: neuralbench
window: {start: 0, duration: 5, stride: 5}
split: {kind: predefined, test: [eval], val_by: subject, val: 0.2}
training: {class_weights: true, label_smoothing: 0.1}
handcrafted: cov_ts_lr
core: Lopez2017Tuab
datasets:
  Lopez2017Tuab:
    source:
      kind: published
      layout: tuab
      pattern: edf/{split}/{label}/*/{subject}_s{session}_t{run}.edf
      subjects: 2329
    channels:
      keep: [Fp1, Fp2, F3, F4, C3, C4, P3, P4, O1, O2, F7, F8, T7, T8, P7, P8, T9, T10, Fz, Cz, Pz]
    crop: [60, 1260]
    labels: {files: [abnormal, normal], positive: abnormal}
    pretraining_overlap: [bendr, biot, cbramod]
    citation: Lopez et al. (2015), doi:10.1109/SPMB.2015.7405423
    licence: custom
    access: apply at https://isip.piconepress.com/projects/nedc/html/tuh_eeg/ for tuh_eeg_abnormal
    public_names: true
    run_on: simulated_files
