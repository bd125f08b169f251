description: One linear layer on each volume, and a learnt weighting of the volumes.
kind: network
factory: cortally.mlproject.models.fmri:FmriLinear
modalities: [fmri]
search:
  training:
    lr: {low: 1e-5, high: 1e-2, log: true}
    weight_decay: {low: 1e-4, high: 0.5, log: true}
