description: Whether a stimulus was a tone or a checkerboard, and on which side.
category: Evoked Responses
conventions: neuralbench
window: {start: -0.2, duration: 1, baseline: [0, 0.2]}
split: {kind: random, test: 0.2, val: 0.2, stratify: true, overlap: drop}
training: {label_smoothing: 0.1}
handcrafted: xdawn_ts_lr
core: Mne2013SampleEeg
datasets:
  Mne2013SampleEeg:
    source: {kind: mne_sample}
    labels:
      events: {1: left_audio, 2: right_audio, 3: left_visual, 4: right_visual}
    citation: Gramfort et al. (2013), doi:10.3389/fnins.2013.00267
    licence: unknown
    access: open
    public_names: true
    run_on: simulated_files
