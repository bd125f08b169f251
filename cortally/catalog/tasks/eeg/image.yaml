description: Which picture was seen, among pictures held out from training.
category: Cognitive
objective: retrieval
window: {start: -0.2, duration: 1, baseline: [0, 0.2]}
split: {kind: predefined, test: [test], val_by: recording, val: 0.2}
handcrafted: cov_ts_ridge
core: Gifford2022Large
datasets:
  Gifford2022Large:
    source: {kind: neuralfetch, study: Gifford2022Large}
    events: Image
    labels: &images
      column: file
      embedding: {encoder: image, model: facebook/dinov2-giant, image_size: 518, depth: 0.6667}
    pretraining_overlap: [reve]
    citation: Gifford et al. (2022), doi:10.1016/j.neuroimage.2022.119754
    licence: CC-BY-4.0
    access: open
    public_names: true
    run_on: nothing
