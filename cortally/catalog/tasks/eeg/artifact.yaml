description: Which kinds of artifact overlap 3 s of a clinical recording.
category: Misc
objective: multilabel
conventions: neuralbench
window: {start: -1, duration: 3, stride: 1, keep_partial: true}
split: {kind: cross_subject, test: 0.2, val: 0.2}
training: {class_weights: true}
handcrafted: cov_ts_lr
core: Hamid2020Tuar
datasets:
  Hamid2020Tuar:
    source:
      kind: published
      layout: tuar
      pattern: edf/{montage}/{subject}_s{session}_t{run}.edf
      subjects: 213
    labels:
      overlap: {chew: chew, elec: elpp, elpp: elpp, eyem: eyem, musc: musc, shiv: shiv}
    pretraining_overlap: [bendr, labram, cbramod, reve]
    citation: Hamid et al. (2020), doi:10.1109/SPMB50085.2020.9353647
    licence: custom
    access: apply at https://isip.piconepress.com/projects/nedc/html/tuh_eeg/ for tuh_eeg_artifact
    public_names: true
    run_on: simulated_files
