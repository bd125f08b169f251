description: Which picture was seen, among pictures held out from training.
modality: fmri
category: Cognitive
objective: retrieval
window: {start: 2, duration: 7}
split: {kind: predefined, test: [test], val_by: recording, val: 0.2, overlap: drop}
core: Allen2022MassiveRaw
datasets:
  Allen2022MassiveRaw:
    source: {kind: neuralfetch, study: Allen2022MassiveRaw, space: fsaverage}
    events: Image
    labels: &images
      column: file
      embedding: {encoder: image, model: facebook/dinov2-giant, image_size: 518, depth: 0.6667}
    citation: Allen et al. (2022), doi:10.1038/s41593-021-00962-x
    licence: custom
    access: >-
      accept the terms at https://cvnlab.slite.page/p/IB6BSeW_7o/Terms-and-Conditions, set
      NSD_ACCEPT_LICENCE=1, and preprocess the runs with DeepPrep into derivatives/deepprep/bids
    public_names: true
    run_on: nothing
