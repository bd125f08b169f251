description: Which movement a person imagines.
category: BCI
window: {start: 0, duration: 4}
split: {kind: cross_subject, test: 0.2, val: 0.2}
training: {class_weights: true, label_smoothing: 0.1}
handcrafted: cov_ts_lr
core: physionet_left_right
datasets:
  physionet_left_right:
    source: {kind: eegbci, runs: [4, 8, 12]}
    labels:
      events: {T1: left_fist, T2: right_fist}
    public_names: true
    citation: >-
      Schalk et al. (2004), IEEE Trans. Biomed. Eng. 51(6):1034-1043;
      Goldberger et al. (2000), Circulation 101(23):e215-e220; doi:10.13026/C28G6P
    licence: ODC-By-1.0
