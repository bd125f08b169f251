description: Whether an arousal or a breathing event overlaps 15 s of a night.
category: Sleep
conventions: neuralbench
window: {start: 0, duration: 15, stride: 15}
split: {kind: cross_subject, test: 0.2, val: 0.2}
training: {sampler: class_balanced}
handcrafted: cov_ts_lr
core: Ghassemi2018You
datasets:
  Ghassemi2018You:
    source: {kind: neuralfetch, study: Ghassemi2018You}
    where: {split: train, state: {without: noise}}
    labels:
      overlap: {SleepArousal: arousal}
      otherwise: none
      positive: arousal
    montage: standard_1005
    citation: Ghassemi et al. (2018), doi:10.22489/cinc.2018.049
    licence: ODC-By-1.0
    access: open
    public_names: true
    run_on: simulated_files
